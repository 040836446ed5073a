package chunk

import (
	"math/bits"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding"
	"golang.org/x/sync/errgroup"

	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/format/parquet/internal/stats"
	"github.com/bale/bale/work"
)

const (
	// maxPageSize is the size before compression at which a page is full, given memory enough. Larger
	// ones hardly compress better, and every column holds one while it fills.
	maxPageSize = 256 << 10
	// pageLevels fills a page of small values, so that a page index can still skip some.
	pageLevels = 64 << 10
	// A chunk's first page may hold more, since it takes many values to show that a dictionary pays.
	trialLevels, maxTrialMemory = 128 << 10, 3 << 20
	// A dictionary beyond cheapDictionary must halve the size of the values to be kept.
	cheapDictionary = 1 << 20
	// A dictionary beyond maxDictionary ends its row group.
	maxDictionary = 16 << 20
)

// A Workshop is what the builders of one file share.
type Workshop struct {
	// Tasks encodes and verifies pages. Starting one blocks while too many run.
	Tasks errgroup.Group
	// Sealed counts the bytes of the finished pages that builders hold.
	Sealed atomic.Int64

	pageSize, trialMemory int
}

// NewWorkshop divides the limits among so many columns.
func NewWorkshop(limits work.Limits, columns int) *Workshop {
	// An open page holds up to three times its size, and a task about ten times.
	share := int(max(limits.Memory/16/int64(columns), 8<<10))
	w := &Workshop{pageSize: min(share, maxPageSize), trialMemory: min(3*share, maxTrialMemory)}
	w.Tasks.SetLimit(int(min(int64(limits.Jobs), limits.Memory/20/int64(w.trialMemory))) + 1)
	return w
}

// A Builder joins pieces into one column chunk.
//
// A chunk starts with a dictionary, the union of its inputs'. Each time a page fills, the dictionary
// has to pay for itself; once it does not, that page and all later ones are written without it, and
// large input pages are copied as they are.
type Builder struct {
	// KeepDictionary is for a column whose dictionary has a meaning, and so need not pay.
	KeepDictionary bool
	// ShortTrial is for a column that had no use for a dictionary in the row group before.
	ShortTrial bool

	shop    *Workshop
	encoder page.Encoder
	// bare is the encoding of pages without a dictionary: the inputs' own, so that whoever could read
	// them can read the output.
	bare  meta.Encoding
	pages []*Sealed

	// dictionary is nil once it has been given up. used is the part that finished pages refer to,
	// and head is used as a page, unless it is stale.
	dictionary *dictionary
	used       *page.Values
	head       *Sealed
	// values and bareSize measure all that went through the dictionary.
	values, bareSize int

	open openPage
}

type openPage struct {
	pieces                    []Piece
	positions                 [][]uint32
	levels, plainSize, memory int
}

// NewBuilder starts a chunk.
func NewBuilder(shop *Workshop, encoder page.Encoder) *Builder {
	b := &Builder{shop: shop, encoder: encoder}
	if encoder.Column.Type != meta.Boolean {
		b.dictionary = newDictionary(encoder.Column.Width)
	}
	return b
}

// Add appends a piece.
func (b *Builder) Add(p Piece) {
	if !p.encoding.Indexed() && p.encoding != meta.RLE && p.N > 0 && b.encoder.Column.Width <= encoding.MaxFixedLenByteArraySize {
		b.bare = p.encoding
	}
	if b.full() && p.StartsRow() {
		b.closePage()
	}
	// A huge page without a dictionary shows that its writer saw much of the column and had no use for one.
	if b.onTrial() && (p.distinct || p.whole != nil && p.PlainSize > 2*b.shop.pageSize) {
		b.closePage()
		b.dictionary = nil
	}
	if b.dictionary == nil && p.whole != nil {
		b.closePage()
		b.pages = append(b.pages, p.whole)
		b.shop.Sealed.Add(int64(p.whole.Size))
		p.loan.Return()
		return
	}
	if p.Count > 2*pageLevels || p.PlainSize > 2*b.shop.pageSize && (b.dictionary == nil || !p.encoding.Indexed()) {
		if head, tail, ok := p.halve(b.encoder.Column); ok {
			b.Add(head)
			b.Add(tail)
			return
		}
	}
	if b.dictionary != nil {
		b.open.positions = append(b.open.positions, b.dictionary.translate(&p))
		b.values += p.N
		b.bareSize += p.bareSize
	}
	b.open.pieces = append(b.open.pieces, p)
	b.open.levels += p.Count
	b.open.plainSize += p.PlainSize
	b.open.memory += p.Memory
	if d := b.dictionary; b.onTrial() && d.entries.Len() > d.largest && allDistinct(d.entries.Len(), b.values, b.haste()) {
		b.dropDictionary()
	}
}

