package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/bale/bale/store"
)

var (
	errIgnoresWrites  = errors.New("this server ignores conditional writes, so two runs could work here at once; write a copy with --output instead")
	errIgnoresDeletes = errors.New("this server ignores conditional deletes, so an object rewritten at the wrong moment would be lost; turn on the bucket's versioning, or write a copy with --output")
)

// Vet implements store.Vetter.
func (l heldLock) Vet(ctx context.Context) error { return l.file.store.vet(ctx, l.file.dir) }

// vet finds out, once, whether the server honours conditions. It tries them on the lock of dir.
func (s *Store) vet(ctx context.Context, dir string) (err error) {
	s.vetting.Lock()
	defer s.vetting.Unlock()
	if !s.vetted {
		file := s.locks.latest(dir)
		if file == nil {
			lock, lockErr := s.Lock(ctx, dir)
			if lockErr != nil {
				return lockErr
			}
			defer func() { err = errors.Join(err, lock.Release(ctx)) }()
			file = lock.(heldLock).file
		}
		s.unfit = file.tryConditions(ctx)
		s.vetted = s.unfit == nil || errors.Is(s.unfit, errIgnoresWrites) || errors.Is(s.unfit, errIgnoresDeletes)
	}
	if s.unfit != nil && s.vetted {
		return fmt.Errorf("%s: %w", s.URL(dir), s.unfit)
	}
	return s.unfit
}

// tryConditions makes requests that the server must turn down.
func (f *lockFile) tryConditions(ctx context.Context) error {
	s, wrong := f.store, aws.String(`"00000000000000000000000000000000"`)
	for _, condition := range [][2]*string{{nil, aws.String("*")}, {wrong, nil}} {
		switch err := f.putIf(ctx, f.first, condition[0], condition[1]); {
		case err == nil:
			return errIgnoresWrites
		case status(err) != http.StatusPreconditionFailed:
			return s.fail("lock", f.dir, err)
		}
	}
	// With versions, Retire can take back a delete that the server should have refused.
	if traits, err := s.Traits(ctx, f.dir); err != nil || traits.Retains {
		return err
	}
	switch err := s.delete(ctx, []deletion{{path: f.path, etag: wrong}}).First(); {
	case err == nil:
		return errIgnoresDeletes
	case !errors.Is(err, store.ErrChanged):
		return err
	}
	return nil
}
