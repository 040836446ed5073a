package seqfile_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/seqfile"
)

type output struct {
	data  []byte
	check func(format.File) error
}

// merge drives the format as compaction does.
func merge(t rapid.TB, o format.Options, files ...format.File) (outputs []output, err error) {
	t.Helper()
	kind, err := seqfile.Format{}.Probe(files[0], o)
	if err != nil {
		return nil, err
	}
	var buf *bytes.Buffer
	var m format.Merger
	finish := func() {
		merged, err := m.Close()
		must(t, err)
		must(t, merged.Check(onDisk(buf.Bytes())))
		outputs, m = append(outputs, output{buf.Bytes(), merged.Check}), nil
	}
	for _, f := range files {
		part, err := seqfile.Format{}.Load(f, kind, o)
		if err != nil {
			return nil, err
		}
		if m != nil {
			fits, err := m.Fits(part)
			if must(t, err); !fits {
				finish()
			}
		}
		if m == nil {
			buf = new(bytes.Buffer)
			m, err = seqfile.Format{}.NewMerger(buf, kind, o)
			must(t, err)
		}
		must(t, m.Add(part))
		part.Release()
	}
	finish()
	return outputs, nil
}

func TestMergeKeepsRecords(t *testing.T) {
	quick := rapid.SampledFrom([]codec.Codec{codec.None, codec.Snappy, codec.LZ4})
	header := rapid.Custom(func(t *rapid.T) seqfile.Header {
		return layout(quick.Draw(t, "codec"), rapid.Bool().Draw(t, "perRecord"))
	})
	rapid.Check(t, func(t *rapid.T) {
		o := format.Options{
			Jobs: 2, Memory: rapid.SampledFrom([]int64{1 << 10, 1 << 30}).Draw(t, "memory"),
			Codec:      rapid.Ptr(quick, true).Draw(t, "recode"),
			TargetSize: rapid.Int64Range(1, 1<<20).Draw(t, "target"),
		}
		h := header.Draw(t, "header")
		var files []format.File
		var want, got []record
		for i := range rapid.Uint64Range(1, 5).Draw(t, "files") {
			if o.Codec != nil {
				h = header.Draw(t, "header")
			}
			records := randomRecords(i, rapid.IntRange(0, 20).Draw(t, "n"), rapid.SampledFrom([]int{0, 50, 20000}).Draw(t, "size"))
			files, want = append(files, onDisk(write(t, h, 0, records))), append(want, records...)
		}
		outputs, err := merge(t, o, files...)
		must(t, err)
		for _, out := range outputs {
			got = append(got, read(t, out.data)...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %d records of %d, or other ones", len(got), len(want))
		}
	})
}

func TestTinyBlocksAreGatheredUpToTheTarget(t *testing.T) {
	const target = 200 << 10
	var files []format.File
	for i := range uint64(500) {
		files = append(files, onDisk(write(t, layout(codec.Zstd, false), 0, randomRecords(i, 10, 400))))
	}
	outputs, err := merge(t, format.Options{TargetSize: target}, files...)
	must(t, err)
	first := outputs[0].data
	if size := len(first); size < target*95/100 || size > target*101/100 {
		t.Errorf("the first output has %d bytes, want about %d", size, target)
	}
	if blocks := bytes.Count(first, []byte("\xff\xff\xff\xff")); blocks > 4 {
		t.Errorf("it has %d blocks", blocks)
	}
}

func TestCheckSeesAChangedOutput(t *testing.T) {
	for _, h := range []seqfile.Header{layout(codec.None, false), layout(codec.Snappy, false)} {
		for _, size := range []int{20, 40000} { // rebuilt, copied
			outputs, err := merge(t, format.Options{}, onDisk(write(t, h, 0, randomRecords(1, 5, size))))
			must(t, err)
			out := outputs[0]
			changed := bytes.Clone(out.data)
			changed[len(changed)-1] ^= 1
			for _, bad := range [][]byte{changed, write(t, h, 0, nil), write(t, h, 0, randomRecords(1, 4, size))} {
				if out.check(onDisk(bad)) == nil {
					t.Errorf("%v: a wrong output of %d bytes passed", h, len(bad))
				}
			}
		}
	}
}

func TestOnlyLikeSharesAKind(t *testing.T) {
	base := layout(codec.Snappy, false)
	variants := []seqfile.Header{base, layout(codec.Snappy, true), layout(codec.Gzip, false), base, base, base}
	variants[3].Key, variants[4].Value, variants[5].Metadata = "other.Key", "other.Value", map[string]string{"schema": "2"}
	for recode, want := range map[*codec.Codec]int{nil: 6, &codec.Zstd: 4} {
		keys := map[string]bool{}
		for _, h := range slices.Repeat(variants, 2) {
			kind, err := seqfile.Format{}.Probe(onDisk(write(t, h, 0, nil)), format.Options{Codec: recode})
			must(t, err)
			keys[kind.Key] = true
		}
		if len(keys) != want {
			t.Errorf("codec %v: %d kinds, want %d", recode, len(keys), want)
		}
	}
}

func TestRefusals(t *testing.T) {
	rcFile := write(t, seqfile.Header{Key: "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer", Value: "V"}, 0, nil)
	snappy := write(t, layout(codec.Snappy, false), 0, nil)
	_, rcErr := seqfile.Format{}.Probe(onDisk(rcFile), format.Options{})
	_, codecErr := seqfile.Format{}.Probe(onDisk(bytes.Replace(snappy, []byte("Snappy"), []byte("Secret"), 1)), format.Options{})
	_, lzopErr := seqfile.Format{}.Probe(onDisk(snappy), format.Options{Codec: &codec.Lzop})
	for i, err := range []error{rcErr, codecErr, lzopErr} {
		if refusal := new(format.Refusal); !errors.As(err, &refusal) {
			t.Errorf("case %d: got %v, want a refusal", i, err)
		}
	}
}
