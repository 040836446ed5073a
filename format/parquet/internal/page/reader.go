package page

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/meta"
)

// A Source is one column chunk of a file.
type Source struct {
	File   format.File
	Footer *meta.Footer
	Group  *meta.Group
	// Index is the position of the column.
	Index int
	// Limit is the size of the largest buffer that a page may need.
	Limit int
}

// Column returns the chunk's column.
func (s Source) Column() *meta.Node { return s.Footer.Schema.Columns[s.Index] }

// Chunk returns what the footer says of the chunk.
func (s Source) Chunk() *meta.Chunk { return &s.Group.Chunks[s.Index] }

// A Window reads a part of a file in few calls, given that it is read from front to back.
type Window struct {
	File format.File
	// End is where reading ahead stops, and Step how far it goes at a time.
	End, Step int64
	start     int64
	data      []byte
}

// DefaultStep hides the latency of a remote store.
const DefaultStep = 4 << 20

// From returns at least n bytes from offset on. They stay valid.
func (w *Window) From(offset int64, n int) (_ []byte, err error) {
	if offset < w.start || offset+int64(n) > w.start+int64(len(w.data)) {
		size := max(int64(n), min(w.Step, w.End-offset))
		if w.data, err = w.File.Slice(offset, size); err != nil {
			w.data = nil
			return nil, err
		}
		w.start = offset
	}
	return w.data[offset-w.start:], nil
}

// An Item is a page that has been read and checked.
type Item struct {
	// Stored refers to the file's bytes.
	Stored Stored
	// Offset is where the body starts.
	Offset int64
	// Page has only Values if this is the dictionary.
	Page Page
	// Dependent marks a page that cannot be decoded without the one before.
	Dependent bool
	// Loan, if not nil, holds Page and its dictionary, which no other page shares. It is the caller's.
	Loan *Loan
}

// A Reader reads the pages of a chunk, and checks them against the footer.
type Reader struct {
	// Window may be tuned before the first call of Next.
	Window Window

	source       Source
	decoder      decoder
	lasting      *arena // for the dictionary, with reuse
	loan         *Loan  // without reuse, until the first data page
	offset       int64
	levels, rows int64
	item         Item
}

// readers spares a wide file an allocation for each column.
var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader returns a reader of the source's pages. With reuse, a page is valid only until the next
// call; without, its levels and values are the caller's.
func NewReader(s Source, reuse bool) *Reader {
	c := s.Chunk()
	r := readers.Get().(*Reader)
	r.source, r.offset = s, c.Start()
	r.Window = Window{File: s.File, End: c.Start() + c.Size, Step: DefaultStep}
	r.decoder = decoder{column: s.Column(), codec: c.Codec, limit: s.Limit, temp: newArena()}
	if reuse {
		r.decoder.keep, r.lasting = r.decoder.temp, newArena()
	} else {
		r.loan = loans.Get().(*Loan)
		r.decoder.keep = r.loan.memory()
	}
	return r
}

// Close lets the reader and its memory be reused. It must be the last call.
func (r *Reader) Close() {
	r.decoder.temp.release()
	if r.lasting != nil {
		r.lasting.release()
	}
	*r = Reader{}
	readers.Put(r)
}

// Next returns the dictionary or the next data page that is not empty, or nil after the last.
func (r *Reader) Next() (*Item, error) {
	for r.levels < r.source.Chunk().Values {
		offset := r.offset
		useful, err := r.readPage()
		var refusal *format.Refusal
		switch {
		case err == nil && useful:
			return &r.item, nil
		case err == nil:
		case errors.As(err, &refusal):
			return nil, refusal
		default:
			return nil, fmt.Errorf("column %v, page at offset %d: %w", r.decoder.column, offset, err)
		}
	}
	if r.rows != r.source.Group.Rows {
		return nil, fmt.Errorf("column %v has %d rows in a row group of %d", r.decoder.column, r.rows, r.source.Group.Rows)
	}
	return nil, nil
}

// Each reads all pages of a source, as a Reader does.
func Each(s Source, reuse bool, visit func(*Item) error) error {
	r := NewReader(s, reuse)
	defer r.Close()
	for {
		item, err := r.Next()
		if item == nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
}

// overrun is how far pages may pass the end of their chunk. parquet-mr before 1.2.9 left the
// dictionary's header out of the size.
const overrun = 100

var errChunkEnd = errors.New("the column chunk ends before its last value")

func (r *Reader) readStored() error {
	left := min(r.Window.End+overrun, r.source.File.Size) - r.offset
	for want := min(left, 1); ; {
		data, err := r.Window.From(r.offset, int(want))
		if err != nil {
			return err
		}
		h, n, err := meta.ParseHeader(data)
		if have := int64(len(data)); errors.Is(err, io.ErrUnexpectedEOF) && have < left {
			// A header may quote long values.
			if err := r.decoder.checkSize(len(data)); err != nil {
				return err
			}
			want = min(2*have+overrun, left)
			continue
		}
		switch {
		case err != nil:
			return fmt.Errorf("header: %w", err)
		case int64(n+h.Size) > left:
			return errChunkEnd
		case h.UncompressedSize > r.source.Limit && int64(h.UncompressedSize) > r.source.Chunk().UncompressedSize:
			return errors.New("it claims to be larger than its column chunk")
		}
		if err := r.decoder.checkSize(max(h.Size, h.UncompressedSize)); err != nil {
			return err
		}
		r.item = Item{Stored: Stored{Header: h}, Offset: r.offset + int64(n)}
		if data, err = r.Window.From(r.item.Offset, h.Size); err != nil {
			return err
		}
		r.item.Stored.Body, r.offset = data[:h.Size:h.Size], r.item.Offset+int64(h.Size)
		return r.item.Stored.CheckCRC()
	}
}

func (r *Reader) readPage() (useful bool, err error) {
	if err := r.readStored(); err != nil {
		return false, err
	}
	d, s := &r.decoder, &r.item.Stored
	d.temp.reset()
	switch {
	case s.Type > meta.DataPageV2:
		return false, format.Refuse("it has a page of type %d, which this version of bale does not know", s.Type)
	case s.Type == meta.DictionaryPage:
		if d.dictionary != nil || r.levels > 0 {
			return false, errors.New("a dictionary follows other pages")
		}
		d.dictionary, err = d.decodeDictionary(cmp.Or(r.lasting, d.keep), s)
		r.item.Page.Values = d.dictionary
		return true, err
	case s.Type == meta.IndexPage || s.Count == 0:
		return false, nil
	case int64(s.Count) > r.source.Chunk().Values-r.levels:
		return false, errors.New("more values than the footer says")
	}
	return true, r.decodeData()
}

func (r *Reader) decodeData() (err error) {
	s, p := &r.item.Stored, &r.item.Page
	// parquet-cpp before 2.0 compressed every version 2 page, and said of some that it had not.
	if s.Stored && bytes.HasPrefix(r.source.Footer.CreatedBy, []byte("parquet-cpp version 1.")) {
		s.Stored = false
	}
	if *p, err = r.decoder.decodeData(s); err != nil {
		return err
	}
	if r.levels == 0 && !p.StartsRow() {
		return errors.New("the column chunk starts in the middle of a row")
	}
	s.Nulls, s.Rows, r.item.Dependent = p.Count-p.N, p.Rows(), r.decoder.dependent
	if r.loan != nil {
		if int64(p.Count) == r.source.Chunk().Values {
			r.item.Loan = r.loan
		}
		r.loan, r.decoder.keep = nil, nil
	}
	r.levels += int64(p.Count)
	r.rows += int64(s.Rows)
	return nil
}
