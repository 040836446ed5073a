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

var errGarbled = errors.New("the server's copy reads back differently from its source, so it was withdrawn")

// A digest is the hash of an object, or why it could not be read.
type digest struct {
	hash xxh3.Uint128
	md5  string // of a small object
	err  error
}

func (s *Store) digest(ctx context.Context, e store.Entry) digest {
	if e.Size <= smallObject {
		content, err := store.ReadFile(ctx, s, e)
		return digest{xxh3.Hash128(content), fmt.Sprintf("%x", md5.Sum(content)), err}
	}
	f, hash := &file{ctx: ctx, store: s, entry: e}, xxh3.New()
	defer f.Close()
	_, err := io.CopyBuffer(hash, io.NewSectionReader(f, 0, e.Size), make([]byte, min(e.Size, 4<<20)))
	return digest{hash: hash.Sum128(), err: err}
}

// verified makes w, a copy of source, by calling write. It then reads the copy back, and withdraws
// it if it differs.
func (s *Store) verified(ctx context.Context, source store.Entry, w write, write func() error) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // an interrupt must not leave a copy unchecked
	defer stop()
	wanted := sync.OnceValue(func() digest { return s.digest(ctx, source) })
	if source.Size > smallObject { // so that the copy stands unchecked only briefly
		go wanted()
	}
	if err := write(); err != nil {
		return err
	}
	made, err := s.head(ctx, w.path, nil)
	if isMissing(err) {
		return nil // someone else has taken it away since
	}
	var got digest
	if err == nil {
		got = s.digest(ctx, made.Entry)
	}
	if got.err == nil && got.md5 != "" && got.md5 == source.ID.ETag { // as it is after a plain PUT
		return nil
	}
	want := wanted()
	if err := errors.Join(err, got.err, want.err); err != nil {
		return s.unknown("read back", w.path, err)
	}
	switch {
	case got.hash == want.hash:
		return nil
	case made.writeID() != w.writeID():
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

// Withdraw implements store.Copier.
func (s *Store) Withdraw(ctx context.Context, from, to string) error {
	source, err := s.head(ctx, from, nil)
	if err != nil {
		return err
	}
	made, err := s.head(ctx, to, nil)
	if err != nil || source.origin() == "" || made.origin() != source.origin() {
		return err
	}
	return s.withdraw(ctx, made.Entry)
}

// origin is the id of the write that made an object, or the object of which it is a copy.
func (l labels) origin() string {
	first, _, _ := strings.Cut(l.writeID(), ".")
	return first
}

// copyID returns a new write id that has the same origin.
func (l labels) copyID() string { return l.origin() + "." + rand.Text() }
