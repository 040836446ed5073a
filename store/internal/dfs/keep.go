package dfs

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/bale/bale/store"
)

// Retire implements store.Store. The checks before and after are listings, so a file costs one
// call, its rename. A writer keeps its lease through a rename, so the second check sees it.
func (s *Store) Retire(ctx context.Context, moves []store.Move) store.Errors {
	names, holds := make([]string, len(moves)), make([]string, len(moves))
	for i, m := range moves {
		names[i], holds[i] = m.File.Path, m.Hold
	}
	moved := s.survey(ctx, names, true, func(i int, now Status, err error) error {
		if err := untouched(moves[i].File, now, err); err != nil {
			return s.fail(names[i], err)
		}
		return s.rename(ctx, now.Entry, holds[i], false)
	})
	return s.survey(ctx, holds, true, func(i int, now Status, err error) error {
		if err := moved.At(i); err != nil {
			return err
		}
		return s.fail(names[i], untouched(moves[i].File, now, err))
	})
}

// untouched also compares access rules, since HDFS has no change time that would show a chmod.
func untouched(was store.Entry, now Status, err error) error {
	switch {
	case err != nil:
		return err
	case now.Busy == store.BusyYes:
		return store.ErrBusy
	case !now.Same(was), was.Owner != "" && (now.Owner != was.Owner || now.Group != was.Group || now.Mode != was.Mode):
		return store.ErrChanged
	}
	return nil
}

// Held implements store.Store.
func (s *Store) Held(ctx context.Context, moves []store.Move) ([]store.Entry, store.Errors) {
	holds, held := holdsOf(moves), make([]store.Entry, len(moves))
	return held, s.survey(ctx, holds, false, func(i int, now Status, err error) error {
		held[i] = now.entry(nil)
		return s.fail(holds[i], err)
	})
}

// Purge implements store.Store. Joining files into one and deleting that takes two calls for a
// thousand. The NameNode refuses to join some, such as empty or encrypted files; their batch is then
// deleted file by file.
func (s *Store) Purge(ctx context.Context, moves []store.Move) store.Errors {
	const most = 1000 // keeps the NameNode's lock for a few milliseconds
	errs := make(store.Errors, len(moves))
	for first := 0; first < len(moves); first += most {
		batch := moves[first:min(first+most, len(moves))]
		if s.join(ctx, batch) {
			copy(errs[first:], store.FailAll(len(batch), s.Remove(ctx, batch[0].Hold)))
		} else {
			copy(errs[first:], s.Keeper.Purge(ctx, batch))
		}
	}
	if errs.First() == nil {
		return nil
	}
	return errs
}

// join reports whether it has made all held files part of the first.
func (s *Store) join(ctx context.Context, moves []store.Move) bool {
	const worthJoining = 16
	client, ok := s.client.(joiner)
	if !ok || len(moves) < worthJoining {
		return false
	}
	holds := holdsOf(moves)
	return client.Concat(ctx, holds[0], holds[1:]) == nil
}

func holdsOf(moves []store.Move) []string {
	holds := make([]string, len(moves))
	for i, m := range moves {
		holds[i] = m.Hold
	}
	return holds
}

// Attics implements store.Store: a directory in the user's home if that is in dir's encryption
// zone, which no rename can leave, and a hidden one at the top of the zone or file system.
func (s *Store) Attics(ctx context.Context, dir string) ([]string, error) {
	user, err := s.client.User()
	if err != nil {
		return nil, s.fail(dir, err)
	}
	zone, err := s.zone(ctx, dir)
	if err != nil {
		return nil, s.fail(dir, err)
	}
	var attics []string
	homes := s.cluster.Conf.Get("dfs.user.home.dir.prefix")
	if homes == "" {
		homes = "/user"
	}
	home := path.Join("/", homes, user)
	if homeZone, err := s.zone(ctx, home); err == nil && homeZone == zone {
		attics = append(attics, path.Join(home, store.StateDir))
	} else if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, s.fail(home, err)
	}
	return append(attics, path.Join("/", zone, ".bale-attic-"+user)), nil
}

// zone returns the root of the encryption zone that name is in or would be in, or "".
func (s *Store) zone(ctx context.Context, name string) (string, error) {
	status, err := s.client.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && name != "/":
		return s.zone(ctx, path.Dir(name))
	case err != nil || !status.Encrypted:
		return "", err
	}
	return s.client.Zone(ctx, name)
}
