package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/window"
)

const (
	magic     = "Obj\x01"
	syncSize  = 16
	maxHeader = 16 << 20

	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
)

// encodingKeys describe how one file happens to be stored, not what it holds.
var encodingKeys = []string{codecKey, "avro.codec.compression_level", "avro.sync"}

// A description is what a header says about the records. It is shared, and never changed.
type description struct {
	metadata map[string]string // without encodingKeys
	schema   *schema
	codec    string
	// digest is equal for files with equal schemas and metadata.
	digest string
	// fields counts those of a record, in words.
	fields string
}

type header struct {
	*description
	sync []byte
	size int64
}

// readHeader starts with a short read, which is all that probing a file needs.
func readHeader(f format.File) (header, error) {
	for size := int64(1 << 10); ; size *= 4 {
		data, err := f.Slice(0, min(size, maxHeader, f.Size))
		if err != nil {
			return header{}, window.Unexpected(err)
		}
		c := cursor{data: data}
		if string(c.take(int64(len(magic)))) != magic {
			return header{}, errors.New("not an Avro container file")
		}
		eachEntry(&c, func(_, _ []byte) {})
		entries := data[len(magic):c.at]
		marker := c.take(syncSize)
		switch {
		case c.err == nil:
			d, err := describe(entries)
			return header{d, marker, int64(c.at)}, err
		case !errors.Is(c.err, errShort):
			return header{}, fmt.Errorf("damaged header: %w", c.err)
		case len(data) == maxHeader:
			return header{}, errors.New("the header is damaged, or longer than 16 MiB")
		case int64(len(data)) < size:
			return header{}, errors.New("the file ends inside its header")
		}
	}
}

func eachEntry(c *cursor, visit func(key, value []byte)) {
	for count, _ := c.items(); count > 0; count, _ = c.items() {
		for ; count > 0 && c.err == nil; count-- {
			visit(c.bytes(), c.bytes())
		}
	}
}

// described remembers recent headers. A directory's files mostly have the same one, and parsing its
// schema can take longer than checking a small file's records.
var described struct {
	sync.Mutex
	byEntries map[string]*description
	bytes     int
}

const maxDescribedBytes = 1 << 20

func describe(entries []byte) (*description, error) {
	described.Lock()
	defer described.Unlock()
	if d := described.byEntries[string(entries)]; d != nil {
		return d, nil
	}
	d, err := parseDescription(entries)
	if err != nil {
		return nil, err
	}
	if described.bytes += len(entries); described.byEntries == nil || described.bytes > maxDescribedBytes {
		described.byEntries, described.bytes = map[string]*description{}, len(entries)
	}
	described.byEntries[string(entries)] = d
	return d, nil
}

func parseDescription(entries []byte) (*description, error) {
	metadata := map[string]string{}
	eachEntry(&cursor{data: entries}, func(key, value []byte) { metadata[string(key)] = string(value) })
	codec := cmp.Or(metadata[codecKey], "null")
	for _, key := range encodingKeys {
		delete(metadata, key)
	}
	if strings.TrimSpace(metadata[schemaKey]) == "" {
		return nil, errors.New("the header has no schema")
	}
	root, normal, err := parseSchema(metadata[schemaKey])
	if err != nil {
		return nil, err
	}
	meaning := maps.Clone(metadata)
	meaning[schemaKey] = string(normal)
	fields := english.Plural(len(root.children), "field", "")
	return &description{metadata, root, codec, format.Digest(appendMetadata(nil, meaning)), fields}, nil
}

func appendMetadata(dst []byte, metadata map[string]string) []byte {
	dst = binary.AppendVarint(dst, int64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		dst = appendBytes(appendBytes(dst, key), metadata[key])
	}
	return append(dst, 0)
}

func (d *description) appendHeader(dst []byte, codec string, marker []byte) []byte {
	metadata := maps.Clone(d.metadata)
	metadata[codecKey] = codec
	return append(appendMetadata(append(dst, magic...), metadata), marker...)
}
