// Package rows assembles the rows of a Parquet file and prints them as JSON.
package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/internal/jsonvalue"
)

// A Reader yields the rows of some row groups. It implements format.Records.
type Reader struct {
	source  page.Source
	groups  []*meta.Group
	root    *field
	cursors []cursor
	left    int64 // rows of the current group
	row     []byte
	err     error
}

// NewReader returns a reader of the given groups of the source's file.
func NewReader(source page.Source, groups []*meta.Group) *Reader {
	return &Reader{source: source, groups: groups, root: newField(source.Footer.Schema.Root)}
}

// A cursor is a position among the levels and values of a column chunk.
type cursor struct {
	pages        *page.Reader
	page         *page.Page // nil at the end
	level, value int
}

// Next returns the next row as a JSON object.
func (r *Reader) Next() (format.Record, error) {
	if r.left == 0 && r.err == nil {
		r.nextGroup()
	}
	r.left--
	for i := range r.cursors {
		if r.rep(i) != 0 {
			r.fail(i)
		}
	}
	if r.row = r.row[:0]; r.err == nil {
		r.appendStruct(r.root)
	}
	if r.err != nil {
		return format.Record{}, r.err
	}
	return format.Record{Value: r.row, Offset: r.source.Group.Chunks[0].Start()}, nil
}

func (r *Reader) nextGroup() {
	for i := range r.cursors {
		if r.cursors[i].page != nil {
			r.fail(i)
			return
		}
	}
	_ = r.Close()
	if len(r.groups) == 0 {
		r.err = io.EOF
		return
	}
	r.source.Group, r.groups = r.groups[0], r.groups[1:]
	r.left = r.source.Group.Rows
	for i := range r.source.Group.Chunks {
		r.source.Index = i
		pages := page.NewReader(r.source, true)
		pages.Window.Step = int64(min(page.DefaultStep, r.source.Limit/4/len(r.source.Group.Chunks)))
		r.cursors = append(r.cursors, cursor{pages: pages})
		r.nextPage(&r.cursors[i])
	}
}

// Close releases the reader's buffers.
func (r *Reader) Close() error {
	for _, c := range r.cursors {
		c.pages.Close()
	}
	r.cursors = r.cursors[:0]
	return nil
}

func (r *Reader) nextPage(c *cursor) {
	c.page, c.level, c.value = nil, 0, 0
	for r.err == nil {
		var item *page.Item
		if item, r.err = c.pages.Next(); item == nil {
			return
		}
		if item.Stored.Type != meta.DictionaryPage {
			c.page = &item.Page
			return
		}
	}
}

var errLevels = errors.New("its levels do not agree with those of the other columns")

func (r *Reader) fail(column int) {
	if r.err == nil {
		r.err = fmt.Errorf("column %v: %w", r.source.Footer.Schema.Columns[column], errLevels)
	}
}

// rep and def return the next levels of a column; at its end they are 0.
func (r *Reader) rep(column int) uint8 {
	if c := &r.cursors[column]; c.page != nil && c.page.Rep != nil {
		return c.page.Rep[c.level]
	}
	return 0
}

func (r *Reader) def(column int) uint8 {
	if c := &r.cursors[column]; c.page != nil && c.page.Def != nil {
		return c.page.Def[c.level]
	}
	return 0
}

func (r *Reader) advance(c *cursor) {
	if c.level++; c.level == c.page.Count {
		r.nextPage(c)
	}
}

// absent reports whether a field that may be missing is, and if so passes it in all its columns.
func (r *Reader) absent(f *field) bool {
	if f.Repetition == meta.Required || r.def(f.First) >= f.MaxDef {
		return false
	}
	for i := f.First; i < f.End; i++ {
		if r.cursors[i].page == nil || r.def(i) >= f.MaxDef {
			r.fail(i)
		} else {
			r.advance(&r.cursors[i])
		}
	}
	return true
}

// appendField appends all occurrences of a field in its parent.
func (r *Reader) appendField(f *field) {
	switch {
	case f.First == f.End:
		r.row = append(r.row, "null"...)
	case f.Repetition == meta.Repeated:
		r.appendRepeated(f, "[]", r.appendOne)
	case r.absent(f):
		r.row = append(r.row, "null"...)
	default:
		r.appendOne(f)
	}
}

func (r *Reader) appendRepeated(f *field, brackets string, element func(*field)) {
	r.row = append(r.row, brackets[0])
	if !r.absent(f) {
		for element(f); r.err == nil && r.rep(f.First) == f.MaxRep; element(f) {
			r.row = append(r.row, ',')
			if len(r.row) > r.source.Limit && r.err == nil {
				r.err = fmt.Errorf("a row is longer than %d MiB as JSON; raise --memory", r.source.Limit>>20)
			}
		}
	}
	r.row = append(r.row, brackets[1])
}

// appendOne appends one occurrence of a field, which is known to be present.
func (r *Reader) appendOne(f *field) {
	switch f.shape {
	case scalar:
		r.appendScalar(f)
	case record:
		r.appendStruct(f)
	case wrapper:
		r.appendField(f.children[0])
	case mapping:
		r.appendRepeated(f.children[0], "{}", r.appendEntry)
	}
}

func (r *Reader) appendScalar(f *field) {
	c := &r.cursors[f.First]
	if c.page == nil || r.def(f.First) != f.MaxDef {
		r.fail(f.First)
		return
	}
	r.row = f.print(r.row, c.page.At(c.value))
	c.value++
	r.advance(c)
}

func (r *Reader) appendStruct(f *field) {
	r.row = append(r.row, '{')
	for i, child := range f.children {
		if i > 0 {
			r.row = append(r.row, ',')
		}
		r.row = append(r.row, child.label...)
		r.appendField(child)
	}
	r.row = append(r.row, '}')
}

// appendEntry appends a key and its value. A key that is not a string is quoted to make it one.
func (r *Reader) appendEntry(f *field) {
	start := len(r.row)
	if r.appendField(f.children[0]); r.err == nil && r.row[start] != '"' {
		r.row = jsonvalue.String(r.row[:start], bytes.Clone(r.row[start:]))
	}
	r.row = append(r.row, ':')
	r.appendField(f.children[1])
}
