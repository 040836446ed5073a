package orc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/formattest"
	"github.com/bale/bale/internal/window"
	"github.com/bale/bale/work"
)

var roomy = format.Options{TargetSize: 1 << 30}

func TestMergeInEveryCodec(t *testing.T) {
	for _, own := range compressions {
		small, large := sample{compression: own}.file(t), sample{compression: own, chunkSize: 4096}.file(t)
		for _, to := range []*codec.Codec{nil, &codec.None, &codec.Gzip, &codec.Lzop, &codec.Zstd} {
			for _, memory := range []int64{1, 1 << 30} {
				o := format.Options{Memory: memory, Codec: to, TargetSize: 1 << 20}
				outputs, err := formattest.Merge(Format{}, o, small, formattest.Stored(contentOf(large)), small)
				must(t, err)
				merged := formattest.Stored(outputs[0].Data)
				must(t, Format{}.Check(merged, work.Limits{}))
				f, err := open(merged, work.Limits{})
				if must(t, err); f.rows != 9 || len(f.stripes) != 3 || f.chunkSize < 4096 {
					t.Errorf("%s to %v: %d rows, %d stripes, chunks of %d", own.name, to, f.rows, len(f.stripes), f.chunkSize)
				}
			}
		}
	}
}

func TestOutputsStayWithinTheTargetSize(t *testing.T) {
	const target = 10_000
	outputs, err := formattest.Merge(Format{}, format.Options{TargetSize: target}, slices.Repeat([]format.File{sample{}.file(t)}, 100)...)
	if must(t, err); len(outputs[0].Data) > target || len(outputs[0].Data) < target*0.9 {
		t.Errorf("the first output has %d bytes", len(outputs[0].Data))
	}
}

func userMetadata(keys ...string) (m message) {
	for _, key := range keys {
		m = m.withBytes(footerUserMetadata, message{}.withBytes(pairKey, []byte(key)))
	}
	return m
}

func TestKeySeparatesWhatReadersTellApart(t *testing.T) {
	key := func(s sample) string {
		kind, err := Format{}.Probe(s.file(t), roomy)
		must(t, err)
		return kind.Key
	}
	const writer, calendar = 9, 11
	seen := map[string]string{}
	for name, s := range map[string]sample{
		"plain":               {},
		"bloom filter":        {stripeFooter: message{}.withBytes(stripeFooterStreams, message{}.withNumber(streamKind, streamBloomFilter))},
		"codec":               {compression: compressions[1]},
		"stride":              {footer: message{}.withNumber(footerIndexStride, 1000)},
		"writer":              {footer: message{}.withNumber(writer, 1)},
		"calendar":            {footer: message{}.withNumber(calendar, 2)},
		"software":            {footer: message{}.withBytes(footerSoftwareVersion, []byte("1.7.0"))},
		"metadata":            {footer: userMetadata("a")},
		"writer version":      {postscript: message{}.withNumber(postscriptWriterVersion, 6)},
		"no stripe statistic": {postscript: message{}.withNumber(postscriptMetadataLength, 0)},
	} {
		if other, ok := seen[key(s)]; ok {
			t.Errorf("%q and %q are of one kind", name, other)
		}
		seen[key(s)] = name
	}
	if key(sample{footer: userMetadata("a", "b")}) != key(sample{footer: userMetadata("b", "a"), chunkSize: 999}) {
		t.Error("the order of metadata, or the size of chunks, makes another kind")
	}
}

func TestRefusals(t *testing.T) {
	for reason, s := range map[string]sample{
		"ACID":                  {footer: userMetadata("hive.acid.key.index")},
		"encrypted":             {footer: message{}.withBytes(footerEncryption, nil)},
		"fields that are newer": {footer: message{}.withNumber(40, 1)},
		"number 9, is newer":    {postscript: message{}.withNumber(postscriptCompression, 9)},
		"ORC has no bzip2":      {},
	} {
		_, err := Format{}.Probe(s.file(t), format.Options{Codec: &codec.Bzip2})
		if refusal, ok := errors.AsType[*format.Refusal](err); !ok || !strings.Contains(refusal.Reason, reason) {
			t.Errorf("error = %v, want a refusal with %q", err, reason)
		}
	}
}

