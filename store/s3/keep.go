package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/bale/bale/store"
)

// A batch is the progress of some moves through a series of steps.
type batch struct {
	store *Store
	moves []store.Move
	errs  store.Errors
	// fenced makes a step confirm the lock between looking and deleting.
	fenced bool
}

func (s *Store) newBatch(moves []store.Move) *batch {
	return &batch{store: s, moves: moves, errs: make(store.Errors, len(moves))}
}

// step looks at the history of each move that has not failed, and makes the deletions that decide
// asks for.
func (b *batch) step(ctx context.Context, decide func(i int, h *history) ([]deletion, error)) {
	var paths []string
	for i, m := range b.moves {
		if b.errs[i] == nil {
			paths = append(paths, m.File.Path)
		}
	}
	seen := b.store.survey(ctx, paths)
	wanted := make([][]deletion, len(b.moves))
	for i, m := range b.moves {
		if b.errs[i] != nil {
			continue
		}
		if b.errs[i] = seen[m.File.Path].err; b.errs[i] == nil {
			wanted[i], b.errs[i] = decide(i, seen[m.File.Path])
		}
	}
	if b.fenced && len(paths) > 0 {
		if err := b.store.confirmLock(ctx, paths[0]); err != nil {
			b.errs = store.FailAll(len(b.moves), err)
			return
		}
	}
	b.delete(ctx, wanted)
}

// delete makes each move's deletions.
func (b *batch) delete(ctx context.Context, wanted [][]deletion) {
	errs, n := b.store.delete(ctx, slices.Concat(wanted...)), 0
	for i := range wanted {
		for range wanted[i] {
			b.errs[i] = cmp.Or(b.errs[i], errs.At(n))
			n++
		}
	}
}

func (b *batch) result() store.Errors {
	if b.errs.First() == nil {
		return nil
	}
	return b.errs
}

// Retire implements store.Store. It does not rely on the server's reply: a retry after a lost one
// fails on keys that the first try deleted, and a server may ignore the condition. So it looks at
// the keys before and afterwards.
func (s *Store) Retire(ctx context.Context, moves []store.Move) store.Errors {
	if len(moves) == 0 {
		return nil
	}
	traits, err := s.Traits(ctx, "/")
	if err == nil && !traits.Retains {
		err = s.vet(ctx, path.Dir(moves[0].File.Path))
	}
	if err != nil {
		return store.FailAll(len(moves), err)
	}
	moves = slices.Clone(moves)
	b, wanted := s.newBatch(moves), make([][]deletion, len(moves))
	b.step(ctx, func(i int, h *history) ([]deletion, error) {
		switch e := moves[i].File; {
		case !h.live:
			return nil, s.fail("retire", e.Path, fs.ErrNotExist)
		case !h.shows(e):
			return nil, s.fail("retire", e.Path, store.ErrChanged)
		default:
			moves[i].File.Version = h.versions[0].Version
			wanted[i] = []deletion{{path: e.Path, etag: quotedETag(e)}}
			return nil, nil
		}
	})
	if err := s.confirmLock(ctx, moves[0].File.Path); err != nil {
		return store.FailAll(len(moves), err)
	}
	b.delete(ctx, wanted)

	var doubtful []store.Move
	var places []int
	for i, m := range moves {
		if wanted[i] != nil && (b.errs[i] != nil || traits.Retains) {
			doubtful, places = append(doubtful, m), append(places, i)
		}
	}
	for n, err := range s.confirmRetired(ctx, doubtful, traits.Retains, func(n int) error { return b.errs[places[n]] }) {
		b.errs[places[n]] = err
	}
	return b.result()
}

