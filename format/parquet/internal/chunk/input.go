// Package chunk builds large column chunks from the pages of small ones, and writes chunks out.
package chunk

import (
	"bytes"

	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/format/parquet/internal/stats"
)

// A Sealed is a page that is ready to be written: checked, described and with a checksum.
type Sealed struct {
	page.Stored
	Summary stats.Summary
	// Offset locates the body in its input, while Body is nil.
	Offset int64
	// Entangled marks a page that cannot be read alone, which rules out a page index.
	Entangled bool
}

// seal describes a page of an input, leaving its body there.
func seal(column *meta.Node, item *page.Item) *Sealed {
	s := &Sealed{Stored: item.Stored, Offset: item.Offset, Entangled: item.Dependent || !item.Page.StartsRow()}
	s.SetCRC()
	s.Body = nil
	if s.Type != meta.DictionaryPage {
		s.Summary = stats.Of(column, &item.Page)
	}
	return s
}

// Survey checks a chunk that is to be copied, and describes its pages.
func Survey(source page.Source) (pages []*Sealed, err error) {
	err = page.Each(source, true, func(item *page.Item) error {
		pages = append(pages, seal(source.Column(), item))
		return nil
	})
	return pages, err
}

// A Piece is a decoded page of an input, on its way into a Builder. It does not refer to the file.
type Piece struct {
	page.Page
	// Memory is what the piece holds; a chunk's first piece accounts for the dictionary.
	Memory    int
	PlainSize int

	encoding meta.Encoding
	// bareSize is what the values take without a dictionary, in the input's own encoding if it has one.
	bareSize int
	// distinct is set if the input's dictionary has about as many entries as its chunk has values.
	distinct bool
	// whole is the page as it was stored, if it is worth copying.
	whole *Sealed
	// loan, if not nil, is returned by the Builder. So a piece can be added only once.
	loan *page.Loan
}

const (
	// A page of this many bytes or levels gains little from being joined to others.
	copySize   = 32 << 10
	copyLevels = 16 << 10
	// spliceSize is the least that compresses about as well alone as within a page.
	spliceSize = 2 << 10
	// pieceOverhead is the memory of a piece's bookkeeping.
	pieceOverhead = 384
)

// Read checks a chunk and passes its pages to emit. codec is that of the output.
func Read(source page.Source, codec meta.Codec, emit func(Piece)) error {
	sameCodec := codec == source.Chunk().Codec
	var (
		dictionary page.Stored
		held       int
	)
	return page.Each(source, false, func(item *page.Item) error {
		s := &item.Stored
		if s.Type == meta.DictionaryPage {
			dictionary, held = *s, item.Page.Values.Memory()
			return nil
		}
		p := Piece{Page: item.Page, encoding: s.Encoding, PlainSize: item.Page.PlainSize(), loan: item.Loan}
		p.Memory, held = held+pieceOverhead+len(p.Rep)+len(p.Def)+4*len(p.Indices), 0
		p.bareSize = p.PlainSize
		if !s.Encoding.Indexed() {
			p.Memory += p.Values.Memory()
			p.bareSize = min(p.PlainSize, s.UncompressedSize)
			if sameCodec && !item.Dependent && (s.UncompressedSize >= copySize || s.Count >= copyLevels) {
				p.whole = seal(source.Column(), item)
				p.whole.Body = bytes.Clone(s.Body)
				p.Memory += len(s.Body)
			}
		} else if dictionary.Body != nil {
			// The first page shows whether the dictionary may be the chunk's values in order.
			size := len(p.Values.Data)
			if sameCodec && codec == meta.Snappy && p.Indices == nil && size >= spliceSize && size == dictionary.UncompressedSize {
				p.Values.Snappy = p.loan.Clone(dictionary.Body)
				p.Memory += len(dictionary.Body)
			}
			dictionary.Body, p.distinct = nil, allDistinct(dictionary.Count, int(source.Chunk().Values), 1)
		}
		emit(p)
		return nil
	})
}

// halve cuts the piece between two rows near its middle, unless it lies within one row.
func (p *Piece) halve(column *meta.Node) (head, tail Piece, ok bool) {
	at := p.Count / 2
	if p.Rep != nil {
		if next := bytes.IndexByte(p.Rep[at:], 0); next >= 0 {
			at += next
		} else {
			at = bytes.LastIndexByte(p.Rep[:at], 0)
		}
	}
	if at <= 0 {
		return head, tail, false
	}
	head = Piece{encoding: p.encoding, Memory: p.Memory / 2, bareSize: p.bareSize / 2}
	tail = head
	head.Page, tail.Page = p.Cut(column, at)
	head.PlainSize = head.Page.PlainSize()
	tail.PlainSize = p.PlainSize - head.PlainSize
	return head, tail, true
}