func TestDamageIsFoundInLoad(t *testing.T) {
	whole := contentOf(sample{}.file(t))
	for cause, f := range map[string]format.File{
		"cut short":                 formattest.Stored(whole[:len(whole)-9]),
		"column 1: the stream ends": sample{ids: []byte{0xc0, 0x01, 0x02, 0x02}}.file(t),
		"4 rows are stated":         sample{footer: message{}.withNumber(footerRows, 4)}.file(t),
		"do not form a tree":        sample{footer: message{}.withBytes(footerTypes, nil)}.file(t),
		"overlaps another":          sample{footer: message{}.withBytes(footerStripes, stripe{3, 0, 0, 1, 0}.message())}.file(t),
		"not a valid protobuf":      sample{footer: message{}.withBytes(footerStatistics, []byte{0xff})}.file(t),
		"tail longer than the file": sample{postscript: message{}.withNumber(postscriptMetadataLength, 1<<63)}.file(t),
		"larger than the limit":     sample{compression: compressions[1], postscript: message{}.withNumber(postscriptChunkSize, 1<<40)}.file(t),
		"more than the size limit":  sample{compression: compressions[2], chunkSize: 200, postscript: message{}.withNumber(postscriptChunkSize, 150)}.file(t),
	} {
		_, err := formattest.Merge(Format{}, roomy, f)
		for _, err := range []error{err, Format{}.Check(f, work.Limits{})} {
			if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, formattest.ErrAfterLoad) {
				t.Errorf("error = %v, want %q", err, cause)
			}
		}
	}
}

func TestCheckNoticesAChangedOutput(t *testing.T) {
	for _, input := range []format.File{sample{}.file(t), sample{compression: compressions[5]}.file(t)} {
		outputs, err := formattest.Merge(Format{}, format.Options{Codec: &codec.None, TargetSize: 1 << 20}, input, input)
		must(t, err)
		for i := range outputs[0].Data {
			changed := slices.Clone(outputs[0].Data)
			if changed[i] ^= 1; outputs[0].Check(formattest.Stored(changed)) == nil {
				t.Errorf("a change of byte %d of %d passed", i, len(changed))
			}
		}
	}
}

func TestTextIsNotTakenForORC(t *testing.T) {
	whole := contentOf(sample{}.file(t))
	for content, want := range map[string]bool{
		"ORCL,2024-01-02,104.06\nORCL,2024-01-03,102.46\n": false,
		"ORCHID\x01purple\n":         false,
		string(whole):                true,
		string(whole[:len(whole)/2]): true,
		magic + strings.Repeat("x", 100) + string(whole[len(magic):]): true,
	} {
		if got, err := (Format{}).Confirm(formattest.Stored([]byte(content))); err != nil || got != want {
			t.Errorf("Confirm(%.20q) = %t, %v", content, got, err)
		}
	}
}

// The runs are the examples of the ORC specification.
func TestIntegerRuns(t *testing.T) {
	for _, c := range []struct {
		v2      bool
		encoded string
		want    []uint64
	}{
		{false, "\x00\xff\x64", []uint64{100, 99, 98}},
		{false, "\xfb\x02\x03\x06\x07\x0b", []uint64{2, 3, 6, 7, 11}},
		{true, "\x0a\x27\x10", []uint64{10000, 10000, 10000, 10000, 10000}},
		{true, "\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef", []uint64{23713, 43806, 57005, 48879}},
		{true, "\xc6\x09\x02\x02\x22\x42\x42\x46", []uint64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
		{true, "\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8", []uint64{2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090}},
	} {
		f := &file{window: window.New(formattest.Stored([]byte(c.encoded))), chunkSize: 3}
		s := f.openStream(extent{0, int64(len(c.encoded))})
		var got []uint64
		s.integerRuns(uint64(len(c.want)), c.v2, func(run []uint64) { got = append(got, run...) })
		if left := s.rest.length + int64(len(s.data)); s.close() != nil || left > 0 || !slices.Equal(got, c.want) {
			t.Errorf("%x: got %v with %d bytes left, want %v", c.encoded, got, left, c.want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, c := range compressions {
		f.Add(contentOf(sample{compression: c}.file(f)))
	}
	// Without compression, mutations reach the streams and statistics of other writers' files.
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("BALE_CORPUS"), "formats/orc/*/*.orc"))
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil && len(data) < 3000 {
			if plain, err := formattest.Merge(Format{}, format.Options{Codec: &codec.None}, formattest.Stored(data)); err == nil {
				f.Add(plain[0].Data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		input := format.InMemory("fuzzed", data)
		for _, to := range []*codec.Codec{nil, &codec.Snappy} {
			outputs, err := formattest.Merge(Format{}, format.Options{Codec: to, TargetSize: 1 << 30}, input, input)
			if errors.Is(err, formattest.ErrAfterLoad) {
				t.Fatal(err)
			}
			for _, output := range outputs {
				must(t, Format{}.Check(formattest.Stored(output.Data), work.Limits{}))
			}
		}
	})
}
