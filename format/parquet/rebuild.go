package parquet

import (
	"bytes"

	"github.com/bale/bale/format/parquet/internal/arrow"
	"github.com/bale/bale/format/parquet/internal/chunk"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/work"
)

// An openGroup is a row group being built from small ones. It stays in memory, compressed, until it
// is complete, because a file holds it column after column.
type openGroup struct {
	jobs    int
	shop    *chunk.Workshop
	columns []openChunk
	rows    int64
	// cost adds up that of the inputs. measured is the size of those that had cost measuredCost.
	cost, measured, measuredCost int64
	// sorting is the claim of the only input; joining two voids it.
	sorting     []byte
	lostSorting bool
}

type openChunk struct {
	*chunk.Builder
	page.Encoder
	categories    categories
	levels        int64
	bloom         bool
	metadata, geo []byte
}

// newOpenGroup takes what bareColumns said of the group before, if there was one.
func newOpenGroup(l layout, limits work.Limits, bare []bool) *openGroup {
	columns := l.footer.Schema.Columns
	o := &openGroup{jobs: limits.Jobs, shop: chunk.NewWorkshop(limits, len(columns)), columns: make([]openChunk, len(columns))}
	for i, category := range arrow.Categories(value(l.footer, arrow.Key), len(columns)) {
		o.columns[i].categories.Category = category
	}
	for i, column := range columns {
		c := &o.columns[i]
		c.Encoder = page.Encoder{Column: column, Compression: l.codecs[i]}
		c.Builder = chunk.NewBuilder(o.shop, c.Encoder)
		c.KeepDictionary = c.categories.Category != arrow.Category{}
		c.ShortTrial = bare != nil && bare[i]
	}
	return o
}

// admit reports whether the chunks of g agree with those so far in their key-value metadata and their
// categories. If they do not, the group can take no others either.
func (o *openGroup) admit(g *group) (bool, error) {
	agree, source := true, g.Source
	for source.Index = range o.columns {
		c := &o.columns[source.Index]
		ok, err := c.categories.admit(source)
		if err != nil {
			return false, err
		}
		agree = agree && ok && bytes.Equal(c.metadata, source.Chunk().Metadata)
	}
	return agree, nil
}

func (o *openGroup) add(g *group) error {
	first := o.rows == 0
	for i := range o.columns {
		c, in := &o.columns[i], &g.Group.Chunks[i]
		c.levels += in.Values
		c.bloom = c.bloom || in.Bloom.Offset > 0 && c.Column.Type != meta.Boolean
		if first {
			c.metadata, c.geo = bytes.Clone(in.Metadata), bytes.Clone(in.Geo)
		} else {
			c.geo = meta.UniteGeo(c.geo, in.Geo)
		}
	}
	if first {
		o.sorting = bytes.Clone(g.Group.Sorting)
	} else if len(o.sorting) > 1 || len(g.Group.Sorting) > 1 {
		o.sorting, o.lostSorting = nil, true
	}
	o.rows += g.Group.Rows
	o.cost += g.cost
	if g.pieces == nil {
		return g.eachColumn(g.jobs, func(s page.Source) error {
			c := &o.columns[s.Index]
			return chunk.Read(s, c.Compression.ID, c.Add)
		})
	}
	pieces := g.pieces
	g.pieces = nil // the builders use them up
	return each(len(o.columns), min(o.jobs, int(g.cost/bytesPerJob)+1), func(i int) error {
		for _, p := range pieces[i] {
			o.columns[i].Add(p)
		}
		return nil
	})
}

// bytesPerJob is the least input that is worth waking another goroutine for.
const bytesPerJob = 128 << 10

// outgrows reports whether a dictionary has reached its limit, or the group would hold more than
// memory once the values of next are spelt out in the columns that have no dictionary.
func (o *openGroup) outgrows(memory int64, next *group) bool {
	memory -= o.shop.Sealed.Load()
	for i := range o.columns {
		size, full := o.columns[i].DictionaryMemory()
		if memory -= int64(size); full {
			return true
		}
		if !o.columns[i].HasDictionary() {
			memory -= max(next.plainSizes[i]-next.Group.Chunks[i].UncompressedSize, 0)
		}
	}
	return memory < 0
}

// measure finishes every page, so that the group's size is known.
func (o *openGroup) measure() error {
	for i := range o.columns {
		o.columns[i].Seal()
	}
	if err := o.shop.Tasks.Wait(); err != nil {
		return err
	}
	o.measured, o.measuredCost = 0, o.cost
	for i := range o.columns {
		c := &o.columns[i]
		o.measured += chunk.Size(c.Column, c.Pages())
		if c.bloom {
			o.measured += int64(c.BloomSize())
		}
	}
	return nil
}

// bareColumns tells which columns of a group that has just been measured have no dictionary.
func (o *openGroup) bareColumns() []bool {
	bare := make([]bool, len(o.columns))
	for i := range o.columns {
		bare[i] = !o.columns[i].UsedDictionary()
	}
	return bare
}

// write writes a group that has just been measured.
func (o *openGroup) write(out *chunk.Output) (err error) {
	g := meta.Group{Rows: o.rows, Sorting: o.sorting, Chunks: make([]meta.Chunk, len(o.columns))}
	blooms := make([][]byte, len(o.columns))
	err = each(len(o.columns), o.jobs, func(i int) (err error) {
		if o.columns[i].bloom {
			blooms[i], err = o.columns[i].Bloom()
		}
		return err
	})
	if err != nil {
		return err
	}
	for i := range o.columns {
		c := &o.columns[i]
		w := out.NewChunk(c.Column, c.Compression.ID)
		for _, s := range c.Pages() {
			w.Add(s)
		}
		if g.Chunks[i], err = w.Close(o.rows, c.levels); err != nil {
			return err
		}
		g.Chunks[i].Metadata, g.Chunks[i].Geo, c.Builder = c.metadata, c.geo, nil
	}
	for i, filter := range blooms {
		if filter != nil {
			g.Chunks[i].Bloom = out.Append(filter)
		}
	}
	out.AddGroup(g)
	return nil
}
