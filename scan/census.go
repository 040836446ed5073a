package scan

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A band is a range of sizes or ages, which ends below its limit.
type band struct {
	name  string
	limit int64
}

const day = int64(24 * time.Hour)

var (
	sizeBands = [...]band{
		{"empty", 1}, {"under 4 KiB", 4 << 10}, {"4–64 KiB", 64 << 10}, {"64 KiB–1 MiB", 1 << 20}, {"1–16 MiB", 16 << 20},
		{"16–64 MiB", 64 << 20}, {"64 MiB–1 GiB", 1 << 30}, {"1 GiB or more", math.MaxInt64},
	}
	ageBands = [...]band{
		{"under a day", day}, {"1–7 days", 7 * day}, {"7–30 days", 30 * day}, {"30–365 days", 365 * day}, {"over a year", math.MaxInt64},
	}
)

func bandOf(bands []band, value int64) (i int) {
	for i < len(bands)-1 && value >= bands[i].limit {
		i++
	}
	return i
}

// breakdowns are the counts of a set of files that do not depend on where they are.
type breakdowns struct {
	totals   Totals
	sizes    [len(sizeBands)]Totals
	ages     [len(ageBands)]Totals
	owners   map[string]*Totals
	mapTasks int64
}

func (b *breakdowns) owner(name string) *Totals {
	t := b.owners[name]
	if t == nil {
		if t = new(Totals); b.owners == nil {
			b.owners = map[string]*Totals{}
		}
		b.owners[name] = t
	}
	return t
}

func (b *breakdowns) add(other *breakdowns) {
	b.totals.add(other.totals)
	for i, t := range other.sizes {
		b.sizes[i].add(t)
	}
	for i, t := range other.ages {
		b.ages[i].add(t)
	}
	for name, t := range other.owners {
		b.owner(name).add(*t)
	}
	b.mapTasks += other.mapTasks
}

// tasks are what a combining input format would make of some files.
type tasks struct {
	whole  int64 // unsplittable files that fill a task each
	pooled int64 // bytes of the others
}

func (t tasks) combined(blockSize int64) int64 { return t.whole + ceilDiv(t.pooled, blockSize) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// A census is the scan of one directory's children.
type census struct {
	*root
	place
	breakdowns
	tasks tasks

	subdirectories []string
	markers        plan.Markers
	incomplete     bool

	// lzops wait for their indexes, which are kept by path. partial is set if some are not in hand.
	lzops   []store.Entry
	indexes map[string]store.Entry
	partial bool

	forecast
	cases  []kindCase
	advice advice
}

type kindCase struct {
	kind Kind
	Case
}

// note counts a child.
func (c *census) note(ctx context.Context, e *store.Entry) {
	c.markers.Add(e)
	name, rel := e.Name(), store.Rel(c.rules.Root, e.Path)
	if e.Type == store.Directory {
		if !c.opts.Filter.Excludes(rel) {
			c.subdirectories = append(c.subdirectories, name)
		}
		return
	}
	counted := e.Type == store.Regular && c.opts.Filter.Selects(rel)
	if counted {
		c.tally(e)
	}
	switch {
	case !c.data:
	case plan.IsData(name):
		if c.forecaster != nil {
			c.forecaster.Add(e)
		}
		if counted && mayBeLzop(name) {
			c.lzops = append(c.lzops, *e)
		} else if counted {
			c.examine(ctx, e)
		}
	case e.Type == store.Regular && plan.Owner(name) != name:
		if strings.HasSuffix(name, codec.IndexSuffix) {
			c.indexes[e.Path] = *e
		}
		if counted && c.forecaster != nil {
			c.noteSidecar(e)
		}
	}
	if len(c.lzops)+len(c.indexes) >= c.chunk {
		c.partial = true
		c.examineLzops(ctx)
	}
}

func (c *census) tally(e *store.Entry) {
	t := c.totalsOf(e)
	if c.rules.Small(e.Size) {
		t.SmallFiles = 1
	}
	c.totals.add(t)
	c.sizes[bandOf(sizeBands[:], e.Size)].add(t)
	c.ages[bandOf(ageBands[:], int64(c.now.Sub(e.ModTime)))].add(t)
	if e.Owner != "" {
		c.owner(e.Owner).add(t)
	}
}

func (r *root) totalsOf(e *store.Entry) Totals {
	return Totals{Files: 1, Bytes: e.Size, Blocks: ceilDiv(e.Size, r.blockSizeOf(e))}
}

func (r *root) blockSizeOf(e *store.Entry) int64 { return cmp.Or(max(e.BlockSize, 0), r.blockSize) }

func (c *census) examineLzops(ctx context.Context) {
	for i := range c.lzops {
		c.examine(ctx, &c.lzops[i])
	}
	c.lzops, c.indexes = nil, map[string]store.Entry{}
}

// examine looks at a data file as readers would.
func (c *census) examine(ctx context.Context, e *store.Entry) {
	block, splittable := c.blockSizeOf(e), true
	if e.Size > block || !c.rules.Small(e.Size) || mayBeLzop(e.Path) {
		splittable = c.findTrouble(ctx, e, block)
	}
	if splittable || e.Size <= block {
		// FileInputFormat lets the last split run a tenth over.
		c.mapTasks += max(ceilDiv(e.Size-block/10, block), 1)
		c.tasks.pooled += e.Size
	} else {
		c.mapTasks++
		c.tasks.whole++
	}
}

func mayBeLzop(name string) bool {
	suffix := codec.Lzop.Suffix()
	return strings.EqualFold(name[max(len(name)-len(suffix), 0):], suffix)
}

// file enters what was found in the ledger.
func (c *census) file(ctx context.Context) {
	c.findUnfinished(ctx)
	actions := c.conclude()
	c.record(func(l *ledger) {
		l.add(&c.breakdowns)
		for _, k := range c.cases {
			if c.table == nil || k.kind == Unfinished || k.kind == BadIndex {
				l.addCase(k.kind, k.Case)
			}
		}
		l.addAdvice(&c.advice, actions)
	})
	c.markers, c.cases = plan.Markers{}, nil
}
