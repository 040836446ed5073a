package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Options say what becomes of the files that a session takes away.
type Options struct {
	// Run is shared by the sessions of one invocation, which undo treats as one.
	Run RunID
	// Keep is how long originals stay restorable; 0 deletes them.
	Keep time.Duration
	// Attic is where they are kept.
	Attic Attic
	// Progress, if set, counts the originals that Undo checks.
	Progress work.Progress
}

// ErrCannotKeep is the failure to keep originals on a store that retains nothing.
var ErrCannotKeep = errors.New("this store cannot keep originals, so there would be no undo: turn on versioning, or accept that with --keep 0")

// A Session holds the lock on one directory. Stage and Commit may be called concurrently.
type Session struct {
	dir    store.Location
	opts   Options
	traits store.Traits
	lock   store.Lock
	holder string

	recovered bool
	start     sync.Once
	startErr  error
	own       *run
	owner     string // of the state
	groups    atomic.Int64
}

// Begin locks dir, or fails with store.ErrLocked, and finishes any work that was interrupted there.
// The caller must Close the session.
func Begin(ctx context.Context, dir store.Location, o Options) (*Session, error) {
	traits, err := dir.Store.Traits(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	lock, err := dir.Store.Lock(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	if v, ok := lock.(store.Vetter); ok {
		if err := v.Vet(ctx); err != nil {
			return nil, errors.Join(err, lock.Release(context.WithoutCancel(ctx)))
		}
	}
	if o.Run == "" {
		o.Run = NewRunID()
	}
	s := &Session{dir: dir, opts: o, traits: traits, lock: lock, holder: NewID()}
	ctx = context.WithoutCancel(ctx)
	if err := s.recover(ctx); err != nil {
		return nil, errors.Join(err, lock.Release(ctx))
	}
	return s, nil
}

// Recovered reports whether Begin found interrupted work, so that earlier listings are out of date.
func (s *Session) Recovered() bool { return s.recovered }

// IsState reports whether e is the state of a session that is under way or was interrupted.
func IsState(e store.Entry) bool { return e.Name() == store.StateDir }

// Unfinished returns the sessions that are under way, or were interrupted, in dir.
func Unfinished(ctx context.Context, dir store.Location) ([]SessionID, error) {
	entries, err := store.ReadDir(ctx, dir.Store, dir.Join(store.StateDir).Path)
	var ids []SessionID
	for _, e := range entries {
		if id, ok := sessionOf(e); ok {
			ids = append(ids, id)
		}
	}
	return ids, ignore(err, fs.ErrNotExist)
}

func sessionOf(e store.Entry) (SessionID, bool) {
	name, _, ok := strings.Cut(strings.TrimPrefix(e.Name(), "_"), "+")
	return SessionID(name), ok && e.Type == store.Directory && !SessionID(name).Time().IsZero()
}

func (s *Session) statePath() string { return path.Join(s.dir.Path, store.StateDir) }

func (s *Session) newRun(id SessionID) *run {
	return &run{store: s.dir.Store, traits: s.traits, data: s.dir.Path, id: id, path: path.Join(s.statePath(), "_"+string(id)+"+"+s.holder)}
}

// recover takes over and settles every run in the state directory.
func (s *Session) recover(ctx context.Context) error {
	st := s.dir.Store
	state, err := st.Stat(ctx, s.statePath())
	if err != nil {
		return ignore(err, fs.ErrNotExist)
	}
	if err := s.trust(ctx, state); err != nil {
		return err
	}
	entries, err := store.ReadDir(ctx, st, state.Path)
	if err != nil {
		return err
	}
	var runs []*run
	for _, e := range entries {
		id, ok := sessionOf(e)
		if !ok {
			continue
		}
		r := s.newRun(id)
		if err := s.trust(ctx, e); err != nil {
			return err
		}
		if err := st.MoveDir(ctx, e.Path, r.path); err != nil {
			return err
		}
		if len(runs) == 0 || runs[len(runs)-1].id != id { // an interrupted takeover splits a run
			runs = append(runs, r)
		}
	}
	for _, r := range runs {
		s.recovered = true
		if err := s.ensureHeldDir(ctx, r); err != nil {
			return err
		}
		// The last holder may have died before it synced what it did.
		if err := ignore(syncAll(ctx, st, s.dir.Path, state.Path, r.path), fs.ErrNotExist); err != nil {
			return err
		}
		if err := s.finish(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// ensureHeldDir makes the place for retired files again if it is gone, as it is from a copy of the
// tree that drops empty directories.
func (s *Session) ensureHeldDir(ctx context.Context, r *run) error {
	if !r.traits.Renames {
		return nil
	}
	err := store.MakePrivate(ctx, r.store, path.Join(r.path, heldDir))
	r.heldLost = err == nil
	return ignore(err, fs.ErrExist)
}

// trust fails if anyone but the caller, the directory's owner or root could have written e.
func (s *Session) trust(ctx context.Context, e store.Entry) error {
	if s.traits.User == "" {
		return nil
	}
	trusted := e.Owner == s.traits.User || e.Owner == "root" && s.traits.Parallel == 0 // on a local disk
	if !trusted {
		dir, err := s.dir.Store.Stat(ctx, s.dir.Path)
		if err != nil {
			return err
		}
		trusted = e.Owner == dir.Owner
	}
	if !trusted || e.Mode&0o022 != 0 || e.Type == store.Symlink || IsState(e) && e.Type != store.Directory {
		return fmt.Errorf("%s is not trusted, since someone else could have written it (owner %s, mode %o); run bale as its owner, or check it and make it private",
			s.dir.Store.URL(e.Path), e.Owner, e.Mode.Perm())
	}
	return nil
}

// makeState makes the state directory, or checks the one that is there.
func (s *Session) makeState(ctx context.Context) error {
	if err := ignore(store.MakePrivate(ctx, s.dir.Store, s.statePath()), fs.ErrExist); err != nil || s.traits.User == "" {
		return err
	}
	state, err := s.dir.Store.Stat(ctx, s.statePath())
	if err != nil {
		return err
	}
	s.owner = state.Owner
	return s.trust(ctx, state)
}

// ownRun makes the session's run, once: if that disappears, the session must stop.
func (s *Session) ownRun(ctx context.Context) (*run, error) {
	s.start.Do(func() { s.startErr = s.makeOwnRun(ctx) })
	return s.own, s.startErr
}

func (s *Session) makeOwnRun(ctx context.Context) error {
	st := s.dir.Store
	if s.opts.Keep > 0 && !s.traits.Retains {
		return ErrCannotKeep
	}
	if err := s.makeState(ctx); err != nil {
		return err
	}
	s.own = s.newRun(newSessionID(s.opts.Run))
	for _, dir := range []string{s.own.path, path.Join(s.own.path, heldDir)} {
		if err := st.Mkdir(ctx, dir, s.private(0o700)); err != nil {
			return err
		}
	}
	if s.opts.Keep > 0 {
		return s.opts.Attic.check(ctx, s.own)
	}
	return nil
}

func (s *Session) private(mode fs.FileMode) store.Attrs {
	return store.Attrs{Owner: s.owner, Mode: mode}
}

// StageDir returns the directory in which outputs are staged, under names from StageName.
func (s *Session) StageDir(ctx context.Context) (store.Location, error) {
	r, err := s.ownRun(ctx)
	if err != nil {
		return store.Location{}, err
	}
	return store.Location{Store: s.dir.Store, Path: r.path}, nil
}

// StageName returns a name for a staged output that no other attempt will use.
func StageName() string { return stagePrefix + NewID() }

// finish settles the groups of a run, and then moves it to the attic or removes it.
func (s *Session) finish(ctx context.Context, r *run) error {
	if err := s.lock.Check(ctx); err != nil {
		return err
	}
	groups, staged, err := r.list(ctx)
	if err != nil {
		return ignore(err, fs.ErrNotExist)
	}
	var remaining []*group
	for _, g := range groups {
		gone, err := s.settle(ctx, g)
		if err != nil {
			return err
		}
		if !gone {
			remaining = append(remaining, g)
		}
	}
	if err := r.removeAll(ctx, staged); err != nil {
		return err
	}
	if len(remaining) < len(groups) || len(staged) > 0 { // or a crash could put them in the attic
		if err := r.store.Sync(ctx, r.path); err != nil {
			return err
		}
	}
	if len(remaining) > 0 {
		err := s.opts.Attic.take(ctx, r)
		if !errors.Is(err, errNoAttic) {
			return err
		}
		for _, g := range remaining { // receipts are not worth failing for
			if g.state != receipt {
				return err
			}
			if err := g.forget(ctx); err != nil {
				return err
			}
		}
	}
	return r.removeIfEmpty(ctx)
}

// Close moves the session's state to the attic and releases the lock, even if ctx has ended. If it
// fails, the next session finishes the work.
func (s *Session) Close(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	var err error
	if s.own != nil {
		err = s.finish(ctx, s.own)
	}
	if err == nil && s.lock.Check(ctx) == nil {
		err = ignore(s.dir.Store.Remove(ctx, s.statePath()), fs.ErrExist) // which holds the lock, on some stores
	}
	return errors.Join(err, s.lock.Release(ctx))
}
