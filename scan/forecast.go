package scan

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A forecast is the state from which a directory's advice is made, while it is listed.
type forecast struct {
	forecaster *plan.Forecaster // nil where nothing would be compacted
	// dryRun holds the names that a dry run has merged; nil if there was none.
	dryRun map[string]bool
	// A sidecar goes with its file, which may be listed before or after it. Both are known by the hash
	// of the file's name.
	mergedNames []uint64
	sidecars    []sidecar
	unpaired    bool // every sidecar is taken to go, which keeps the forecast a bound
}

type sidecar struct {
	owner         uint64
	bytes, blocks int64
}

var nameSeed = maphash.MakeSeed()

func (c *census) startForecast() {
	c.forecaster = c.rules.Forecaster(c.judge)
	if c.probed != nil {
		c.dryRun, c.advice.outputs = c.probed.verdicts(c.place.dir)
	}
}

// judge adds what compaction would do with a file.
func (c *census) judge(e *store.Entry, left error) {
	a, merged := &c.advice, left == nil
	if c.dryRun != nil {
		merged = c.dryRun[e.Name()]
	}
	switch {
	case merged:
		a.inputs++
		a.merged.add(c.totalsOf(e))
		if c.now.Sub(e.ModTime) < compact.DefaultMinAge {
			a.young++
		}
		c.mergedNames = append(c.mergedNames, maphash.String(nameSeed, e.Name()))
		c.limitSidecars()
	case e.Type == store.Regular && c.rules.Small(e.Size) && c.opts.Filter.Selects(store.Rel(c.rules.Root, e.Path)):
		reason := ""
		if c.dryRun != nil {
			reason = c.probed.reasons[c.place.dir.Store.URL(e.Path)]
		}
		if reason == "" && left != nil {
			reason = left.Error()
		}
		if strings.Contains(reason, "bale pack") {
			a.packed.add(c.totalsOf(e))
		}
		if reason != "" {
			a.leave(reason)
		}
	}
}

func (c *census) noteSidecar(e *store.Entry) {
	t := c.totalsOf(e)
	c.sidecars = append(c.sidecars, sidecar{maphash.String(nameSeed, plan.Owner(e.Name())), t.Bytes, t.Blocks})
	c.limitSidecars()
}

// limitSidecars gives up pairing in a directory too large for that.
func (c *census) limitSidecars() {
	const hashesPerEntry = 32
	if len(c.mergedNames)+len(c.sidecars) >= hashesPerEntry*c.chunk {
		c.unpaired = true
		c.countSidecars()
	}
}

func (c *census) countSidecars() {
	if len(c.sidecars) > 0 {
		slices.Sort(c.mergedNames)
	}
	for _, s := range c.sidecars {
		if _, found := slices.BinarySearch(c.mergedNames, s.owner); found || c.unpaired {
			c.advice.merged.add(Totals{Files: 1, Bytes: s.bytes, Blocks: s.blocks})
		}
	}
	c.mergedNames, c.sidecars = c.mergedNames[:0], c.sidecars[:0]
}

func (c *census) endForecast() {
	if c.forecaster == nil {
		return
	}
	if bound := c.forecaster.End(); c.dryRun == nil {
		c.advice.outputs = c.advice.inputs - bound.Removed
	}
	c.countSidecars()
	c.forecast = forecast{}
}

// probed is what a dry run of compaction has found out.
type probed struct {
	merges  map[string][]compact.Merge // by the URL of their directory
	reasons map[string]string          // by the URL of a file that would be left
}

func (r *root) probe(ctx context.Context) (*probed, error) {
	result, err := compact.Run(ctx, r.dir, compact.Options{
		Limits: r.opts.Limits, DryRun: true, MinAge: compact.None, AssumeClosed: true,
		TargetSize: r.opts.TargetSize, Buckets: r.opts.Buckets, Filter: r.opts.Filter,
	})
	if err != nil {
		return nil, err
	}
	p, listed := &probed{map[string][]compact.Merge{}, map[string]string{}}, int64(0)
	for _, m := range result.Merges {
		p.merges[m.Dir], listed = append(p.merges[m.Dir], m), listed+int64(len(m.Inputs))
	}
	for _, s := range result.Skipped {
		p.reasons[s.Path] = s.Reason
	}
	r.record(func(l *ledger) { l.inexact = l.inexact || listed != result.FilesMerged })
	return p, nil
}

// verdicts returns the names that the dry run merged in a directory, and how many files they became.
// The map is nil if the run had no memory left to name them all.
func (p *probed) verdicts(dir store.Location) (merged map[string]bool, outputs int64) {
	merged = map[string]bool{}
	for _, m := range p.merges[dir.String()] {
		if len(m.Inputs) == 0 {
			return nil, 0
		}
		for _, name := range m.Inputs {
			merged[name] = true
		}
		for _, name := range m.Outputs {
			if outputs++; codec.BySuffix(name) == codec.Lzop {
				outputs++ // its index
			}
		}
	}
	return merged, outputs
}
