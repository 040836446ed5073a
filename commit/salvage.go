package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/bale/bale/store"
)

// salvage settles a group that failed with cause. It returns nil if that completed the change.
func (t *attempt) salvage(ctx context.Context, cause error) error {
	if err := t.lock.Check(ctx); err != nil {
		return errors.Join(err, t.takeBackLateDeletes(ctx))
	}
	groups, _, err := t.group.list(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return t.overwritten()
	}
	at := slices.IndexFunc(groups, func(g *group) bool { return g.number == t.group.number })
	if err == nil && at < 0 {
		return cause
	}
	gone := true
	if errors.As(cause, new(*ConflictError)) && err == nil {
		groups[at].journal = t.group.journal
		err = groups[at].rollBack(ctx, t.untouched)
	} else if err == nil {
		gone, err = t.settle(ctx, groups[at])
	}
	switch {
	case err != nil: // not a ConflictError, which promises a clean directory
		return fmt.Errorf("%s; then: %w; run bale vacuum to finish", cause.Error(), err)
	case gone:
		return cause
	}
	return nil
}

func (t *attempt) overwritten() error {
	return fmt.Errorf("%s disappeared, as it does when a table is overwritten, so bale stopped here", t.dir.Join(store.StateDir))
}

// untouched reports whether input i was certainly not retired. A store without rename cannot tell
// that from a deletion by someone else.
func (t *attempt) untouched(i int) bool {
	return !t.traits.Renames && (t.retired == nil || t.retired[i] != nil)
}

// mayDeleteLate reports whether late deletes can both happen and be taken back. Where there is
// rename, they fail by themselves.
func (t *attempt) mayDeleteLate() bool { return !t.traits.Renames && t.traits.Retains }

// takeBackLateDeletes restores what this holder retired after another had taken over and given it
// back. A holder that could still move its journal on was not late.
func (t *attempt) takeBackLateDeletes(ctx context.Context) (err error) {
	if !t.mayDeleteLate() || t.retired == nil || t.group.state != pending {
		return nil
	}
	// A takeover leaves no version of the journal. Another program's delete does, and then the
	// inputs would have gone with the rest of the table.
	if _, errs := t.dir.Store.Held(ctx, []store.Move{{File: t.group.entry}}); errs == nil {
		return t.overwritten()
	} else if err := firstBut(errs, fs.ErrNotExist); err != nil {
		return fmt.Errorf("late deletes may have hidden objects, whose versions the bucket keeps: %w", err)
	}
	late := succeeded(t.group.inputMoves(), t.retired)
	if t.sidecarsRetired {
		late = append(slices.Clone(t.sidecars), late...)
	}
	_ = t.lock.Release(ctx)
	s, err := Begin(ctx, t.dir, t.opts)
	if err != nil {
		return fmt.Errorf("late deletes may have hidden up to %d objects, whose versions the bucket keeps: %w", len(late), err)
	}
	defer func() { err = errors.Join(err, s.Close(ctx)) }()
	merged := map[[2]string]bool{}
	if err := t.opts.Attic.eachJournal(ctx, t.dir, func(j *journal) error {
		for _, o := range slices.Concat(j.inputs, j.sidecars) {
			merged[[2]string{o.name, o.version}] = true
		}
		return nil
	}); err != nil {
		return err
	}
	late = slices.DeleteFunc(late, func(m store.Move) bool { return merged[[2]string{m.File.Name(), m.File.Version}] })
	return firstBut(t.dir.Store.Restore(ctx, late), fs.ErrExist, fs.ErrNotExist)
}
