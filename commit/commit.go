package commit

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/bale/bale/store"
)

// A Change replaces inputs with outputs that hold the same records.
type Change struct {
	Inputs []Input
	// Outputs are published in order, so a sidecar comes before its file.
	Outputs []Output
	// Guard stands in for Outputs when the records have gone outside the directory. It fails
	// unless they are still there, and is called before and after the inputs are retired.
	Guard func(context.Context) error
}

// An Input is a file of the session's directory, as it was when it was read.
type Input struct {
	File     *store.Entry // inspected
	Hash     Hash
	Sidecars []store.Entry
}

// An Output is a staged file that has been verified.
type Output struct {
	Staged string // its name in StageDir
	Name   string // the name it is to have
	Size   int64
	Hash   Hash
	access store.Access
}

// A ConflictError is the failure of a change some of whose inputs were changed, opened or removed by
// someone else. The directory is as it would be had the change not been tried.
type ConflictError struct {
	// Causes has an element for each input.
	Causes store.Errors
}

func (c *ConflictError) Error() string { return c.Causes.First().Error() }

// conflict returns the failure of a batch over the inputs.
func conflict(errs store.Errors) error {
	if err := firstBut(errs, store.ErrChanged, store.ErrBusy, fs.ErrNotExist); err != nil || errs == nil {
		return err
	}
	return &ConflictError{errs}
}

// Commit carries out a change, and returns for how long readers could see its records twice. Once
// it has begun to publish it ignores the end of ctx. After an error other than a *ConflictError the
// session should be closed.
func (s *Session) Commit(ctx context.Context, c Change) (window time.Duration, err error) {
	r, err := s.ownRun(ctx)
	if err != nil {
		return 0, err
	}
	t := &attempt{Session: s, group: &group{run: r, number: int(s.groups.Add(1))}, change: c}
	if err = t.prepare(ctx); err == nil {
		err = t.swap(context.WithoutCancel(ctx))
	}
	if err != nil {
		err = t.salvage(context.WithoutCancel(ctx), err)
	}
	return t.window, err
}

// An attempt is a change on its way through the store.
type attempt struct {
	*Session
	group           *group
	change          Change
	sidecars        []store.Move
	retired         store.Errors // set once Retire has been called
	sidecarsRetired bool
	window          time.Duration
}

// prepare writes the journal, then checks the inputs as late as it can.
func (t *attempt) prepare(ctx context.Context) error {
	g, st := t.group, t.dir.Store
	if err := t.describe(ctx); err != nil {
		return err
	}
	if err := store.WriteFile(ctx, st, g.journalPath(draft), g.encode(), t.private(0o600)); err != nil {
		return err
	}
	if err := st.Publish(ctx, g.journalPath(draft), g.journalPath(pending)); err != nil {
		return err
	}
	g.state = pending
	if t.mayDeleteLate() { // the journal's version will show who removed it
		var err error
		if g.entry, err = st.Stat(ctx, g.journalPath(pending)); err != nil {
			return err
		}
	}
	if err := syncAll(ctx, st, g.path, t.statePath(), g.data); err != nil {
		return err
	}
	return conflict(inBatches(len(g.inputs), t.inputMove, func(first int, moves []store.Move) store.Errors {
		now := make([]*store.Entry, len(moves))
		for i := range now {
			now[i] = &moves[i].File
		}
		errs := st.Inspect(ctx, now, true)
		return store.Each(len(now), 1, func(i int) error {
			switch was := t.change.Inputs[first+i].File; {
			case errs.At(i) != nil:
				return errs[i]
			case now[i].Busy == store.BusyYes:
				return fmt.Errorf("%s: %w", st.URL(was.Path), store.ErrBusy)
			case now[i].Access != was.Access || now[i].Version != was.Version:
				return fmt.Errorf("%s: %w", st.URL(was.Path), store.ErrChanged)
			}
			return nil
		})
	}))
}

func (t *attempt) inputMove(i int) store.Move {
	return store.Move{File: *t.change.Inputs[i].File, Hold: t.group.hold("-", i)}
}

