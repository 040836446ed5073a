package avro_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/avro"
	"github.com/bale/bale/internal/formattest"
)

var roomy = format.Options{TargetSize: 1 << 30}

func TestMergeKeepsRecordsInOrder(t *testing.T) {
	anyCodec := rapid.SampledFrom(slices.Sorted(maps.Keys(libraryCodecs)))
	rapid.Check(t, func(t *rapid.T) {
		o := format.Options{
			Jobs: 2, Memory: rapid.SampledFrom([]int64{1, 1 << 20, 1 << 30}).Draw(t, "memory"),
			Codec:      rapid.Ptr(rapid.SampledFrom([]codec.Codec{codec.None, codec.Gzip, codec.Snappy, codec.Zstd}), true).Draw(t, "codec"),
			TargetSize: rapid.Int64Range(1, 1<<20).Draw(t, "target"),
		}
		var files []format.File
		own, total := anyCodec.Draw(t, "own"), 0
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 1200), 1, 6).Draw(t, "records") {
			if o.Codec != nil {
				own = anyCodec.Draw(t, "own")
			}
			data := writeEvents(t, own, total, n, rapid.SampledFrom([]int{7, 150, 500}).Draw(t, "per block"))
			files, total = append(files, pick(t, format.InMemory("in", data), formattest.Stored(data))), total+n
		}
		outputs, err := formattest.Merge(avro.Format{}, o, files...)
		must(t, err)
		read := 0
		for _, output := range outputs {
			read += readEvents(t, output.Data, read)
		}
		if read != total {
			t.Fatalf("read %d records, want %d", read, total)
		}
	})
}

func pick(t *rapid.T, files ...format.File) format.File {
	return files[rapid.IntRange(0, len(files)-1).Draw(t, "kind of file")]
}

func blocksOf(data []byte) [][]byte {
	parts := bytes.Split(data, data[len(data)-len(marker):])
	return parts[1 : len(parts)-1]
}

func TestTinyBlocksAreJoinedAndLargeOnesCopied(t *testing.T) {
	tiny, large := writeEvents(t, "deflate", 0, 100, 1), writeEvents(t, "deflate", 100, 1000, 500)
	outputs, err := formattest.Merge(avro.Format{}, roomy, formattest.Stored(tiny), formattest.Stored(large))
	must(t, err)
	if got := blocksOf(outputs[0].Data); len(got) != 3 || !slices.EqualFunc(got[1:], blocksOf(large), bytes.Equal) {
		t.Errorf("got %d blocks, want one joined and two copied", len(got))
	}
}

func TestOutputsApproachTheTargetSize(t *testing.T) {
	var files []format.File
	for i := range 1000 {
		files = append(files, formattest.Stored(writeEvents(t, "null", 20*i, 20, 1)))
	}
	const target = 20_000
	outputs, err := formattest.Merge(avro.Format{}, format.Options{Codec: &codec.Deflate, TargetSize: target}, files...)
	if must(t, err); len(outputs) < 3 {
		t.Fatalf("%d outputs", len(outputs))
	}
	for _, output := range outputs[:len(outputs)-1] {
		if size := len(output.Data); size < target*0.9 || size > target*1.05 {
			t.Errorf("an output has %d bytes", size)
		}
	}
}

func TestKeyCoversMeaningOnly(t *testing.T) {
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`
	key := func(content string) string {
		kind, err := avro.Format{}.Probe(file(content), roomy)
		must(t, err)
		return kind.Key
	}
	for content, same := range map[string]bool{
		header(`{ "scale": 2, "precision": 9, "type": "bytes", "logicalType": "decimal" }`): true,
		header(decimal, "avro.codec", "null", "avro.sync", marker):                          true,
		header(strings.Replace(decimal, "2", "3", 1)):                                       false,
		header(`"bytes"`):                                      false,
		header(decimal, "avro.codec", "deflate"):               false,
		header(decimal, "org.apache.spark.legacyDateTime", ""): false,
	} {
		if got := key(content) == key(header(decimal)); got != same {
			t.Errorf("%q: same kind = %t", content, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for reason, c := range map[string]struct {
		content string
		codec   *codec.Codec
	}{
		"Iceberg":                {header(`"int"`, "iceberg.schema", "{}"), nil},
		"not in the Avro spec":   {header(`"int"`, "avro.codec", "lz4"), nil},
		"Avro has no lzop codec": {header(`"int"`), &codec.Lzop},
	} {
		_, err := avro.Format{}.Probe(file(c.content), format.Options{Codec: c.codec})
		if refusal, ok := errors.AsType[*format.Refusal](err); !ok || !strings.Contains(refusal.Reason, reason) {
			t.Errorf("error = %v, want a refusal with %q", err, reason)
		}
	}
}

func TestCheckNoticesAChangedOutput(t *testing.T) {
	input := file(header(`"long"`) + block(2, long(1)+long(2)))
	outputs, err := formattest.Merge(avro.Format{}, roomy, input, input)
	must(t, err)
	for i := range outputs[0].Data {
		changed := slices.Clone(outputs[0].Data)
		changed[i] ^= 4
		if outputs[0].Check(formattest.Stored(changed)) == nil {
			t.Errorf("a change of byte %d passed", i)
		}
		if outputs[0].Check(formattest.Stored(outputs[0].Data[:i])) == nil {
			t.Errorf("a cut at byte %d passed", i)
		}
	}
}
