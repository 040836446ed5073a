package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bale/bale/store"
)

const withdrawTries = 10

// rollBack restores the held inputs, then withdraws the outputs, so that readers see no gap, and
// forgets the group. Each step may be repeated. Inputs for which untouched is true are not restored.
func (g *group) rollBack(ctx context.Context, untouched func(input int) bool) error {
	if g.state == pending { // so that nobody rolls forward what a stalled holder is rolling back
		if err := g.enter(ctx, reverting); err != nil {
			return err
		}
	}
	published, err := g.everPublished(ctx)
	if err == nil && published {
		err = g.restore(ctx, untouched)
	}
	if err != nil {
		return err
	}
	var leftovers []store.Move
	for i := range slices.Backward(g.outputs) {
		withdrawn, err := g.withdraw(ctx, i)
		for try := 0; try < withdrawTries && (errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrBusy)); try++ {
			time.Sleep(time.Millisecond << try) // a writer got in; look again, wherever the file now is
			withdrawn, err = g.withdraw(ctx, i)
		}
		if err != nil {
			return err
		}
		leftovers = append(leftovers, withdrawn)
	}
	if g.traits.Renames {
		leftovers = append(leftovers, g.sidecarMoves()...)
	}
	if err := g.syncMoves(ctx); err != nil {
		return err
	}
	if err := g.store.Purge(ctx, leftovers).First(); err != nil {
		return err
	}
	if err := g.store.Sync(ctx, path.Join(g.path, heldDir)); err != nil {
		return err
	}
	if err := g.forget(ctx); err != nil {
		return err
	}
	return g.store.Sync(ctx, g.path)
}

