package parquet

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/arrow"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/format/parquet/internal/thrift"
)

// Probe reads the footer of f. Files are of one kind if they agree in their schema, field ids and
// annotations included; in their writer, by which readers apply fixes; in their key-value metadata;
// and in the codec of each column.
func (Format) Probe(f format.File, o format.Options) (format.Kind, error) {
	footer, err := meta.ReadFooter(f)
	if err != nil {
		return format.Kind{}, err
	}
	l, err := newLayout(f.Name, footer, o)
	if err != nil {
		return format.Kind{}, err
	}
	kind := format.Kind{Key: l.key(), Label: l.label()}
	if o.Codec != nil {
		id := l.codecs[0].ID
		kind.Codec = meta.CodecNames[id]
		kind.Recode = slices.ContainsFunc(footer.Groups, func(g meta.Group) bool {
			return slices.ContainsFunc(g.Chunks, func(c meta.Chunk) bool { return c.Codec != id })
		})
	}
	return kind, nil
}

// A layout is all that an output takes from its inputs, other than rows.
type layout struct {
	footer *meta.Footer
	// codecs has the output's codec for each column, and at least one entry.
	codecs []page.Compression
}

func newLayout(name string, footer *meta.Footer, o format.Options) (layout, error) {
	if value(footer, "iceberg.schema") != nil {
		return layout{}, format.Refuse("it belongs to an Iceberg table, whose log names it; use Iceberg's rewrite_data_files")
	}
	l := layout{footer, make([]page.Compression, max(len(footer.Schema.Columns), 1))}
	for i := range l.codecs {
		var ok bool
		switch {
		case o.Codec != nil:
			if l.codecs[i], ok = page.CompressionFor(*o.Codec); !ok {
				reason := fmt.Sprintf("Parquet has no %s codec; give --codec none, snappy, gzip, zstd, lz4 or lzo", o.Codec.Name())
				return layout{}, &format.Refusal{Reason: reason, NeedsDecision: true}
			}
		case len(footer.Groups) > 0:
			l.codecs[i] = page.CompressionOf(footer.Groups[0].Chunks[i].Codec)
		default:
			l.codecs[i] = page.CompressionOf(codecInName(name))
		}
	}
	return l, nil
}

// codecInName lets a file without rows, and so without a codec, join its siblings. Snappy is most
// writers' default.
func codecInName(name string) meta.Codec {
	for id, spelling := range meta.CodecNames {
		if strings.Contains(name, "."+spelling+".") {
			return meta.Codec(id)
		}
	}
	return meta.Snappy
}

func value(footer *meta.Footer, key string) []byte {
	for _, kv := range footer.Metadata {
		if string(kv.Key) == key {
			return kv.Value
		}
	}
	return nil
}

func (l layout) label() string {
	writer, _, _ := strings.Cut(string(l.footer.CreatedBy), " (build")
	return fmt.Sprintf("parquet, %s, %d columns, written by %.60q", meta.CodecNames[l.codecs[0].ID], len(l.footer.Schema.Columns), writer)
}

func (l layout) keySize() int {
	size := len(l.footer.Schema.Raw) + len(l.footer.CreatedBy) + 2*len(l.codecs) + 16
	for _, kv := range l.footer.Metadata {
		size += len(kv.Key) + len(kv.Value) + 16
	}
	return size
}

func (l layout) key() string {
	w := thrift.Writer{Data: make([]byte, 0, l.keySize())}
	w.Bytes(thrift.Element, l.footer.Schema.Raw)
	w.Bytes(thrift.Element, l.footer.CreatedBy)
	for i, column := range l.footer.Schema.Columns {
		w.I32(thrift.Element, column.Order)
		w.I32(thrift.Element, int(l.codecs[i].ID))
	}
	// Java writes the entries in a hash map's order.
	byKey := func(a, b meta.KeyValue) int { return bytes.Compare(a.Key, b.Key) }
	for _, kv := range slices.SortedStableFunc(slices.Values(l.footer.Metadata), byKey) {
		w.Bytes(thrift.Element, kv.Key)
		w.Bool(thrift.Element, kv.Value != nil)
		w.Bytes(thrift.Element, l.meaning(kv))
	}
	return format.Digest(w.Data)
}

// rangeIndex finds where pandas notes the row numbers of a frame without an index of its own.
// Readers number the rows afresh when the range does not fit.
var rangeIndex = regexp.MustCompile(`"kind": ?"range", ?"name": ?null, ?"start": ?\d+, ?("step": ?1, ?)?"stop": ?\d+`)

// meaning returns an entry's value without what merely counts the file's rows.
func (l layout) meaning(kv meta.KeyValue) []byte {
	switch string(kv.Key) {
	case "pandas":
		return rangeIndex.ReplaceAll(kv.Value, nil)
	case arrow.Key:
		if pandas := value(l.footer, "pandas"); len(pandas) > 0 {
			return arrow.Fields(kv.Value, pandas)
		}
	}
	return kv.Value
}