// describe fills in the journal and the moves.
func (t *attempt) describe(ctx context.Context) error {
	g, st := t.group, t.dir.Store
	g.journal = &journal{outputs: slices.Clone(t.change.Outputs), inputs: make([]original, len(t.change.Inputs))}
	if t.opts.Keep > 0 {
		g.expires = time.Now().Add(t.opts.Keep)
	}
	for i, o := range g.outputs {
		e, err := inspected(ctx, st, path.Join(g.path, o.Staged))
		if err != nil {
			return err
		}
		g.outputs[i].access = rules(e)
	}
	for i, in := range t.change.Inputs {
		g.inputs[i] = original{name: in.File.Name(), version: in.File.Version, size: in.File.Size, hash: in.Hash}
		for _, e := range in.Sidecars {
			t.sidecars = append(t.sidecars, store.Move{File: e, Hold: g.hold("-sidecar", len(g.sidecars))})
			g.sidecars = append(g.sidecars, original{name: e.Name(), size: e.Size, owner: i})
		}
	}
	return firstBut(store.Each(len(t.sidecars), g.jobs(), func(i int) (err error) {
		e := &t.sidecars[i].File
		if err = st.Inspect(ctx, []*store.Entry{e}, false).First(); err == nil {
			g.sidecars[i].version = e.Version
			g.sidecars[i].hash, err = HashFile(ctx, st, *e)
		}
		return err
	}), store.ErrChanged, fs.ErrNotExist) // such a sidecar stays where it is
}

func inspected(ctx context.Context, s store.Reader, name string) (store.Entry, error) {
	e, err := s.Stat(ctx, name)
	if err != nil {
		return e, err
	}
	err = s.Inspect(ctx, []*store.Entry{&e}, false).First()
	return e, err
}

// rules returns the part of a file's attributes that says who may use it.
func rules(e store.Entry) store.Access {
	return store.Access{Owner: e.Owner, Group: e.Group, Mode: e.Mode, Extra: e.Extra}
}

// swap publishes the outputs and retires the inputs.
func (t *attempt) swap(ctx context.Context) error {
	g, st := t.group, t.dir.Store
	if err := t.lock.Check(ctx); err != nil {
		return err
	}
	start := time.Now()
	for _, o := range g.outputs {
		if err := g.publish(ctx, o); err != nil {
			return err
		}
	}
	if err := syncAll(ctx, st, g.data, g.path); err != nil {
		return err
	}
	if err := t.checkOutputs(ctx); err != nil {
		return err
	}
	if !t.traits.Retains {
		if err := g.enter(ctx, deleting); err != nil {
			return err
		}
	}
	if err := t.lock.Check(ctx); err != nil {
		return err
	}
	t.retired = inBatches(len(g.inputs), t.inputMove, func(_ int, moves []store.Move) store.Errors { return st.Retire(ctx, moves) })
	t.window = time.Since(start)
	if g.state == deleting { // what was overwritten meanwhile is new data, and stays
		if err := firstBut(t.retired, store.ErrChanged, fs.ErrNotExist); err != nil {
			return err
		}
	} else if err := conflict(t.retired); err != nil {
		return err
	}
	t.retired = make(store.Errors, len(g.inputs))
	if err := t.lock.Check(ctx); err != nil {
		return err
	}
	t.sidecarsRetired = true
	if err := g.retireSidecars(ctx, t.sidecars); err != nil {
		return err
	}
	if err := t.checkOutputs(ctx); err != nil {
		return err
	}
	return g.conclude(ctx)
}

// publish gives an output its name. A rename moves the very file that was verified, but a copy has
// to be matched to the journal.
func (g *group) publish(ctx context.Context, o Output) error {
	from, to := path.Join(g.path, o.Staged), path.Join(g.data, o.Name)
	if copier, ok := g.store.(store.Copier); ok {
		return copier.PublishMatching(ctx, from, to, o.Hash)
	}
	err := g.store.Publish(ctx, from, to)
	if err == nil && !g.traits.Renames {
		_, err = g.findOutput(ctx, o)
	}
	return err
}

// checkOutputs fails unless the records are where they were put.
func (t *attempt) checkOutputs(ctx context.Context) error {
	if t.change.Guard != nil {
		return t.change.Guard(ctx)
	}
	for _, o := range t.group.outputs {
		e, err := t.dir.Store.Stat(ctx, path.Join(t.group.data, o.Name))
		if err != nil {
			return err
		}
		if e.Size != o.Size {
			return t.group.checkOutputs(ctx)
		}
	}
	return nil
}
