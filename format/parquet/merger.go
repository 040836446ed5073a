package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/chunk"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/thrift"
	"github.com/bale/bale/work"
)

type merger struct {
	w      io.Writer
	limits work.Limits
	sizes  sizes
	// out and layout come with the first part.
	out *chunk.Output
	layout
	open *openGroup
	// bare marks the columns that had no dictionary in the group that was rebuilt last.
	bare []bool
	// ratio is the size of rebuilt rows over their cost, as last measured.
	ratio float64
	rows  int64
	notes []string
}

// NewMerger starts an output. Its schema, writer and metadata are those of the first part.
func (Format) NewMerger(w io.Writer, _ format.Kind, o format.Options) (format.Merger, error) {
	return &merger{w: w, limits: o.OrDefault(), sizes: sizesFor(o), ratio: 1}, nil
}

func (m *merger) start(l layout) error {
	// The part's footer is made of the file's bytes, which must not be kept.
	bare := *l.footer
	bare.Groups = nil
	footer, err := meta.ReadFooter(format.InMemory("", bare.Append([]byte(meta.Magic))))
	if err != nil {
		return err
	}
	m.layout, m.out = layout{footer, l.codecs}, chunk.NewOutput(m.w, *footer)
	return nil
}

func (m *merger) Fits(p format.Part) (bool, error) {
	if m.out == nil {
		return true, nil
	}
	var rebuilt, copied int64
	groups := p.(*part).groups
	for _, g := range groups {
		if g.copied != nil {
			copied += g.cost
		} else {
			rebuilt += g.cost
		}
	}
	room := m.sizes.file - m.out.Size() - copied
	if m.open != nil && len(groups) > 0 && groups[0].copied == nil {
		stays, err := m.hasRoom(&groups[0])
		if err != nil {
			return false, err
		}
		if !stays {
			room -= m.estimate(0) / 8 // the next row group is not to be a runt
		}
	}
	return m.fits(rebuilt, room)
}

// fits reports whether the open group stays within room if rows of the given cost join it. Sizes
// are estimated, and measured when the estimate says no.
func (m *merger) fits(cost, room int64) (bool, error) {
	// Measuring closes every open page, so it is not done for a trifle.
	if o := m.open; m.estimate(cost) > room && o != nil && (o.cost-o.measuredCost)*50 >= max(o.cost, 1) {
		if err := m.measure(); err != nil {
			return false, err
		}
	}
	return m.estimate(cost) <= room, nil
}

// estimate returns the size of the open group once rows of the given cost have joined it.
func (m *merger) estimate(cost int64) (size int64) {
	const caution = 1.03
	if m.open != nil {
		size, cost = m.open.measured, cost+m.open.cost-m.open.measuredCost
	}
	return size + int64(float64(cost)*m.ratio*caution)
}

// hasRoom reports whether the open group stays within its size and its memory if g joins it.
func (m *merger) hasRoom(g *group) (bool, error) {
	fits, err := m.fits(g.cost, m.sizes.groupOf(m.open.rows))
	return fits && !m.open.outgrows(m.sizes.memory, g), err
}

func (m *merger) measure() error {
	err := m.open.measure()
	m.ratio = float64(m.open.measured) / float64(max(m.open.cost, 1))
	return err
}

func (m *merger) Add(fp format.Part) error {
	p := fp.(*part)
	if m.out == nil {
		if err := m.start(p.layout); err != nil {
			return err
		}
	}
	for i := range p.groups {
		g, add := &p.groups[i], m.rebuild
		// Rows that would be left as a small group of their own take an ample one in.
		if g.large || g.copied != nil && (m.open == nil || ample(m.open.rows, m.open.cost)) {
			add = m.copy
		}
		if err := add(g); err != nil {
			return err
		}
		m.rows += g.Group.Rows
	}
	return nil
}

func (m *merger) rebuild(g *group) error {
	if m.open != nil {
		if err := m.makeRoom(g); err != nil {
			return err
		}
	}
	if m.open == nil {
		m.open = newOpenGroup(m.layout, m.limits, m.bare)
		if _, err := m.open.admit(g); err != nil {
			return err
		}
	}
	if err := m.open.add(g); err != nil {
		return err
	}
	// The last group must leave faster than this one grows, so that memory holds one and not two.
	return m.out.Drain(int64(4*m.ratio*float64(g.cost)) + 1)
}

// makeRoom ends the open group unless g can join it.
func (m *merger) makeRoom(g *group) error {
	fits, err := m.hasRoom(g)
	if err != nil {
		return err
	}
	if fits {
		if agrees, err := m.open.admit(g); agrees || err != nil {
			return err
		}
		m.note("Some Parquet row groups stay small, because they differ in their columns' categories or metadata.")
	}
	return m.flush()
}

func (m *merger) flush() error {
	if m.open == nil {
		return nil
	}
	if err := cmp.Or(m.measure(), m.out.Drain(chunk.Everything)); err != nil {
		return err
	}
	open := m.open
	m.open, m.bare = nil, open.bareColumns()
	if open.lostSorting {
		m.note("Parquet row groups that were joined no longer declare a sort order.")
	}
	return open.write(m.out)
}

func (m *merger) note(sentence string) {
	if !slices.Contains(m.notes, sentence) {
		m.notes = append(m.notes, sentence)
	}
}

func (m *merger) Close() (format.Merged, error) {
	if m.out == nil {
		return format.Merged{}, errors.New("a Parquet file cannot be made of no inputs")
	}
	if err := m.flush(); err != nil {
		return format.Merged{}, err
	}
	footer, err := m.out.Close()
	if err != nil {
		return format.Merged{}, err
	}
	want := outline(footer, m.rows)
	check := func(f format.File) error {
		got, err := meta.ReadFooter(f)
		if err == nil && !bytes.Equal(outline(got, got.Rows()), want) {
			err = errors.New("it differs from what was written")
		}
		if err != nil {
			// Not wrapped: a refusal of our own output is a failure.
			return fmt.Errorf("verification failed: the output's footer: %s", err.Error())
		}
		return nil
	}
	return format.Merged{Check: check, Notes: m.notes}, nil
}

// outline encodes what a footer must say for the rows to be found and understood.
func outline(f *meta.Footer, rows int64) []byte {
	var w thrift.Writer
	w.I64(thrift.Element, rows)
	w.Bytes(thrift.Element, f.Schema.Raw)
	w.Bytes(thrift.Element, f.CreatedBy)
	for _, kv := range f.Metadata {
		w.Bytes(thrift.Element, kv.Key)
		w.Bytes(thrift.Element, kv.Value)
	}
	for _, g := range f.Groups {
		for _, c := range g.Chunks {
			w.Longs(thrift.Element, []int64{g.Rows, int64(c.Codec), c.Values, c.Size, c.DictionaryOffset, c.DataOffset, c.Bloom.Offset})
		}
	}
	return w.Data
}