// confirmRetired finds out what the deletes did, and uncovers a newer object that one has hidden.
// It returns an element for each move.
func (s *Store) confirmRetired(ctx context.Context, moves []store.Move, retains bool, reply func(i int) error) store.Errors {
	ctx = context.WithoutCancel(ctx) // with no deadline but each request's, since the batch may be large
	b, outcomes := s.newBatch(moves), make(store.Errors, len(moves))
	b.step(ctx, func(i int, h *history) ([]deletion, error) {
		e := moves[i].File
		switch {
		case h.shows(e) && (reply(i) == nil || errors.Is(reply(i), store.ErrChanged) || isMissing(reply(i))):
			outcomes[i] = s.fail("retire", e.Path, errors.New("whatever the server replied to its delete, it is still there and unchanged"))
		case h.shows(e):
			outcomes[i] = reply(i)
		case h.live && errors.Is(reply(i), store.ErrOutcomeUnknown):
			outcomes[i] = reply(i)
		case h.live && reply(i) != nil, h.live && len(h.markers) == 0:
			outcomes[i] = s.fail("retire", e.Path, store.ErrChanged)
		case !h.live && retains && h.held(e.Version) > 0:
			outcomes[i] = s.fail("retire", e.Path, store.ErrChanged)
			if !errors.Is(reply(i), store.ErrChanged) { // else the marker is not bale's
				return h.markersAbove(h.versions[0]), nil
			}
		}
		return nil, nil
	})
	for i, err := range b.errs {
		if err != nil {
			outcomes[i] = s.unknown("retire", moves[i].File.Path, err)
		}
	}
	return outcomes
}

// markersAbove returns the deletions that would let readers see the newest version, v.
func (h *history) markersAbove(v store.Entry) (markers []deletion) {
	for _, m := range h.markers {
		if m.latest || !m.at.Before(v.ModTime) {
			markers = append(markers, deletion{path: v.Path, version: m.id})
		}
	}
	return markers
}

func (s *Store) heldEntry(m store.Move, h *history) (store.Entry, error) {
	at := h.held(m.File.Version)
	if at < 0 {
		return store.Entry{}, s.fail("find the old version of", m.File.Path, fs.ErrNotExist)
	}
	e := h.versions[at]
	e.Version = heldPrefix + e.Version
	return e, nil
}

// Held implements store.Store.
func (s *Store) Held(ctx context.Context, moves []store.Move) ([]store.Entry, store.Errors) {
	b, entries := s.newBatch(moves), make([]store.Entry, len(moves))
	b.step(ctx, func(i int, h *history) (_ []deletion, err error) {
		entries[i], err = s.heldEntry(moves[i], h)
		return nil, err
	})
	return entries, b.result()
}

// Restore implements store.Store. A version that lies under a later one, written and deleted by
// someone else, can come back only as a copy, with a new time.
func (s *Store) Restore(ctx context.Context, moves []store.Move) store.Errors {
	b := s.newBatch(moves)
	b.fenced = true
	b.step(ctx, func(i int, h *history) ([]deletion, error) {
		e, err := s.heldEntry(moves[i], h)
		switch {
		case err != nil:
			return nil, err
		case h.live:
			return nil, s.fail("restore", e.Path, fs.ErrExist)
		case h.held(e.Version) == 0:
			return h.markersAbove(e), nil
		}
		o, err := s.head(ctx, e.Path, heldVersion(e))
		if err == nil {
			err = s.copyObject(ctx, e, o.copyTo(e.Path), path.Dir(e.Path))
		}
		if err != nil {
			return nil, err
		}
		return []deletion{{path: e.Path, version: *heldVersion(e)}}, nil
	})
	return b.result()
}

// Purge implements store.Store. Delete markers go only once they hide nothing: without them a
// version older than the purged one would come back to life.
func (s *Store) Purge(ctx context.Context, moves []store.Move) store.Errors {
	if state, err := s.versioningState(ctx); err != nil {
		return store.FailAll(len(moves), err)
	} else if state == "" {
		return nil
	}
	b, markers := s.newBatch(moves), make([][]deletion, len(moves))
	b.step(ctx, func(i int, h *history) (version []deletion, _ error) {
		p, hidden := moves[i].File.Path, len(h.versions)
		if at := h.held(moves[i].File.Version); at >= 0 {
			version = []deletion{{path: p, version: h.versions[at].Version}}
			hidden--
		}
		if hidden == 0 || hidden == 1 && h.live && version != nil {
			for _, m := range h.markers {
				markers[i] = append(markers[i], deletion{path: p, version: m.id})
			}
		}
		return version, nil
	})
	for i, err := range b.errs {
		if err != nil {
			markers[i] = nil
		}
	}
	b.delete(ctx, markers)
	return b.result()
}
