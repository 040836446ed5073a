package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// An obstacle is a reason why a group is not undone or vacuumed.
type obstacle struct{ path, reason string }

func (o obstacle) Error() string { return o.path + ": " + o.reason }

// An Outcome counts the originals that were restored or deleted, and lists the groups left.
type Outcome struct {
	Files, Bytes int64
	Skipped      []work.Skip
}

func (o *Outcome) count(g *group) {
	for _, in := range g.inputs {
		o.Files++
		o.Bytes += in.size
	}
}

// skip records err if it is an obstacle, and otherwise returns it.
func (o *Outcome) skip(err error) error {
	var ob obstacle
	if !errors.As(err, &ob) {
		return err
	}
	o.Skipped = append(o.Skipped, work.Skip{Path: ob.path, Reason: ob.reason, Failed: true})
	return nil
}

// Undo gives back the originals of a stored run of the session's directory, a whole group or none
// of it.
func (s *Session) Undo(ctx context.Context, stored Stored) (out Outcome, err error) {
	old := stored.open(s.traits)
	groups, _, err := old.list(ctx)
	if err != nil {
		return out, ignore(err, fs.ErrNotExist)
	}
	r, moved := old, false
	for _, g := range slices.Backward(groups) { // a later group may have merged an earlier one's output
		if g.run = r; err == nil {
			err = g.reload(ctx)
		}
		if err == nil {
			err = g.checkUndo(ctx, work.OrSilent(s.opts.Progress))
		}
		if err == nil && !moved {
			ctx, r, moved = context.WithoutCancel(ctx), s.newRun(stored.ID), true
			g.run = r
			err = s.reopen(ctx, stored, r)
		}
		if err == nil {
			err = s.undoGroup(ctx, g, &out)
		}
		g.journal, err = nil, out.skip(err)
	}
	if moved {
		err = errors.Join(err, s.finish(ctx, r))
	}
	return out, err
}

// reopen returns a run to its directory, where whoever comes next will find it if this session is
// interrupted.
func (s *Session) reopen(ctx context.Context, stored Stored, r *run) error {
	old := stored.open(s.traits)
	if err := s.makeState(ctx); err != nil {
		return err
	}
	if err := r.store.Sync(ctx, r.data); err != nil {
		return err
	}
	if err := r.store.MoveDir(ctx, old.path, r.path); err != nil {
		return err
	}
	defer stored.tidy(ctx)
	// Another session may have tidied the shelf away already.
	return errors.Join(r.store.Sync(ctx, s.statePath()), ignore(r.store.Sync(ctx, path.Dir(old.path)), fs.ErrNotExist))
}

// reload reads the journal of a group whose run may have moved since it was listed.
func (g *group) reload(ctx context.Context) (err error) {
	if g.entry, err = g.store.Stat(ctx, g.journalPath(g.state)); err != nil {
		return err
	}
	return g.load(ctx)
}

func (s *Session) undoGroup(ctx context.Context, g *group, out *Outcome) error {
	if err := s.lock.Check(ctx); err != nil {
		return err
	}
	if err := g.enter(ctx, undoing); err != nil {
		return err
	}
	if err := g.rollBack(ctx, func(int) bool { return false }); err != nil {
		return err
	}
	out.count(g)
	return nil
}

// checkUndo returns an obstacle unless the outputs are unchanged, every original is intact and
// every name is free.
func (g *group) checkUndo(ctx context.Context, progress work.Progress) error {
	if g.state != kept && g.state != undoing {
		return obstacle{g.store.URL(g.data), "the originals of the latest compaction have been deleted, by --keep 0 or by vacuum"}
	}
	var total Outcome
	total.count(g)
	progress.Found(total.Files, total.Bytes)
	for _, o := range g.outputs {
		if err := g.checkUnchanged(ctx, o); err != nil {
			return err
		}
	}
	return g.eachHeld(ctx, func(i int, held *store.Entry, err error) error {
		defer progress.Done(1, g.inputs[i].size)
		url := g.store.URL(path.Join(g.data, g.inputs[i].name))
		if err := g.checkFree(ctx, g.inputs[i].name); errors.Is(err, fs.ErrExist) {
			return obstacle{url, "a new file has this name, so its group is not undone; rename that file and try again"}
		} else if err != nil {
			return err
		}
		if err == nil {
			err = g.checkOriginal(ctx, held, g.inputs[i])
		}
		if err != nil && ignore(err, fs.ErrNotExist, store.ErrChanged, store.ErrBusy) == nil {
			return obstacle{url, "its original is missing or damaged in the attic, so its group is not undone"}
		}
		return err
	}).First()
}

func (g *group) checkUnchanged(ctx context.Context, o Output) error {
	e, err := g.findOutput(ctx, o)
	if err == nil {
		err = g.store.Inspect(ctx, []*store.Entry{&e}, true).First()
	}
	url := g.store.URL(path.Join(g.data, o.Name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return obstacle{url, "it is gone, and undo would bring deleted records back"}
	case errors.Is(err, errRewritten) || errors.Is(err, store.ErrChanged) || err == nil && e.Size != o.Size:
		return obstacle{url, fmt.Sprintf("it has changed since it was written, and undo would lose the change; the originals are in %s", g.store.URL(g.path))}
	case err != nil:
		return err
	case e.Busy == store.BusyYes:
		return obstacle{url, "it is open for writing"}
	case rules(e) != o.access:
		return obstacle{url, "its owner, mode or ACL has changed, and undo would bring the old ones back; change them back first"}
	}
	return nil
}

// nothingRestored reports whether an interrupted undo has certainly not begun to move files.
func (g *group) nothingRestored(ctx context.Context) bool {
	_, errs := g.store.Held(ctx, g.sidecarMoves())
	return errs == nil && g.notHeld(ctx) == nil
}
