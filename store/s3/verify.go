package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/store"
)

var _ store.Copier = (*Store)(nil)

var errGarbled = errors.New("the server's copy reads back differently from what was written, so it was withdrawn")

// A digest is the hash of an object, or why it could not be read.
type digest struct {
	hash [16]byte
	md5  string // of a small object
	err  error
}

func (s *Store) digest(ctx context.Context, e store.Entry) digest {
	if e.Size <= smallObject {
		content, err := store.ReadFile(ctx, s, e)
		return digest{xxh3.Hash128(content).Bytes(), fmt.Sprintf("%x", md5.Sum(content)), err}
	}
	// All of it is wanted, so the ranges are long from the start, however small the reads.
	f, hash := &file{ctx: ctx, store: s, entry: e, idle: &stream{rangeLength: longestRange}}, xxh3.New()
	defer f.Close()
	_, err := io.CopyBuffer(hash, io.NewSectionReader(f, 0, e.Size), make([]byte, 64<<10))
	return digest{hash: hash.Sum128().Bytes(), err: err}
}

// verified makes w, a copy of source, by calling write. It then reads the copy back, and withdraws
// it if it differs from w.hash, or without one from source.
func (s *Store) verified(ctx context.Context, source store.Entry, w write, write func() error) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // an interrupt must not leave a copy unchecked
	defer stop()
	wanted := sync.OnceValue(func() digest { return s.digest(ctx, source) })
	if w.hash != nil {
		wanted = func() digest { return digest{hash: *w.hash} }
	} else if source.Size > smallObject { // so that the copy stands unchecked only briefly
		go wanted()
	}
	if err := write(); err != nil {
		return err
	}
	made, err := s.head(ctx, w.path, nil)
	if isMissing(err) && isState(w.path) {
		return nil // whoever took the run over has moved it
	} else if err != nil {
		return s.unknown("read back", w.path, err)
	}
	got := s.digest(ctx, made.Entry)
	if w.hash == nil && got.err == nil && got.md5 != "" && got.md5 == source.ID.ETag { // as it is after a plain PUT
		return nil
	}
	want := wanted()
	if err := errors.Join(got.err, want.err); err != nil {
		return s.unknown("read back", w.path, err)
	}
	switch {
	case got.hash == want.hash:
		return nil
	case made.writeID() != w.writeID(), made.Size > source.Size: // an append keeps the id
		return s.unknown("read back", w.path, store.ErrChanged)
	}
	if err := s.withdraw(ctx, made.Entry); err != nil {
		return s.unknown("withdraw the garbled copy", w.path, err)
	}
	return s.fail("write", w.path, errGarbled)
}

// withdraw deletes the very object that e describes, and no other that has taken its name.
func (s *Store) withdraw(ctx context.Context, e store.Entry) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	d := deletion{path: e.Path, version: e.Version}
	if e.Version == nullVersion {
		d = deletion{path: e.Path, etag: quotedETag(e)}
	}
	if err := s.delete(ctx, []deletion{d}).First(); !errors.Is(err, store.ErrChanged) && !isMissing(err) {
		return err
	}
	return nil
}

// Withdraw implements store.Copier. Long after a copy was made, its origin does not prove that the
// content is bale's, since tools that rewrite an object may keep its metadata. So no version is named.
func (s *Store) Withdraw(ctx context.Context, from, to string) error {
	source, err := s.head(ctx, from, nil)
	if err != nil {
		return err
	}
	made, err := s.head(ctx, to, nil)
	if err != nil || source.origin() == "" || made.origin() != source.origin() {
		return err
	}
	if made.Size != source.Size {
		return s.fail("withdraw", to, store.ErrChanged)
	}
	return s.Retire(ctx, []store.Move{{File: made.Entry}}).First()
}

// origin is the id of the write that made an object, or the object of which it is a copy.
func (l labels) origin() string {
	first, _, _ := strings.Cut(l.writeID(), ".")
	return first
}

// copyID returns a new write id that has the same origin.
func (l labels) copyID() string { return l.origin() + "." + rand.Text() }
