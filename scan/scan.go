// Package scan finds where the small files are, what they cost and what to run. It changes nothing.
//
// A scan lists each directory once and keeps only totals and short lists, so its memory does not
// grow with the number of files. Its advice comes from package plan, as compaction's decisions do.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// DefaultTop is the length of a report's lists.
const DefaultTop = 20

// Options configure Run. The zero value is usable.
type Options struct {
	work.Limits
	Progress work.Progress
	Filter   store.Filter
	// Depth, if positive, counts the directories more than so far below a path with their ancestor.
	Depth int
	// Top is the length of each list; DefaultTop if zero.
	Top int
	// Deep reads the start of each small file, which makes the forecast exact, and checks indexes.
	Deep bool
	// TargetSize and Buckets are as for compaction. A file under half of TargetSize is small.
	TargetSize int64
	Buckets    plan.Buckets
}

// Run scans files and directories. A path inside another is counted once. A directory that cannot
// be listed is in the report's Skipped; the error is for what stops the whole scan.
func Run(ctx context.Context, paths []store.Location, o Options) (*Report, error) {
	if err := o.Filter.Validate(); err != nil {
		return nil, err
	}
	o.Limits, o.Progress, o.Top = o.OrDefault(), work.OrSilent(o.Progress), cmp.Or(max(o.Top, 0), DefaultTop)
	s := &scanner{opts: o, now: time.Now(), ledger: newLedger(o.Top)}
	roots, err := s.findRoots(ctx, paths)
	if err != nil {
		return nil, err
	}
	if s.atOnce = min(len(roots), o.Jobs); o.Deep { // a dry run uses every core, and all the memory
		s.atOnce = 1
	}
	if err := store.Each(len(roots), s.atOnce, func(i int) error { return roots[i].scan(ctx) }).First(); err != nil {
		return nil, err
	}
	return s.report(roots), nil
}

// A scanner is one call of Run.
type scanner struct {
	opts   Options
	now    time.Time
	atOnce int      // roots
	above  sync.Map // a root's parent to the func() that finds the table above it

	mu     sync.Mutex
	ledger *ledger
}

// findRoots drops the paths that others hold, and gathers the files that share a directory.
func (s *scanner) findRoots(ctx context.Context, paths []store.Location) ([]*root, error) {
	named := map[store.Location]bool{}
	for _, at := range paths {
		named[at] = true
	}
	var outermost []store.Location
	seen := map[store.Location]bool{}
	for _, at := range paths {
		for dir := at; !seen[at] && dir.Path != "/"; {
			dir = dir.Dir()
			seen[at] = named[dir]
		}
		if !seen[at] {
			seen[at], outermost = true, append(outermost, at)
		}
	}
	entries := make([]store.Entry, len(outermost))
	if err := store.Each(len(entries), 16, func(i int) (err error) {
		entries[i], err = outermost[i].Store.Stat(ctx, outermost[i].Path)
		return err
	}).First(); err != nil {
		return nil, err
	}

	var roots []*root
	loose := map[store.Location]*root{}
	for i, at := range outermost {
		if entries[i].Type == store.Directory {
			roots = append(roots, &root{scanner: s, dir: at})
			continue
		}
		if loose[at.Dir()] == nil {
			loose[at.Dir()] = &root{scanner: s, dir: at.Dir()}
			roots = append(roots, loose[at.Dir()])
		}
		loose[at.Dir()].only = append(loose[at.Dir()].only, entries[i])
	}
	return roots, nil
}

// A root is a directory that is scanned with all below it, or only some files in it.
type root struct {
	*scanner
	dir  store.Location
	only []store.Entry

	rules     plan.Rules
	blockSize int64
	chunk     int           // the most files of one directory to hold at once
	workers   chan struct{} // a token for each directory being read
	probed    *probed       // nil unless the scan is deep
}

func (r *root) scan(ctx context.Context) error {
	traits, err := r.dir.Store.Traits(ctx, r.dir.Path)
	if err != nil {
		return err
	}
	const entryCost = 1 << 10
	workers := max(r.opts.Jobs, traits.Parallel)
	r.workers, r.chunk = make(chan struct{}, workers), int(max(r.opts.Memory/int64(workers*r.atOnce)/entryCost, 1024))
	r.blockSize = cmp.Or(traits.BlockSize, plan.DefaultTargetSize)
	r.rules = plan.Rules{TargetSize: cmp.Or(max(r.opts.TargetSize, 0), r.blockSize), InPlace: true, Buckets: r.opts.Buckets, Filter: r.opts.Filter, Root: r.dir.Path}

	top := place{dir: r.dir, data: true, table: r.tableAbove(ctx)}
	if r.opts.Deep && top.table == nil && r.only == nil {
		if r.probed, err = r.probe(ctx); err != nil {
			return fmt.Errorf("probing %s: %w", r.dir, err)
		}
	}
	r.workers <- struct{}{}
	r.visit(ctx, top)
	r.probed = nil
	return ctx.Err()
}

// tableAbove asks once for all the siblings that a glob has matched.
func (r *root) tableAbove(ctx context.Context) *plan.Table {
	find, _ := r.above.LoadOrStore(r.dir.Dir(), sync.OnceValue(func() *plan.Table {
		table, err := plan.FindTableAbove(ctx, r.dir)
		if err != nil {
			r.skip(r.dir.String(), err)
		}
		return table
	}))
	return find.(func() *plan.Table)()
}

func (s *scanner) skip(url string, err error) {
	s.record(func(l *ledger) { l.skip(work.Failure(url, err)) })
}

func (s *scanner) record(update func(*ledger)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update(s.ledger)
}

func (s *scanner) report(roots []*root) *Report {
	report := s.ledger.report()
	report.Time, report.Paths = s.now, []string{}
	report.Forecast.Exact = s.opts.Deep && !s.ledger.inexact
	var thresholds []int64
	for _, r := range roots {
		thresholds = append(thresholds, r.rules.TargetSize/2)
		if r.only == nil {
			report.Paths = append(report.Paths, r.dir.String())
		}
		for _, e := range r.only {
			report.Paths = append(report.Paths, r.dir.Store.URL(e.Path))
		}
	}
	if len(slices.Compact(thresholds)) == 1 {
		report.SmallBelow = thresholds[0]
	}
	if len(roots) == 1 && report.Forecast.FilesRemoved > 0 {
		report.Forecast.Command = roots[0].compactCommand(roots[0].dir)
	}
	return report
}
