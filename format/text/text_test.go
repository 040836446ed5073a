package text_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/work"
)

// merge returns the decoded outputs that the files give, taking the kind of the first.
func merge(o format.Options, files ...format.File) (outputs [][]byte, err error) {
	kind, err := text.Format{}.Probe(files[0], o)
	probed := &format.Probed{Kind: &kind}
	if err == nil {
		text.Format{}.Settle([]*format.Probed{probed})
		err = probed.Err
	}
	if err != nil {
		return nil, err
	}
	var stored bytes.Buffer
	m, _ := text.Format{}.NewMerger(&stored, *probed.Kind, o)
	next := func() error {
		_, closeErr := m.Close()
		decoded, err := o.Codec.Decode(nil, stored.Bytes(), 1<<30)
		outputs = append(outputs, decoded)
		stored.Reset()
		m, _ = text.Format{}.NewMerger(&stored, *probed.Kind, o)
		return errors.Join(closeErr, err)
	}
	for _, f := range files {
		p, err := text.Format{}.Load(f, *probed.Kind, o)
		if err != nil {
			return nil, err
		}
		for err = m.Add(p); errors.Is(err, format.ErrFull); err = m.Add(p) {
			if err := next(); err != nil {
				return nil, err
			}
		}
		if p.Release(); err != nil {
			return nil, err
		}
	}
	err = next()
	return outputs, err
}

func streamed(name string, data []byte) format.File {
	return format.File{Name: name, Size: int64(len(data)), ReaderAt: bytes.NewReader(data)}
}

func TestCSVRecordsSurviveAnyCut(t *testing.T) {
	row := rapid.SliceOfN(rapid.StringMatching(`[a1 ,"\n\\]{0,6}`), 2, 2)
	rapid.Check(t, func(t *rapid.T) {
		header, crlf := []string{"a", "b"}, rapid.Bool().Draw(t, "crlf")
		var files []format.File
		var want, got [][]string
		for _, rows := range rapid.SliceOfN(rapid.SliceOfN(row, 0, 30), 1, 4).Draw(t, "files") {
			var b bytes.Buffer
			w := csv.NewWriter(&b)
			w.UseCRLF = crlf
			_ = w.WriteAll(append([][]string{header}, rows...))
			open := rapid.SampledFrom([]func(string, []byte) format.File{format.InMemory, streamed}).Draw(t, "open")
			files, want = append(files, open("x.csv", b.Bytes())), append(want, rows...)
		}
		outputs, err := merge(format.Options{Codec: &codec.Snappy, HeaderLines: new(1), TargetSize: rapid.Int64Range(1, 400).Draw(t, "target")}, files...)
		if err != nil {
			t.Fatal(err)
		}
		for _, output := range outputs {
			rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
			if err != nil || !reflect.DeepEqual(rows[0], header) {
				t.Fatalf("an output is %q: %v", output, err)
			}
			got = append(got, rows[1:]...)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnInputThatChangesBetweenReadsIsAnError(t *testing.T) {
	data, o := []byte("one\ntwo\n"), format.Options{TargetSize: 100}
	f := streamed("x.log", data)
	kind, _ := text.Format{}.Probe(f, o)
	p, _ := text.Format{}.Load(f, kind, o)
	m, _ := text.Format{}.NewMerger(io.Discard, kind, o)
	data[0]++
	if err := m.Add(p); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Fatalf("got %v", err)
	}
}

func TestAKindDoesNotHoldItsHeader(t *testing.T) {
	header := strings.Repeat("a", 1<<20)
	kind, err := text.Format{}.Probe(format.InMemory("x.csv", []byte(header+",b\n1,2\n")), format.Options{})
	if size := len(fmt.Sprintf("%+v", kind.Detail)); err != nil || size > 1000 || !strings.Contains(kind.Label, "with a header") {
		t.Fatalf("%q takes %d bytes: %v", kind.Label, size, err)
	}
}

// FuzzMerge checks that whatever is accepted comes out whole, apart from an added line end.
func FuzzMerge(f *testing.F) {
	for i, seed := range []string{"a\nb", "a,b\r\n1,\"x\r\n\"\"\"", `{"a":1}{"a":2}`, "\xef\xbb\xbfT\n\na;b\n1;2,5\r"} {
		f.Add(uint8(i), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		name := []string{"x.log", "x.csv", "x.json", "x"}[which%4]
		if codec.Detect(name, data) != codec.None {
			return
		}
		o := format.Options{Codec: &codec.None, TargetSize: 1 << 30}
		held, err := merge(o, format.InMemory(name, data))
		if again, streamErr := merge(o, streamed(name, data)); !reflect.DeepEqual(held, again) {
			t.Fatalf("from memory %q, %v; streamed %q, %v", held, err, again, streamErr)
		}
		bare := func(p []byte) []byte { return bytes.Trim(bytes.TrimPrefix(p, []byte("\xef\xbb\xbf")), "\r\n") }
		if err == nil && !bytes.Equal(bare(held[0]), bare(data)) {
			t.Fatalf("%q became %q", data, held[0])
		}
	})
}

func ExampleDecode() {
	compressed, _ := codec.Snappy.Encode(nil, []byte("a record\n"))
	err := text.Decode(os.Stdout, format.InMemory("part-0.snappy", compressed), work.Limits{})
	fmt.Println(err)
	// Output:
	// a record
	// <nil>
}
