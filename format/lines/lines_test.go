package lines_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/work"
)

const mark = "\xef\xbb\xbf"

// model is the meaning of a file, with no thought of splits.
func model(content, delimiter string) []string {
	content = strings.TrimPrefix(content, mark)
	if delimiter == "" {
		content, delimiter = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n"
	}
	all := strings.Split(content, delimiter)
	if all[len(all)-1] == "" {
		all = all[:len(all)-1]
	}
	return all
}

func collect(r *lines.Reader) (all []string, err error) {
	defer r.Close()
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, string(record.Value))
	}
}

// readCut reads f as splits that start at each of cuts, the first of which is 0.
func readCut(tb testing.TB, f lines.File, o lines.Options, cuts ...int64) (all []string) {
	tb.Helper()
	cuts = append(slices.Clip(cuts), f.Size)
	for i, start := range cuts[:len(cuts)-1] {
		r, err := lines.Open(f, start, cuts[i+1]-start, o, work.Limits{Jobs: 1})
		if err != nil {
			tb.Fatal(err)
		}
		part, err := collect(r)
		if err != nil {
			tb.Fatalf("split at %d: %v", start, err)
		}
		all = append(all, part...)
	}
	return all
}

func every(step, size int64) (cuts []int64) {
	for cut := int64(0); cut < size; cut += step {
		cuts = append(cuts, cut)
	}
	return cuts
}

// trickle gives few bytes a call, to put a buffer's edge everywhere.
type trickle struct {
	*strings.Reader
	most int
}

func (t trickle) ReadAt(p []byte, offset int64) (int, error) {
	return t.Reader.ReadAt(p[:min(len(p), t.most)], offset)
}

func checkEverySplitSize(t *testing.T, content, delimiter string) {
	t.Helper()
	want, size := model(content, delimiter), int64(len(content))
	for step := int64(1); step <= size; step++ {
		f := format.InMemory("f", []byte(content))
		if step%2 == size%2 {
			f = format.File{Size: size, ReaderAt: trickle{strings.NewReader(content), int(1 + step%3)}}
		}
		if got := readCut(t, lines.File{File: f}, lines.Options{Delimiter: delimiter}, every(step, size)...); !slices.Equal(got, want) {
			t.Fatalf("%q ended by %q in splits of %d: got %q, want %q", content, delimiter, step, got, want)
		}
	}
}

var delimiters = []string{"", "", "\n", "|", "||", "|||", "a|", "aa|", "|a|", "a|a|", "\r\n"}

func randomText(rng *rand.Rand, delimiter string, pieces int) string {
	var text strings.Builder
	text.WriteString([]string{"", "", mark}[rng.IntN(3)])
	for range pieces {
		text.WriteString([]string{"a", "a", "|", "\n", "\r", delimiter, mark}[rng.IntN(7)])
	}
	return text.String()
}

func TestEachLineOnceAtEverySplitSize(t *testing.T) {
	checkEverySplitSize(t, "a||b|||c||", "||")
	checkEverySplitSize(t, "abc+++def++ghi++", "++")
	checkEverySplitSize(t, "xaaabyaab", "aab")
	checkEverySplitSize(t, mark, "")
	rng := rand.New(rand.NewPCG(1, 0))
	for range 600 {
		delimiter := delimiters[rng.IntN(len(delimiters))]
		checkEverySplitSize(t, randomText(rng, delimiter, rng.IntN(24)), delimiter)
	}
}

func FuzzSplits(f *testing.F) {
	f.Add("a\r\nb\rc\n", "")
	f.Add("a||b|||c||", "||")
	f.Fuzz(func(t *testing.T, content, delimiter string) {
		if len(content) > 48 || strings.HasPrefix(content, mark) && strings.ContainsAny(delimiter, "\ufffd"+mark) {
			t.Skip("too slow, or the delimiter may lie in the byte order mark")
		}
		checkEverySplitSize(t, content, delimiter)
	})
}

func TestALineOnACutBelongsToTheEarlierSplit(t *testing.T) {
	r, err := lines.Open(lines.File{File: format.InMemory("f", []byte("ab\ncd\nef\ngh\n"))}, 3, 3, lines.Options{}, work.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if record, _ := r.Next(); string(record.Value) != "ef" || record.Offset != 6 {
		t.Errorf("got %q at %d", record.Value, record.Offset)
	}
}

func TestEveryCodecYieldsEachLineOnce(t *testing.T) {
	content := randomText(rand.New(rand.NewPCG(2, 0)), "b", 400)
	for _, c := range codec.All() {
		data, err := c.Encode(nil, []byte(content))
		if err != nil {
			t.Fatal(c, err)
		}
		f := lines.File{File: format.InMemory("f", data), Codec: c}
		for _, step := range []int64{1, 7, 50, f.Size} {
			if got := readCut(t, f, lines.Options{}, every(step, f.Size)...); !slices.Equal(got, model(content, "")) {
				t.Errorf("%s in splits of %d: got %q", c, step, got)
			}
		}
		if c != codec.None {
			f.File = format.InMemory("f", data[:len(data)-5])
			r, err := lines.Open(f, 0, f.Size, lines.Options{}, work.Limits{})
			if err == nil {
				_, err = collect(r)
			}
			if err == nil {
				t.Errorf("%s: a truncated file passed", c)
			}
		}
	}
}

func TestLongLines(t *testing.T) {
	long := strings.Repeat("x", 3<<20)
	content := "a\n" + long + "\r\nb"
	read := func(o lines.Options, memory int64) ([]string, error) {
		return collect(lines.NewReader(iotest.HalfReader(strings.NewReader(content)), o, memory))
	}
	if got, err := read(lines.Options{}, 4<<20); err != nil || !slices.Equal(got, []string{"a", long, "b"}) {
		t.Errorf("within the limit: %d lines, %v", len(got), err)
	}
	if _, err := read(lines.Options{}, 1<<20); err == nil || !strings.Contains(err.Error(), "offset 2 is longer") {
		t.Errorf("beyond the limit: %v", err)
	}
	if got, err := read(lines.Options{DropFrom: 3}, 0); err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("dropped: %d lines, %v", len(got), err)
	}
}

func ExampleOpen() {
	data := []byte("one\r\ntwo\nthree\nfour")
	f := lines.File{Size: int64(len(data)), ReaderAt: bytes.NewReader(data)}
	for offset := int64(0); offset < f.Size; offset += 7 {
		r, _ := lines.Open(f, offset, 7, lines.Options{}, work.Limits{})
		for line, err := r.Next(); err == nil; line, err = r.Next() {
			fmt.Printf("split at %d: %s\n", offset, line.Value)
		}
	}
	// Output:
	// split at 0: one
	// split at 0: two
	// split at 7: three
	// split at 14: four
}
