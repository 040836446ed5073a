package chunk

import (
	"hash/maphash"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/hashprobe"

	"github.com/bale/bale/format/parquet/internal/page"
)

// A dictionary is the union of the inputs' values, compared bit for bit. It only grows, so a copy
// of entries stays valid.
type dictionary struct {
	entries page.Values
	// Entries of four or eight bytes are their own keys. Others go by a 64-bit hash alone, which saves
	// a cache miss for each: the seed is random, and verification would catch a collision.
	words32 *hashprobe.Uint32Table
	words64 *hashprobe.Uint64Table
	hashes  []uint64

	// positions maps the entries of source, the latest input's dictionary, to ours.
	source    *page.Values
	positions []uint32
	// largest is the number of entries of the largest input dictionary.
	largest int
}

var seed = maphash.MakeSeed()

func newDictionary(width int) *dictionary {
	const capacity, load = 64, 0.75
	d := &dictionary{entries: page.Values{Width: width}}
	if width == 4 {
		d.words32 = hashprobe.NewUint32Table(capacity, load)
	} else {
		d.words64 = hashprobe.NewUint64Table(capacity, load)
	}
	return d
}

// memory estimates the size of the entries and the table.
func (d *dictionary) memory() int {
	if d.words32 != nil {
		return d.entries.Memory() + 16*d.entries.Len()
	}
	return d.entries.Memory() + 32*d.entries.Len()
}

// insert returns the positions of n values from first on, adding those that are new.
func (d *dictionary) insert(values *page.Values, first, n int) []uint32 {
	positions, next := make([]uint32, n), uint32(d.entries.Len())
	switch data := values.Plain(first, first+n); values.Width {
	case 4:
		d.words32.Probe(unsafecast.Slice[uint32](data), unsafecast.Slice[int32](positions))
	case 8:
		d.words64.Probe(unsafecast.Slice[uint64](data), unsafecast.Slice[int32](positions))
	default:
		d.hashes = slices.Grow(d.hashes[:0], n)[:n]
		for i := range d.hashes {
			d.hashes[i] = maphash.Bytes(seed, values.At(first+i))
		}
		d.words64.Probe(d.hashes, unsafecast.Slice[int32](positions))
	}
	for i, position := range positions {
		if position == next {
			d.entries.Append(values, first+i)
			next++
		}
	}
	return positions
}

// translate returns the positions of a piece's values, in the form that a page.Draft takes.
//
// An input's dictionary is taken in whole and in order: each entry is hashed once, and Arrow's
// categorical columns keep the order of their categories, and the unused ones.
func (d *dictionary) translate(p *Piece) []uint32 {
	if !p.encoding.Indexed() {
		return d.insert(p.Values, p.First, p.N)
	}
	if d.source != p.Values {
		d.source, d.largest = p.Values, max(d.largest, p.Values.Len())
		d.positions = d.insert(p.Values, 0, p.Values.Len())
	}
	if p.Indices == nil {
		return d.positions[p.First:][:p.N]
	}
	return d.positions
}
