package meta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/thrift"
)

// The four bytes at both ends of a file, and of one whose footer is encrypted.
const (
	Magic          = "PAR1"
	EncryptedMagic = "PARE"
)

// MaxFooter is the size of the largest footer that is read.
const MaxFooter = 256 << 20

// A Footer is a file's metadata. Its byte slices are part of the encoded footer.
type Footer struct {
	Version   int
	Schema    Schema
	Groups    []Group
	Metadata  []KeyValue
	CreatedBy []byte
}

// A KeyValue is an entry of key-value metadata. An absent value is nil.
type KeyValue struct{ Key, Value []byte }

// A Group is a row group. Its chunks are in the order of the schema's columns.
type Group struct {
	Rows   int64
	Chunks []Chunk
	// Sorting is the encoded list of sorting columns, if any.
	Sorting []byte
}

// Sizes returns the size of the group's pages as stored and once decompressed.
func (g *Group) Sizes() (stored, uncompressed int64) {
	for i := range g.Chunks {
		stored += g.Chunks[i].Size
		uncompressed += g.Chunks[i].UncompressedSize
	}
	return stored, uncompressed
}

// Rows counts the rows of all groups. Some writers leave the footer's own count at zero.
func (f *Footer) Rows() (rows int64) {
	for i := range f.Groups {
		rows += f.Groups[i].Rows
	}
	return rows
}

var errEncrypted = format.Refuse("it is encrypted, and bale has no keys")

// ReadFooter reads the footer of f and checks it against the schema and the file's size.
func ReadFooter(f format.File) (*Footer, error) {
	const tailSize = 4 + int64(len(Magic))
	end := f.Size - tailSize
	if end < int64(len(Magic)) {
		return nil, errors.New("too short for a Parquet file")
	}
	tail, err := f.Slice(end, tailSize)
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	switch magic := string(tail[4:]); {
	case magic == EncryptedMagic:
		return nil, errEncrypted
	case magic != Magic:
		return nil, errors.New("no Parquet footer: the file is truncated or still being written")
	case size > end-int64(len(Magic)):
		return nil, fmt.Errorf("the footer claims %d bytes, more than the file has", size)
	case size > MaxFooter:
		return nil, format.Refuse("its footer is larger than %d MiB", MaxFooter>>20)
	}
	data, err := f.Slice(end-size, size)
	if err != nil {
		return nil, err
	}
	return ParseFooter(data, end-size)
}

// ParseFooter decodes a FileMetaData struct that lies at the given offset of its file.
func ParseFooter(data []byte, offset int64) (*Footer, error) {
	var (
		f         Footer
		rawSchema []byte
		rawOrders []byte
		encrypted bool
	)
	r := thrift.NewReader(data)
	for id := range r.Fields() {
		switch id {
		case 1:
			f.Version = r.Size()
		case 2:
			rawSchema = r.RawList()
		case 4:
			for range r.Items() {
				f.Groups = append(f.Groups, readGroup(r))
			}
		case 5:
			for range r.Items() {
				f.Metadata = append(f.Metadata, readKeyValue(r))
			}
		case 6:
			f.CreatedBy = r.Bytes()
		case 7:
			rawOrders = r.RawList()
		case 8:
			encrypted = true
		}
	}
	if encrypted {
		return nil, errEncrypted
	}
	err := r.Err()
	if err != nil {
		return nil, fmt.Errorf("footer at offset %d: %w", offset, err)
	}
	if f.Schema, err = schemaOf(rawSchema, rawOrders); err != nil {
		return nil, err
	}
	return &f, f.checkGroups(offset)
}

func readKeyValue(r *thrift.Reader) (kv KeyValue) {
	for id := range r.Fields() {
		switch id {
		case 1:
			kv.Key = r.Bytes()
		case 2:
			kv.Value = r.Bytes()
		}
	}
	if kv.Key == nil {
		r.Reject()
	}
	return kv
}

