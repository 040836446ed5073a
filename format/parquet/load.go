package parquet

import (
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/chunk"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
)

// A part is a file that has been checked.
type part struct {
	layout
	groups []group
}

func (p *part) Release() { p.groups = nil }

// A group is a row group that has been checked.
type group struct {
	input
	// cost is a first guess at its size in the output.
	cost int64
	// copied is set, for each column, if the group may stay as it is, and large if it must.
	copied []copiedChunk
	large  bool
	// plainSizes has the size of each column's values without encoding or compression.
	plainSizes []int64
	// pieces is set, for each column, if the group is to be rebuilt and there was room to hold it.
	pieces [][]chunk.Piece
}

type copiedChunk struct {
	pages []*chunk.Sealed
	// bloomSum is the checksum of the bloom filter, if there is a sound one.
	bloomSum *uint64
}

// sizes decides how large row groups get.
type sizes struct {
	// file is the target size, and group that of a row group, which is built in memory.
	file, group int64
	// memory is the most that a row group being built may hold.
	memory int64
}

const (
	defaultTarget = 128 << 20
	// A chunk whose dictionary stands for more than this would take too long to spell out.
	maxPlainSize = 256 << 20
	manyRows     = 250_000
	// A row group of this many rows and bytes is of the size that DuckDB writes. Its overheads are
	// already spread thin, so it is not taken apart unless its codec changes.
	ampleRows, ampleSize = 100_000, 4 << 20
)

func ample(rows, size int64) bool { return rows >= ampleRows && size >= ampleSize }

func sizesFor(o format.Options) sizes {
	s := sizes{file: o.TargetSize, memory: o.OrDefault().Memory / 4}
	if s.file <= 0 {
		s.file = defaultTarget
	}
	s.group = min(s.file, s.memory)
	return s
}

// groupOf returns the size at which a row group with so many rows is complete. Readers work on groups
// in parallel and skip them by their statistics, so a file with many rows is better off with eight.
func (s sizes) groupOf(rows int64) int64 {
	if rows < manyRows {
		return s.group
	}
	return min(s.group, max(s.file/8+s.file/256, 4*ampleSize))
}

// Load decodes every page of f. It holds the pages of small row groups, as far as memory allows,
// and the statistics of large ones.
func (Format) Load(f format.File, kind format.Kind, o format.Options) (format.Part, error) {
	footer, err := meta.ReadFooter(f)
	if err != nil {
		return nil, err
	}
	p := &part{groups: make([]group, len(footer.Groups))}
	if p.layout, err = newLayout(f.Name, footer, o); err != nil {
		return nil, err
	}
	if p.key() != kind.Key {
		return nil, errors.New("its schema or metadata changed while bale was working on it")
	}
	sizes, room := sizesFor(o), o.PartMemory()
	for i := range p.groups {
		g := &p.groups[i]
		g.input = newInput(f, footer, i, o)
		g.cost = p.cost(g.Group)
		if err := g.load(p.codecs, sizes, &room); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (g *group) load(codecs []page.Compression, sizes sizes, room *int64) (err error) {
	stored, _ := g.Group.Sizes()
	g.large = stored >= sizes.group/2 || g.cost > sizes.memory
	if g.large || g.cost == stored && ample(g.Group.Rows, stored) {
		err = g.survey()
	} else {
		err = g.decode(codecs, room)
	}
	g.large = g.large || slices.Max(g.plainSizes) > maxPlainSize
	if g.large && g.copied == nil && err == nil {
		err = g.survey()
	}
	return err
}

// cost guesses high: a new codec may gain nothing.
func (l layout) cost(g *meta.Group) (cost int64) {
	for i := range g.Chunks {
		if c := &g.Chunks[i]; c.Codec == l.codecs[i].ID {
			cost += c.Size
		} else {
			cost += max(c.Size, c.UncompressedSize)
		}
	}
	return cost
}

// decode checks the group, and holds its pages if they fit in room.
func (g *group) decode(codecs []page.Compression, room *int64) error {
	columns, left := len(g.Group.Chunks), *room
	g.pieces, g.plainSizes = make([][]chunk.Piece, columns), make([]int64, columns)
	err := g.eachColumn(1, func(s page.Source) error {
		return chunk.Read(s, codecs[s.Index].ID, func(p chunk.Piece) {
			g.plainSizes[s.Index] += int64(p.PlainSize)
			if left -= int64(p.Memory); left < 0 {
				g.pieces = nil
			} else {
				g.pieces[s.Index] = append(g.pieces[s.Index], p)
			}
		})
	})
	if g.pieces != nil {
		*room = left
	}
	return err
}

// survey checks the group, and describes its pages for copying.
func (g *group) survey() error {
	columns := len(g.Group.Chunks)
	g.pieces, g.copied, g.plainSizes = nil, make([]copiedChunk, columns), make([]int64, columns)
	return g.eachColumn(g.jobs, func(s page.Source) (err error) {
		c := &g.copied[s.Index]
		if offset := s.Chunk().Bloom.Offset; offset > 0 {
			if filter, err := meta.ReadBloom(s.File, offset); err == nil {
				c.bloomSum = new(xxh3.Hash(filter))
			}
		}
		c.pages, err = chunk.Survey(s)
		for _, p := range c.pages {
			g.plainSizes[s.Index] += p.Summary.ByteArrayBytes + int64(s.Column().Width)*(p.Summary.Levels-p.Summary.Nulls)
		}
		return err
	})
}
