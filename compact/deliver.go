package compact

import (
	"context"
	"errors"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// deliver verifies the last output of a unit, and puts the outputs in place of the inputs.
func (d *directory) deliver(ctx context.Context, u *unit) error {
	if len(u.files) == 1 && len(u.outputs) == 1 && !u.files[0].Kind.Recode {
		if u.files[0].Err = plan.ErrAlone; !d.rules.Small(u.files[0].Size) {
			u.files[0].Err = plan.ErrLarge
		}
		return d.discard(ctx, u)
	}
	if err := d.verify(ctx, u.outputs[len(u.outputs)-1]); err != nil {
		return errors.Join(err, d.discard(ctx, u))
	}
	if d.stager != nil {
		d.stager.keep(u)
		return nil
	}
	return d.commitUnit(ctx, u)
}

// commitUnit puts verified outputs in place of their inputs. After a conflict, it leaves undecided
// the inputs that were not its cause.
func (d *directory) commitUnit(ctx context.Context, u *unit) error {
	var window time.Duration
	if d.copy == nil {
		var err error
		var conflict *commit.ConflictError
		d.changed = true // even a change that fails may have been seen
		if window, err = d.session.Commit(ctx, u.change()); errors.As(err, &conflict) {
			for i, f := range u.files {
				f.Err = conflict.Causes[i]
			}
			return errors.Join(d.discard(ctx, u), d.refresh(ctx, undecided(u.files)))
		} else if err != nil {
			return err
		}
	}
	var names []string
	var bytes int64
	for _, o := range u.outputs {
		names, bytes = append(names, o.name), bytes+o.main().Size
		d.note(o.merged.Notes...)
	}
	d.merges++
	d.merged(d.Dir, u.files, names, bytes)
	d.count(func(t *tally) { t.window = max(t.window, window) })
	leaveAll(u.files, errMerged)
	return nil
}

func (u *unit) change() commit.Change {
	c := commit.Change{Inputs: make([]commit.Input, len(u.files))}
	for i, f := range u.files {
		c.Inputs[i] = commit.Input{File: f.Entry, Hash: u.hashes[i], Sidecars: f.Sidecars}
	}
	for _, o := range u.outputs {
		c.Outputs = append(c.Outputs, o.staged...)
	}
	return c
}

// refresh takes note that a rollback has given files a new change time, if that is all that is new.
func (d *directory) refresh(ctx context.Context, files []*plan.File) error {
	for _, f := range files {
		now, err := d.Dir.Store.Stat(ctx, f.Path)
		if f.Err = err; err == nil {
			if f.ID.Changed = now.ID.Changed; !now.Same(*f.Entry) || now.Links != f.Links {
				f.Err = store.ErrChanged
			}
		}
		d.opts.Progress.Found(1, unread(f))
	}
	return ctx.Err()
}
