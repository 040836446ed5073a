package scan

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A place is a directory, and what its ancestors say about it.
type place struct {
	dir   store.Location
	depth int
	// data is set unless readers skip the directory or one above it.
	data bool
	// table is the protected table that it is inside, if any.
	table *plan.Table
}

// A subtree is what a directory passes up to its parent.
type subtree struct {
	all Totals
	// deep are the files that lie below Options.Depth, and partition those that belong to a table
	// further up.
	deep      Totals
	partition tableTotals
}

func (t *subtree) add(other subtree) {
	t.all.add(other.all)
	t.deep.add(other.deep)
	t.partition.add(other.partition)
}

// visit scans a directory and all below it. The caller holds a worker's token.
func (r *root) visit(ctx context.Context, p place) subtree {
	c := &census{root: r, place: p, indexes: map[string]store.Entry{}}
	if err := c.take(ctx); ctx.Err() != nil || errors.Is(err, fs.ErrNotExist) && p.depth > 0 {
		return subtree{} // gone since its parent was listed
	} else if err != nil {
		r.skip(p.dir.String(), err)
	}
	c.file(ctx)
	table, t := c.table, subtree{c.totals, c.totals, tableTotals{c.totals, c.tasks}}

	var mu sync.Mutex
	var below sync.WaitGroup
	descend := func(child place) {
		sub := r.visit(ctx, child)
		mu.Lock()
		defer mu.Unlock()
		t.add(sub)
	}
	for _, name := range c.subdirectories {
		child := place{p.dir.Join(name), p.depth + 1, p.data && plan.IsData(name), table}
		select {
		case r.workers <- struct{}{}:
			below.Go(func() {
				descend(child)
				<-r.workers
			})
		default:
			descend(child)
		}
	}
	if len(c.subdirectories) > 0 {
		<-r.workers
		below.Wait()
		r.workers <- struct{}{}
	}
	r.record(func(l *ledger) { r.close(l, p, table, &t) })
	return t
}

// close enters a finished directory in the lists, and takes out of t what its parent must not count.
func (r *root) close(l *ledger, p place, table *plan.Table, t *subtree) {
	url := p.dir.String()
	if r.opts.Depth <= 0 || p.depth <= r.opts.Depth {
		l.addGroup(l.directories, url, t.deep)
		l.outline.add(outlined{p.dir, p.depth, t.all})
		t.deep = Totals{}
	}
	isTableRoot := table != nil && (p.table == nil || p.depth == 0)
	if isTableRoot {
		l.addCase(Protected, Case{Path: url, Bytes: t.all.Bytes, Detail: protection(table)})
	}
	if isTableRoot || p.depth == 0 || p.table == nil && p.data && !isPartition(path.Base(p.dir.Path)) {
		l.addGroup(l.tables, url, t.partition.Totals)
		l.combinedTasks += t.partition.combined(r.blockSize)
		t.partition = tableTotals{}
	}
}

func protection(table *plan.Table) string {
	if table.Remedy == "" {
		return table.Kind
	}
	return table.Kind + "; use " + table.Remedy
}

// isPartition recognises key=value, and the bare dates that Flume and Firehose write.
func isPartition(name string) bool {
	return strings.Contains(name, "=") || strings.Trim(name, "0123456789-_") == ""
}

// A tableTotals is the files of a table, and the tasks that would read them.
type tableTotals struct {
	Totals
	tasks
}

func (t *tableTotals) add(other tableTotals) {
	t.Totals.add(other.Totals)
	t.whole += other.whole
	t.pooled += other.pooled
}

// take lists the directory.
func (c *census) take(ctx context.Context) (err error) {
	if c.data && c.table == nil && c.only == nil {
		c.startForecast()
	}
	count := func(page []store.Entry) error {
		before := c.totals
		for i := range page {
			c.note(ctx, &page[i])
		}
		c.opts.Progress.Done(c.totals.Files-before.Files, c.totals.Bytes-before.Bytes)
		return nil
	}
	if c.partial = c.only != nil; c.partial {
		err = count(c.only)
	} else {
		c.totals.Directories = 1
		err = c.place.dir.Store.List(ctx, c.place.dir.Path, count)
	}
	if err == nil && c.data && c.table == nil {
		c.table, err = plan.FindTable(ctx, c.place.dir, c.markers.Entries)
	}
	c.examineLzops(ctx)
	c.endForecast()
	c.incomplete = err != nil
	return err
}

// findUnfinished reports work that a bale process has begun in the directory and not finished.
func (c *census) findUnfinished(ctx context.Context) {
	for _, e := range c.markers.Entries {
		detail := ""
		if commit.IsDraft(e) {
			detail = "new files are being written here, or their writer was killed"
		} else if e.Type == store.Directory && commit.IsState(e) {
			if runs, err := commit.Unfinished(ctx, c.place.dir); len(runs) > 0 || errors.Is(err, fs.ErrPermission) {
				detail = "a run is under way or was interrupted; records may be here twice"
			}
		}
		if detail != "" {
			c.cases = append(c.cases, kindCase{Unfinished, Case{c.place.dir.String(), c.totals.Bytes, detail, []string{"bale", "vacuum", c.place.dir.String()}}})
			return
		}
	}
}