// HasDictionary reports whether the next values will go through a dictionary.
func (b *Builder) HasDictionary() bool { return b.dictionary != nil }

// UsedDictionary reports whether a finished page refers to a dictionary.
func (b *Builder) UsedDictionary() bool { return b.used != nil }

// onTrial reports whether there is a dictionary that may be given up.
func (b *Builder) onTrial() bool { return b.dictionary != nil && !b.KeepDictionary }

// allDistinct reports whether so many values had so few repeats that no dictionary will pay.
// Fewer values are enough in haste, but then they must have fewer repeats too.
func allDistinct(distinct, values, haste int) bool {
	return values*haste >= 16<<10 && distinct <= values && distinct >= values-values/(32*haste)
}

// haste divides the length of the dictionary's trial.
func (b *Builder) haste() int {
	if b.ShortTrial {
		return 4
	}
	return 1
}

// dropDictionary goes on without the dictionary, from the start of the open page.
func (b *Builder) dropDictionary() {
	pieces := b.open.pieces
	b.dictionary, b.open = nil, openPage{}
	for _, p := range pieces {
		b.Add(p)
	}
}

func (b *Builder) full() bool {
	if b.dictionary != nil && b.used == nil {
		// Until a page uses the dictionary, it counts as part of this one.
		return b.open.levels >= trialLevels/b.haste() || b.open.memory+b.dictionary.memory() >= b.shop.trialMemory/b.haste()
	}
	return b.open.levels >= pageLevels || b.open.memory >= 3*b.shop.pageSize ||
		b.dictionary == nil && b.open.plainSize >= b.shop.pageSize
}

func (b *Builder) dictionaryPays() bool {
	entries := &b.dictionary.entries
	cost := len(entries.Data) + b.values*bits.Len(uint(entries.Len()))/8
	switch {
	case entries.Len() == 0:
		return false
	case entries.Len() <= b.dictionary.largest: // it is one that an input's writer chose
		return true
	case len(entries.Data) > cheapDictionary:
		return 2*cost < b.bareSize
	}
	return cost < b.bareSize
}

// closePage hands the open page to a task, or what it becomes without the dictionary.
func (b *Builder) closePage() {
	if len(b.open.pieces) > 0 && b.onTrial() && !b.dictionaryPays() {
		b.dropDictionary()
	}
	open := b.open
	if len(open.pieces) == 0 {
		return
	}
	b.open = openPage{}
	draft := page.Draft{Parts: make([]page.Page, len(open.pieces)), Encoding: b.bare}
	for i := range open.pieces {
		draft.Parts[i] = open.pieces[i].Page
	}
	if b.dictionary != nil {
		if entries := b.dictionary.entries; b.used == nil || b.used.Len() < entries.Len() {
			b.used, b.head = &entries, nil
		}
		draft.Encoding, draft.Dictionary, draft.Positions = meta.PlainDictionary, b.used, open.positions
	} else if open.plainSize == 0 {
		draft.Encoding = meta.Plain
	}
	s := new(Sealed)
	b.pages = append(b.pages, s)
	b.shop.Tasks.Go(func() (err error) {
		s.Stored, err = b.encoder.Encode(draft, func(written *page.Page) {
			s.Summary, s.Entangled = stats.Of(b.encoder.Column, written), !written.StartsRow()
		})
		for i := range open.pieces {
			open.pieces[i].loan.Return()
		}
		b.shop.Sealed.Add(int64(s.Size))
		return err
	})
}

// Seal starts the encoding of all that has been added. More may be added afterwards.
func (b *Builder) Seal() {
	b.closePage()
	if b.used != nil && b.head == nil {
		head, entries := new(Sealed), b.used
		b.head = head
		b.shop.Tasks.Go(func() (err error) {
			head.Stored, err = b.encoder.EncodeDictionary(entries)
			return err
		})
	}
}

// Pages returns the chunk's pages, once the tasks that Seal started have ended.
func (b *Builder) Pages() []*Sealed {
	if b.head == nil {
		return b.pages
	}
	return append([]*Sealed{b.head}, b.pages...)
}

// DictionaryMemory returns what the dictionary holds, and whether it is as large as it should get.
func (b *Builder) DictionaryMemory() (size int, full bool) {
	switch {
	case b.used == nil:
		return 0, false
	case b.dictionary == nil:
		return b.used.Memory(), false
	}
	return b.dictionary.memory(), len(b.dictionary.entries.Data) >= maxDictionary
}