func readGroup(r *thrift.Reader) Group {
	g := Group{Rows: -1}
	for id := range r.Fields() {
		switch id {
		case 1:
			const usualMost = 4096
			g.Chunks = slices.Grow(g.Chunks, r.Claimed(usualMost))
			for range r.Items() {
				g.Chunks = append(g.Chunks, readChunk(r))
			}
		case 3:
			g.Rows = r.Int()
		case 4:
			g.Sorting = optionalRaw(r, thrift.List)
		}
	}
	if g.Rows < 0 {
		r.Reject()
	}
	return g
}

// optionalRaw returns a field's encoded value, or nil if a writer has put the id to another use.
func optionalRaw(r *thrift.Reader, t thrift.Type) []byte {
	if !r.Is(t) {
		return nil
	}
	return r.Raw()
}

// checkGroups drops the groups without rows, whose offsets are often nonsense, and checks the rest.
func (f *Footer) checkGroups(dataEnd int64) error {
	all := f.Groups
	f.Groups = f.Groups[:0]
	room := dataEnd
	for i, g := range all {
		if g.Rows == 0 && !g.hasValues() {
			continue
		}
		if err := g.arrange(f.Schema.Columns); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
		for j := range g.Chunks {
			c, column := &g.Chunks[j], f.Schema.Columns[j]
			if err := c.check(column, g.Rows, dataEnd); err != nil {
				return fmt.Errorf("row group %d, column %v: %w", i, column, err)
			}
			if room -= c.Size; room < 0 {
				return errors.New("the column chunks overlap")
			}
		}
		f.Groups = append(f.Groups, g)
	}
	return nil
}

func (g *Group) hasValues() bool {
	for i := range g.Chunks {
		if g.Chunks[i].Values != 0 {
			return true
		}
	}
	return false
}

// arrange puts the chunks in the schema's order. Most readers find a chunk by its position, but
// parquet-java goes by its path, and its early versions wrote them in any order.
func (g *Group) arrange(columns []*Node) error {
	if len(g.Chunks) != len(columns) {
		return fmt.Errorf("%d column chunks for %d columns", len(g.Chunks), len(columns))
	}
	if len(columns) == 0 {
		return format.Refuse("it has rows but no columns")
	}
	var byPath map[string]Chunk
	for i, column := range columns {
		if byPath == nil {
			if bytes.Equal(g.Chunks[i].path, column.path) {
				continue
			}
			byPath = make(map[string]Chunk)
			for _, c := range g.Chunks[i:] {
				byPath[string(c.path)] = c
			}
		}
		c, ok := byPath[string(column.path)]
		if !ok {
			return format.Refuse("no column chunk bears the name of column %v, so readers disagree on its content", column)
		}
		delete(byPath, string(column.path))
		g.Chunks[i] = c
	}
	return nil
}

// Append appends the footer, its length and the magic.
func (f *Footer) Append(dst []byte) []byte {
	w := thrift.Writer{Data: dst}
	w.Struct(thrift.Element, func() {
		w.I32(1, f.Version)
		w.Raw(2, thrift.List, f.Schema.Raw)
		w.I64(3, f.Rows())
		w.Structs(4, len(f.Groups), func(i int) { f.Groups[i].write(&w, f.Schema.Columns) })
		if len(f.Metadata) > 0 {
			w.Structs(5, len(f.Metadata), func(i int) {
				w.Bytes(1, f.Metadata[i].Key)
				if f.Metadata[i].Value != nil {
					w.Bytes(2, f.Metadata[i].Value)
				}
			})
		}
		if f.CreatedBy != nil {
			w.Bytes(6, f.CreatedBy)
		}
		if f.Schema.orders != nil {
			w.Raw(7, thrift.List, f.Schema.orders)
		} else {
			w.List(7, thrift.Struct, len(f.Schema.Columns), func(int) { w.Union(thrift.Element, TypeOrder) })
		}
	})
	return append(binary.LittleEndian.AppendUint32(w.Data, uint32(len(w.Data)-len(dst))), Magic...)
}

func (g *Group) write(w *thrift.Writer, columns []*Node) {
	stored, uncompressed := g.Sizes()
	w.Structs(1, len(columns), func(i int) { g.Chunks[i].write(w, columns[i]) })
	w.I64(2, uncompressed)
	w.I64(3, g.Rows)
	w.Raw(4, thrift.List, g.Sorting)
	w.I64(5, g.Chunks[0].Start())
	w.I64(6, stored)
}
