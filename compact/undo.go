package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Originals is the account of an Undo or a Vacuum: the originals that it restored or deleted.
type Originals struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// Compacted is when the run that Undo found began; it is zero if there is none.
	Compacted time.Time `json:"compacted,omitzero"`
	Account
}

// Undo restores the originals of the latest compaction at or below root. A group of files comes back
// whole, and only if its output is unchanged, its originals are intact and their names are free.
func Undo(ctx context.Context, root store.Location, o Common) (*Originals, error) {
	t, err := newTree(ctx, root, o)
	if err != nil {
		return nil, err
	}
	if err := t.mustExist(ctx); err != nil {
		return nil, err
	}
	// An interrupted run counts as the latest even if finishing it takes it all back.
	var tables []*plan.Table
	latest := t.recoverAll(ctx, func(l *dirlist.Listing) {
		table, err := plan.FindTable(ctx, l.Dir, l.Markers)
		if t.log.failDir(ctx, l.Dir, err); table != nil {
			tables = append(tables, table)
		}
	})
	if table, err := plan.FindTableAbove(ctx, root); err != nil {
		return nil, err
	} else if table != nil {
		tables = append(tables, table)
	}
	runs, err := t.stored(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		latest = max(latest, run.ID)
	}
	slices.Reverse(runs)
	runs = slices.DeleteFunc(runs, func(run commit.Stored) bool { return run.ID.Run() != latest.Run() })
	out := t.eachDirectory(ctx, runs, func(run commit.Stored) (out commit.Outcome, err error) {
		if at := slices.IndexFunc(tables, func(table *plan.Table) bool { return store.Within(table.Root, run.Dir.Path) }); at >= 0 {
			return out, fmt.Errorf("it has become part of %s, which undo would break", tables[at].Kind)
		}
		s, err := commit.Begin(ctx, run.Dir, commit.Options{Attic: t.attic, Progress: t.opts.Progress})
		if errors.Is(err, fs.ErrNotExist) {
			return out, errors.New("it is gone, and undo would bring deleted records back")
		} else if err != nil {
			return out, err
		}
		out, err = s.Undo(ctx, run)
		if err = errors.Join(err, s.Close(ctx)); out.Files > 0 {
			t.changed(ctx, run.Dir)
		}
		return out, err
	})
	out.Compacted = latest.Time()
	return out, ctx.Err()
}

// VacuumOptions configure Vacuum.
type VacuumOptions struct {
	Common
	commit.Sweep
}

// Vacuum finishes interrupted work at or below root, and deletes the originals that are past their
// time. root need no longer exist.
func Vacuum(ctx context.Context, root store.Location, o VacuumOptions) (*Originals, error) {
	t, err := newTree(ctx, root, o.Common)
	if err != nil {
		return nil, err
	}
	missing := t.mustExist(ctx)
	if missing != nil && !errors.Is(missing, fs.ErrNotExist) {
		return nil, missing
	}
	t.recoverAll(ctx, func(*dirlist.Listing) {})
	if missing != nil {
		if runs, err := t.stored(ctx); err != nil || len(runs) == 0 {
			return nil, errors.Join(missing, err)
		}
	}
	return t.vacuumAttics(ctx, o.Sweep, t.opts.Progress), ctx.Err()
}

// recoverAll finishes the interrupted work in the tree, and returns the latest run that had any. It
// shows each directory to visit.
func (t *tree) recoverAll(ctx context.Context, visit func(*dirlist.Listing)) (latest commit.SessionID) {
	t.walk(ctx, t.root, func(l *dirlist.Listing) bool {
		visit(l)
		t.log.failDir(ctx, l.Dir, commit.DiscardDrafts(ctx, l.Dir.Store, l.Markers))
		if !unfinished(l) {
			return true
		}
		runs, err := commit.Unfinished(ctx, l.Dir)
		latest = slices.Max(append(runs, latest))
		var s *commit.Session
		if err == nil {
			s, err = commit.Begin(ctx, l.Dir, commit.Options{Attic: t.attic})
		}
		if err == nil {
			if err = s.Close(ctx); s.Recovered() {
				t.log.recovered()
				t.changed(ctx, l.Dir)
			}
		}
		t.log.failDir(ctx, l.Dir, retryHint(err))
		return true
	})
	return latest
}

func retryHint(err error) error {
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("%w; try again when it has ended", err)
	}
	return err
}

func (t *tree) vacuumAttics(ctx context.Context, sweep commit.Sweep, progress work.Progress) *Originals {
	runs, err := t.stored(ctx)
	t.log.failDir(ctx, t.root, err)
	return t.eachDirectory(ctx, runs, func(run commit.Stored) (commit.Outcome, error) {
		out, err := commit.Vacuum(ctx, run, t.attic, sweep)
		progress.Done(out.Files, out.Bytes)
		if errors.Is(err, store.ErrLocked) && !sweep.All { // its holder vacuums when it is done
			return out, nil
		}
		return out, err
	})
}

// eachDirectory calls do for each run: those of one directory in order, and directories together.
func (t *tree) eachDirectory(ctx context.Context, runs []commit.Stored, do func(commit.Stored) (commit.Outcome, error)) *Originals {
	var dirs [][]commit.Stored
	index := map[string]int{}
	for _, run := range runs {
		if _, ok := index[run.Dir.Path]; !ok {
			index[run.Dir.Path], dirs = len(dirs), append(dirs, nil)
		}
		dirs[index[run.Dir.Path]] = append(dirs[index[run.Dir.Path]], run)
	}
	const together = 8
	total := &Originals{}
	pipeline.For(len(dirs), together, func(i int) {
		for _, run := range dirs[i] {
			if ctx.Err() != nil {
				return
			}
			out, err := do(run)
			t.log.failDir(ctx, run.Dir, retryHint(err))
			t.log.add(out.Skipped...)
			t.log.mu.Lock()
			total.Files, total.Bytes = total.Files+out.Files, total.Bytes+out.Bytes
			t.log.mu.Unlock()
		}
	})
	total.Account = t.log.account()
	return total
}
