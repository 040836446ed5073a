package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A unit is outputs and the inputs that they replace, which are committed together. It has one
// output unless an input was cut.
type unit struct {
	files   plan.Group
	hashes  []commit.Hash
	outputs []*output
}

// An output is a merged file on its way to the store.
type output struct {
	name    string
	at      store.Location
	attrs   store.Attrs
	file    *commit.File
	merger  format.Merger
	merged  format.Merged
	failure error // of the store
	staged  []commit.Output
}

// main returns the file of a verified output, as opposed to its sidecars.
func (o *output) main() commit.Output { return o.staged[len(o.staged)-1] }

// Write tells the store's failures from the format's.
func (o *output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	o.failure = cmp.Or(o.failure, err)
	return n, err
}

func (o *output) blame(err error) error {
	if err == nil || o.failure != nil {
		return o.failure
	}
	return formatError{err}
}

// A groupWriter merges the inputs of a group, and delivers each unit while it writes the next.
type groupWriter struct {
	*directory
	group      plan.Group
	unit       *unit
	current    *output
	delivering chan error
}

// writeGroup sets the Err of each file that it merges or has to leave. It leaves undecided those
// whose unit was rolled back on account of another file.
func (d *directory) writeGroup(ctx context.Context, g plan.Group) error {
	w := &groupWriter{directory: d, group: g, unit: &unit{}}
	err := d.loadInOrder(ctx, g, func(f *plan.File, l loaded) error {
		defer d.opts.Progress.Done(1, unread(f))
		if l.err != nil {
			f.Err = l.err
			return nil
		}
		return w.add(ctx, f, l)
	})
	if err == nil && w.current != nil {
		err = w.endUnit(ctx)
	}
	if err != nil {
		err = errors.Join(err, w.discard(ctx, w.unit))
	}
	return errors.Join(err, w.wait())
}

func (w *groupWriter) add(ctx context.Context, f *plan.File, l loaded) error {
	if w.current != nil {
		fits, err := w.current.merger.Fits(l.part)
		if err = w.current.blame(err); err == nil && !fits {
			err = w.endUnit(ctx)
		}
		if err != nil {
			return err
		}
	}
	w.unit.files, w.unit.hashes = append(w.unit.files, f), append(w.unit.hashes, l.hash)
	for {
		if w.current == nil {
			if err := w.startOutput(ctx, f); err != nil {
				return err
			}
		}
		o := w.current
		if f.ModTime.After(o.attrs.ModTime) {
			o.attrs.ModTime = f.ModTime
		}
		err := o.merger.Add(l.part)
		if !errors.Is(err, format.ErrFull) {
			if err != nil {
				err = fmt.Errorf("%s: %w", f.Name(), err)
			}
			return o.blame(err)
		}
		if err := w.endOutput(); err != nil {
			return err
		}
		if err := w.verify(ctx, o); err != nil {
			return err
		}
	}
}

func (w *groupWriter) startOutput(ctx context.Context, first *plan.File) (err error) {
	o := &output{name: w.namer.Name(w.group.Namesake(first), w.rules.Buckets), attrs: first.Attrs}
	if o.at, o.file, err = w.create(ctx, o.name, &o.attrs); err != nil {
		return err
	}
	w.current, w.unit.outputs = o, append(w.unit.outputs, o)
	o.merger, err = first.Format.NewMerger(o, *w.group[0].Kind, w.formatOptions())
	return o.blame(err)
}

// create starts the file that is to be called name, and sets attrs to those that it gets.
func (d *directory) create(ctx context.Context, name string, attrs *store.Attrs) (at store.Location, f *commit.File, err error) {
	if d.copy != nil {
		*attrs = d.copy.translate(*attrs)
	}
	inDraft := ""
	switch {
	case d.stager != nil:
		at = d.stager.dir.Join(commit.StageName())
	case d.copy != nil:
		inDraft = d.copy.name(d.Dir.Join(name).Path)
		at = d.copy.draft.Location(inDraft)
	default:
		if at, err = d.session.StageDir(ctx); err != nil {
			return at, nil, err
		}
		at = at.Join(commit.StageName())
	}
	err = withOwner(attrs, d.copy != nil || d.opts.AllowOwnerChange, func() error {
		if inDraft != "" {
			f, err = d.copy.draft.Create(ctx, inDraft, *attrs)
		} else {
			f, err = commit.Create(ctx, at, *attrs)
		}
		return err
	})
	return at, f, err
}

// withOwner calls create, and if it may, again without the owner and then without the group. The
// group's rights go with the group, so that they do not pass to another.
func withOwner(attrs *store.Attrs, mayChange bool, create func() error) error {
	err := create()
	if errors.Is(err, store.ErrOwner) && mayChange {
		attrs.Owner, attrs.Mode = "", attrs.Mode.Perm()
		if err = create(); errors.Is(err, store.ErrOwner) {
			attrs.Group, attrs.Mode = "", attrs.Mode&^0o070|attrs.Mode&0o007<<3
			err = create()
		}
	}
	return err
}

func (w *groupWriter) endOutput() (err error) {
	o := w.current
	w.current = nil
	o.merged, err = o.merger.Close()
	o.merger = nil
	return o.blame(err)
}

func (w *groupWriter) endUnit(ctx context.Context) error {
	if err := cmp.Or(w.endOutput(), w.wait()); err != nil {
		return err
	}
	u, done := w.unit, make(chan error, 1)
	w.unit, w.delivering = &unit{}, done
	go func() { done <- w.deliver(ctx, u) }()
	return nil
}

func (w *groupWriter) wait() error {
	if w.delivering == nil {
		return nil
	}
	defer func() { w.delivering = nil }()
	return <-w.delivering
}

// verify makes an output durable, reads it back, and writes its sidecars.
func (d *directory) verify(ctx context.Context, o *output) error {
	o.file.SetModTime(o.attrs.ModTime)
	if err := o.file.Close(); err != nil {
		return err
	}
	if o.merged.Check != nil {
		stored, err := o.at.Store.Open(ctx, o.file.Entry())
		if err != nil {
			return err
		}
		defer stored.Close()
		if err := o.merged.Check(storefile.Content(context.WithoutCancel(ctx), o.file.Entry(), stored)); err != nil {
			return formatError{fmt.Errorf("the output failed verification: %w", err)}
		}
	}
	for _, suffix := range slices.Sorted(maps.Keys(o.merged.Sidecars)) {
		attrs := o.attrs
		at, f, err := d.create(ctx, o.name+suffix, &attrs)
		if err != nil {
			return err
		}
		if _, err = f.Write(o.merged.Sidecars[suffix]); err == nil {
			err = f.Close()
		}
		if err != nil {
			f.Abort()
			return err
		}
		o.staged = append(o.staged, staged(at, o.name+suffix, f))
	}
	o.staged = append(o.staged, staged(o.at, o.name, o.file))
	return nil
}

func staged(at store.Location, name string, f *commit.File) commit.Output {
	return commit.Output{Staged: store.Entry{Path: at.Path}.Name(), Name: name, Size: f.Size(), Hash: f.Hash()}
}

// discard removes the outputs of a unit that is not delivered.
func (d *directory) discard(ctx context.Context, u *unit) (err error) {
	ctx = context.WithoutCancel(ctx)
	for _, o := range u.outputs {
		if o.file != nil { // or a task wrote it
			o.file.Abort()
		}
		err = cmp.Or(err, o.at.Store.Remove(ctx, o.at.Path))
		for _, s := range o.staged {
			err = cmp.Or(err, o.at.Store.Remove(ctx, o.at.Dir().Join(s.Staged).Path))
		}
	}
	return err
}
