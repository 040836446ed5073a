package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// settle brings a listed group to rest, as kept or as a receipt, or rolls it back so that it is gone.
func (s *Session) settle(ctx context.Context, g *group) (gone bool, err error) {
	if err := s.trust(ctx, g.entry); err != nil {
		return false, err
	}
	switch g.state {
	case draft:
		return true, g.forget(ctx)
	case kept, receipt:
		return false, g.dropOutdated(ctx)
	case pending, reverting, undoing, purging, deleting:
	}
	if err := g.load(ctx); err != nil {
		return false, err
	}
	switch g.state {
	case purging:
		return false, g.purge(ctx)
	case deleting:
		return false, s.resumeDeleting(ctx, g)
	case undoing:
		if g.nothingRestored(ctx) && errors.As(g.checkUndo(ctx, work.OrSilent(nil)), new(obstacle)) {
			return false, g.enter(ctx, kept)
		}
	case pending:
		if s.resumeRetiring(ctx, g) == nil {
			return false, g.conclude(ctx)
		}
	default:
	}
	if err := s.lock.Check(ctx); err != nil {
		return false, err
	}
	return true, g.rollBack(ctx, func(int) bool { return false })
}

// resumeRetiring retires the inputs that a pending group left in place, provided that its outputs
// are whole and every input, held or not, is still what went into them.
func (s *Session) resumeRetiring(ctx context.Context, g *group) error {
	if len(g.outputs) == 0 || !g.traits.Retains {
		return errors.New("only a rollback is known to be safe")
	}
	if err := g.checkOutputs(ctx); err != nil {
		return err
	}
	inPlace := make([]*store.Entry, len(g.inputs))
	if err := g.eachHeld(ctx, func(i int, held *store.Entry, err error) error {
		if err == nil {
			return g.checkOriginal(ctx, held, g.inputs[i])
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		e, err := g.findOriginal(ctx, g.inputs[i])
		if errors.Is(err, fs.ErrNotExist) && g.heldLost { // the outputs may be the only copy
			return nil
		}
		inPlace[i] = &e
		return err
	}).First(); err != nil {
		return err
	}
	if err := s.lock.Check(ctx); err != nil {
		return err
	}
	rest := indexes(len(inPlace), func(i int) bool { return inPlace[i] != nil })
	move := func(n int) store.Move { return store.Move{File: *inPlace[rest[n]], Hold: g.hold("-", rest[n])} }
	if err := inBatches(len(rest), move, func(_ int, moves []store.Move) store.Errors { return g.store.Retire(ctx, moves) }).First(); err != nil {
		return err
	}
	return g.resumeSidecars(ctx)
}

// resumeDeleting deletes the inputs that remain past the point of no return, unless their records
// are no longer in the outputs.
func (s *Session) resumeDeleting(ctx context.Context, g *group) error {
	if err := g.checkOutputs(ctx); err != nil || len(g.outputs) == 0 {
		if err := ignore(err, fs.ErrNotExist, errRewritten); err != nil {
			return err
		}
		return g.enter(ctx, receipt)
	}
	moves, err := g.stillInPlace(ctx, g.inputs, g.inputMoves())
	if err == nil {
		err = s.lock.Check(ctx)
	}
	if err == nil {
		err = firstBut(g.store.Retire(ctx, moves), fs.ErrNotExist, store.ErrChanged)
	}
	if err == nil {
		err = g.resumeSidecars(ctx)
	}
	if err != nil {
		return err
	}
	return g.conclude(ctx)
}

func (g *group) resumeSidecars(ctx context.Context) error {
	moves, err := g.stillInPlace(ctx, g.sidecars, g.sidecarMoves())
	if err != nil {
		return err
	}
	return g.retireSidecars(ctx, moves)
}

// retireSidecars leaves those that a writer has taken up again, along with their file's name.
func (g *group) retireSidecars(ctx context.Context, moves []store.Move) error {
	if len(moves) == 0 {
		return nil
	}
	if err := g.syncMoves(ctx); err != nil { // no file may outlast its sidecar
		return err
	}
	return firstBut(g.store.Retire(ctx, moves), store.ErrChanged, store.ErrBusy, fs.ErrNotExist, fs.ErrExist)
}

// stillInPlace returns the moves of the originals that are unchanged under their own names.
func (g *group) stillInPlace(ctx context.Context, originals []original, moves []store.Move) ([]store.Move, error) {
	errs := store.Each(len(moves), g.jobs(), func(i int) (err error) {
		moves[i].File, err = g.findOriginal(ctx, originals[i])
		return err
	})
	return succeeded(moves, errs), firstBut(errs, fs.ErrNotExist, store.ErrChanged, store.ErrBusy)
}

func (g *group) findOriginal(ctx context.Context, o original) (store.Entry, error) {
	e, err := g.store.Stat(ctx, path.Join(g.data, o.name))
	if err == nil {
		err = g.checkOriginal(ctx, &e, o)
	}
	if err == nil && e.Version != o.version { // the journal could not restore or purge this one
		err = fmt.Errorf("%s: %w", g.store.URL(e.Path), store.ErrChanged)
	}
	return e, err
}

// checkOriginal fails unless e has the content of o, and no writer or second name.
func (g *group) checkOriginal(ctx context.Context, e *store.Entry, o original) error {
	changed := fmt.Errorf("%s: %w", g.store.URL(e.Path), store.ErrChanged)
	if e.Type != store.Regular || e.Size != o.size || e.Links > 1 {
		return changed
	}
	if err := g.store.Inspect(ctx, []*store.Entry{e}, true).First(); err != nil {
		return err
	}
	if e.Busy == store.BusyYes {
		return fmt.Errorf("%s: %w", g.store.URL(e.Path), store.ErrBusy)
	}
	if hash, err := HashFile(ctx, g.store, *e); err != nil || hash == o.hash {
		return err
	}
	return changed
}

// checkOutputs fails unless every output is in place and holds what was written to it.
func (g *group) checkOutputs(ctx context.Context) error {
	for _, o := range g.outputs {
		if _, err := g.findOutput(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) findOutput(ctx context.Context, o Output) (store.Entry, error) {
	e, err := g.store.Stat(ctx, path.Join(g.data, o.Name))
	if err != nil {
		return e, err
	}
	return e, g.checkOutput(ctx, e, o)
}

// checkOutput accepts an output to which someone has appended, since its records are all there.
func (g *group) checkOutput(ctx context.Context, e store.Entry, o Output) error {
	if e.Type == store.Regular && e.Size >= o.Size {
		if hash, err := hashRange(ctx, g.store, e, 0, o.Size); err != nil || hash == o.Hash {
			return err
		}
	}
	return fmt.Errorf("%s: %w", g.store.URL(e.Path), errRewritten)
}

var errRewritten = errors.New("it no longer holds what was written to it")

// conclude records that all inputs are retired, and deletes them if they are not to be kept.
func (g *group) conclude(ctx context.Context) error {
	if g.state == deleting {
		return g.enter(ctx, receipt)
	}
	if err := g.syncMoves(ctx); err != nil {
		return err
	}
	if !g.expires.IsZero() {
		return g.enter(ctx, kept)
	}
	if err := g.enter(ctx, purging); err != nil {
		return err
	}
	return g.purge(ctx)
}

// purge deletes the held files of a group that is past the point of no return.
func (g *group) purge(ctx context.Context) error {
	purge := func(_ int, moves []store.Move) store.Errors { return g.store.Purge(ctx, moves) }
	if err := cmp.Or(inBatches(len(g.inputs), g.inputMove, purge).First(), inBatches(len(g.sidecars), g.sidecarMove, purge).First()); err != nil {
		return err
	}
	if err := g.store.Sync(ctx, path.Join(g.path, heldDir)); err != nil {
		return err
	}
	return g.enter(ctx, receipt)
}

func succeeded(moves []store.Move, errs store.Errors) []store.Move {
	picked := indexes(len(moves), func(i int) bool { return errs.At(i) == nil })
	return collect(len(picked), func(n int) store.Move { return moves[picked[n]] })
}

// indexes returns the numbers below n that are wanted.
func indexes(n int, wanted func(i int) bool) (picked []int) {
	for i := range n {
		if wanted(i) {
			picked = append(picked, i)
		}
	}
	return picked
}