// everPublished reports whether inputs may have been retired. Without rename, an old version does
// not show who deleted it, and restoring another run's inputs would double them.
func (g *group) everPublished(ctx context.Context) (bool, error) {
	if g.traits.Renames || len(g.outputs) == 0 {
		return true, nil
	}
	for _, o := range g.outputs {
		if _, err := g.store.Stat(ctx, path.Join(g.data, o.Name)); !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	return false, nil
}

func (g *group) restore(ctx context.Context, untouched func(input int) bool) error {
	if !g.traits.Retains {
		return nil
	}
	errs := g.notHeld(ctx)
	if err := firstBut(errs, fs.ErrNotExist); err != nil {
		return err
	}
	isHeld := func(i int) bool { return errs.At(i) == nil && !untouched(i) }
	if err := g.restoreSidecars(ctx, isHeld); err != nil {
		return err
	}
	held := indexes(len(g.inputs), isHeld)
	move := func(n int) store.Move { return g.inputMove(held[n]) }
	for n, err := range inBatches(len(held), move, func(_ int, moves []store.Move) store.Errors { return g.store.Restore(ctx, moves) }) {
		if errors.Is(err, fs.ErrExist) && g.traits.Renames { // elsewhere the writer has overwritten it
			err = g.store.Publish(ctx, move(n).Hold, besides(move(n).File.Path, "restored"+NewID()))
		} else if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return g.syncMoves(ctx)
}

// restoreSidecars restores those whose file is about to get its own name back: beside another file
// of that name, a sidecar would be wrong.
func (g *group) restoreSidecars(ctx context.Context, isHeld func(input int) bool) error {
	moves := g.sidecarMoves()
	if len(moves) == 0 {
		return nil
	}
	_, notHeld := g.store.Held(ctx, moves)
	errs := store.Each(len(moves), g.jobs(), func(i int) error {
		owner := g.sidecars[i].owner
		if err := notHeld.At(i); err != nil {
			return err
		} else if !isHeld(owner) {
			return fs.ErrExist
		}
		return g.checkFree(ctx, g.inputs[owner].name)
	})
	if err := firstBut(errs, fs.ErrExist, fs.ErrNotExist); err != nil {
		return err
	}
	if err := firstBut(g.store.Restore(ctx, succeeded(moves, errs)), fs.ErrExist); err != nil {
		return err
	}
	return g.syncMoves(ctx)
}

// checkFree fails with fs.ErrExist if a file has this name.
func (g *group) checkFree(ctx context.Context, name string) error {
	name = path.Join(g.data, name)
	if _, err := g.store.Stat(ctx, name); err != nil {
		return ignore(err, fs.ErrNotExist)
	}
	return fmt.Errorf("%s: %w", g.store.URL(name), fs.ErrExist)
}

// besides returns a name like the given one, with the same suffixes.
func besides(name, mark string) string {
	dir, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	return dir + stem + "-" + mark + base[len(stem):]
}

// withdraw takes output i out of the directory, if it is there, and returns the move to purge.
func (g *group) withdraw(ctx context.Context, i int) (store.Move, error) {
	o := g.outputs[i]
	m := store.Move{File: store.Entry{Path: path.Join(g.data, o.Name)}, Hold: g.hold("-output", i)}
	if held, errs := g.store.Held(ctx, []store.Move{m}); errs == nil {
		return m, g.saveTail(ctx, held[0], o)
	} else if err := firstBut(errs, fs.ErrNotExist); err != nil {
		return m, err
	}
	e, err := g.findOutput(ctx, o)
	switch {
	case errors.Is(err, errRewritten):
		return m, g.withdrawGarbled(ctx, o)
	case err != nil:
		return m, ignore(err, fs.ErrNotExist)
	case e.Size > o.Size && !g.traits.Renames:
		return m, g.rewritten(o)
	}
	m.File = e
	err = g.store.Retire(ctx, []store.Move{m}).First()
	if err == nil && e.Size > o.Size {
		return g.withdraw(ctx, i) // now that it is held, to save what was appended
	}
	return m, ignore(err, fs.ErrNotExist)
}

// withdrawGarbled deals with a file that has the name of o but not its content. If Publish did not
// finish, that is someone else's file, which stays, or a copy that came out wrong.
func (g *group) withdrawGarbled(ctx context.Context, o Output) error {
	staged := path.Join(g.path, o.Staged)
	if _, err := g.store.Stat(ctx, staged); err != nil {
		return g.rewritten(o)
	}
	copier, ok := g.store.(store.Copier)
	if !ok {
		return nil
	}
	err := copier.Withdraw(ctx, staged, path.Join(g.data, o.Name))
	if errors.Is(err, store.ErrChanged) {
		return g.rewritten(o)
	}
	return ignore(err, fs.ErrNotExist)
}

func (g *group) rewritten(o Output) error {
	return fmt.Errorf("%s was rewritten while bale was taking it back, and may repeat records of its restored inputs; move it away or delete it, then run bale vacuum",
		g.store.URL(path.Join(g.data, o.Name)))
}

// saveTail publishes, as a file of its own, whatever a writer appended to a withdrawn output.
func (g *group) saveTail(ctx context.Context, held store.Entry, o Output) error {
	name := path.Join(g.data, o.Name)
	if err := g.store.Inspect(ctx, []*store.Entry{&held}, true).First(); err != nil {
		return err
	}
	if held.Busy == store.BusyYes {
		return fmt.Errorf("%s is being taken back, but is %w; run bale vacuum once it is closed", g.store.URL(name), store.ErrBusy)
	}
	if err := g.checkOutput(ctx, held, o); errors.Is(err, errRewritten) {
		return errors.Join(g.rewritten(o), g.store.Publish(ctx, held.Path, name))
	} else if err != nil || held.Size == o.Size {
		return err
	}
	tail, err := Create(ctx, store.Location{Store: g.store, Path: path.Join(g.path, StageName())}, held.Attrs)
	if err != nil {
		return err
	}
	defer tail.Abort()
	if err := copyRange(ctx, tail, g.store, held, o.Size, held.Size); err != nil {
		return err
	}
	if err := tail.Close(); err != nil {
		return err
	}
	// The name is the same on each try, so that the tail is published once.
	if err := ignore(g.store.Publish(ctx, tail.Entry().Path, besides(name, "appended")), fs.ErrExist); err != nil {
		return err
	}
	return syncAll(ctx, g.store, g.data, g.path)
}
