package seqfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/format/writable"
	"github.com/bale/bale/internal/corpus"
	"github.com/bale/bale/work"
)

func Example() {
	var file bytes.Buffer
	w, err := seqfile.NewWriter(&file, seqfile.Header{Key: writable.Text, Value: writable.Long, Codec: codec.Snappy}, seqfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	_ = w.Append(writable.AppendText(nil, "answer"), writable.AppendLong(nil, 42)) // Close repeats an error.
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := seqfile.NewReader(format.InMemory("example.seq", file.Bytes()), work.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	key, _ := r.Next()
	value, _ := r.Value()
	fmt.Printf("%v: %s %x\n", r.Header(), writable.Text.Type().Content(key), value)
	// Output: Text to LongWritable, snappy blocks: answer 000000000000002a
}

type record struct{ key, value string }

// layouts returns a header for each kind of compression.
func layouts() (all []seqfile.Header) {
	for _, c := range codec.All() {
		if seqfile.CheckCodec(c) == nil {
			all = append(all, layout(c, false))
			if c != codec.None {
				all = append(all, layout(c, true))
			}
		}
	}
	return all
}

func layout(c codec.Codec, perRecord bool) seqfile.Header {
	return seqfile.Header{Key: "example.Key", Value: "example.Value", Codec: c, PerRecord: perRecord}
}

// randomRecords have values of up to size bytes that compress about two to one.
func randomRecords(seed uint64, n, size int) []record {
	random := rand.New(rand.NewPCG(seed, 0))
	records := make([]record, n)
	for i := range records {
		value := make([]byte, random.IntN(size+1))
		for j := range value {
			value[j] = 'a' + byte(random.IntN(16))
		}
		records[i] = record{fmt.Sprint(seed, "/", i), string(value)}
	}
	return records
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t rapid.TB, h seqfile.Header, blockSize int, records []record) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := seqfile.NewWriter(&file, h, seqfile.Options{BlockSize: blockSize, Jobs: 2, Memory: 16 << 20})
	must(t, err)
	for _, r := range records {
		must(t, w.Append([]byte(r.key), []byte(r.value)))
	}
	must(t, w.Close())
	return file.Bytes()
}

// onDisk hides that data is in memory.
func onDisk(data []byte) format.File {
	return format.File{Size: int64(len(data)), ReaderAt: bytes.NewReader(data)}
}

func readSplit(f format.File, offset, length int64, lazy bool) (records []record, err error) {
	r, err := seqfile.NewReader(f, work.Limits{Jobs: 2})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	r.Lazy = lazy
	for err = r.Split(offset, length); err == nil; {
		var key, value []byte
		if key, err = r.Next(); errors.Is(err, io.EOF) {
			return records, nil
		}
		if value, err = r.Value(); err == nil {
			records = append(records, record{string(key), string(value)})
		}
	}
	return records, err
}

func read(t rapid.TB, data []byte) []record {
	t.Helper()
	records, err := readSplit(onDisk(data), 0, int64(len(data)), false)
	must(t, err)
	return records
}

func TestHeaderSurvives(t *testing.T) {
	for _, want := range layouts() {
		want.Metadata = map[string]string{"b": "", "a": "é"}
		r, err := seqfile.NewReader(onDisk(write(t, want, 0, nil)), work.Limits{})
		must(t, err)
		if got := r.Header(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestSplitsYieldEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := rapid.SampledFrom(layouts()).Draw(t, "layout")
		if h.Codec == codec.Bzip2 {
			h.Codec = codec.None // too slow to run so often
		}
		want := randomRecords(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 40).Draw(t, "n"), rapid.SampledFrom([]int{0, 30, 20000}).Draw(t, "size"))
		data := write(t, h, rapid.IntRange(1, 50000).Draw(t, "block"), want)
		size := int64(len(data))
		cuts := append(rapid.SliceOfN(rapid.Int64Range(0, size), 0, 6).Draw(t, "cuts"), 0, size)
		if sync := bytes.LastIndex(data, []byte("\xff\xff\xff\xff")); sync > 0 {
			cuts = append(cuts, int64(sync-1), int64(sync), int64(sync+1))
		}
		slices.Sort(cuts)
		lazy := rapid.Bool().Draw(t, "lazy")
		var got []record
		for i, end := range cuts[1:] {
			records, err := readSplit(onDisk(data), cuts[i], end-cuts[i], lazy)
			must(t, err)
			got = append(got, records...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("read %d records of %d, or other ones", len(got), len(want))
		}
	})
}

func TestLargeValuesStream(t *testing.T) {
	large := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	want := []record{{"a", "small"}, {"b", string(large)}, {"c", ""}, {"d", string(make([]byte, 9<<20))}}
	for _, h := range []seqfile.Header{layout(codec.None, false), layout(codec.Snappy, false), layout(codec.LZ4, true)} {
		data := write(t, h, 0, want)
		if !slices.Equal(read(t, data), want) {
			t.Errorf("%v: the records differ", h)
		}
		tight := work.Limits{Memory: 1 << 20}
		must(t, seqfile.Format{}.Check(onDisk(data), tight))
		r, err := seqfile.NewReader(onDisk(data), tight)
		must(t, err)
		_, _ = r.Next()
		_, _ = r.Next()
		if _, err := r.Value(); !errors.Is(err, seqfile.ErrTooLarge) {
			t.Errorf("%v: a value beyond the memory limit gave %v", h, err)
		}
	}
}

func TestACutIsSilentOnlyBetweenFrames(t *testing.T) {
	for _, h := range []seqfile.Header{layout(codec.None, false), layout(codec.Snappy, true), layout(codec.Snappy, false)} {
		records := randomRecords(1, 3, 20)
		data, silent := write(t, h, 1, records), 0
		for size := range data {
			if (seqfile.Format{}).Check(onDisk(data[:size]), work.Limits{}) == nil {
				silent++
			}
		}
		if silent != len(records) {
			t.Errorf("%v: %d cuts pass, want %d", h, silent, len(records))
		}
	}
}

func TestOldVersions(t *testing.T) {
	const marker, body = "0123456789abcdef", "\x00\x00\x00\x02\x00\x00\x00\x01kv"
	for _, file := range []string{
		"SEQ\x01\x00\x01K\x00\x01V" + body,
		"SEQ\x02\x00\x01K\x00\x01V" + marker + body,
		"SEQ\x03\x00\x01K\x00\x01V\x00" + marker + body,
		"SEQ\x04\x01K\x01V\x00\x00" + marker + body,
		"SEQ\x05\x01K\x01V\x00\x00" + marker + body + "\xff\xff\xff\xff" + marker,
	} {
		if got := read(t, []byte(file)); !slices.Equal(got, []record{{"k", "v"}}) {
			t.Errorf("version %d: got %q", file[3], got)
		}
	}
}

func TestCorpusPrintsAsHadoopDoes(t *testing.T) {
	names, err := filepath.Glob(corpus.Path(t, "formats/sequencefile/colinmarc/*"))
	if err != nil || len(names) == 0 {
		t.Fatal("no samples", err)
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		must(t, err)
		records, err := seqfile.Format{}.Records(format.InMemory(name, data), 0, int64(len(data)), work.Limits{})
		must(t, err)
		var got string
		for r, err := records.Next(); !errors.Is(err, io.EOF); r, err = records.Next() {
			must(t, err)
			got += fmt.Sprintf("%s\t%s\n", r.Key, r.Value)
		}
		if want := "41 6c 69 63 65\t50 72 61 63 74 69 63 65\n42 6f 62\t48 6f 70 65\n"; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// FuzzSequenceFile demands that a file which passes Check merges into one with the same records.
func FuzzSequenceFile(f *testing.F) {
	for _, h := range layouts() {
		f.Add(write(f, h, 30, randomRecords(1, 4, 20)))
		h.Key, h.Value, h.Metadata = writable.Text, writable.Map, map[string]string{"k": "v"}
		f.Add(write(f, h, 30, []record{{"\x01a", "\x00\x00\x00\x00\x01\x8c\x01a\x85\x00\x00\x00\x07"}}))
	}
	f.Add([]byte("SEQ\x01\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, limits := format.InMemory("", data), work.Limits{Jobs: 1, Memory: 32 << 20}
		if records, err := (seqfile.Format{}).Records(file, file.Size/2, file.Size, limits); err == nil {
			for err == nil {
				_, err = records.Next()
			}
			must(t, records.Close())
		}
		if (seqfile.Format{}).Check(file, limits) != nil {
			return
		}
		merged, err := merge(t, format.Options{Limits: limits}, file)
		if refusal := new(format.Refusal); errors.As(err, &refusal) {
			return
		}
		must(t, err)
		if !slices.Equal(read(t, merged[0].data), read(t, data)) {
			t.Fatal("merging changed the records")
		}
	})
}
