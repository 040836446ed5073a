package s3

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bale/bale/store"
)

// Publish implements store.Store.
func (s *Store) Publish(ctx context.Context, from, to string) error {
	return s.move(ctx, from, to, false, nil)
}

// PublishMatching implements store.Copier.
func (s *Store) PublishMatching(ctx context.Context, from, to string, hash [16]byte) error {
	return s.move(ctx, from, to, false, &hash)
}

// Replace implements store.Store.
func (s *Store) Replace(ctx context.Context, from, to string) error {
	return s.move(ctx, from, to, true, nil)
}

func (s *Store) move(ctx context.Context, from, to string, overwrite bool, hash *[16]byte) error {
	source, err := s.head(ctx, from, nil)
	if err != nil {
		return err
	}
	w := source.copyTo(to)
	w.overwrite, w.hash, w.metadata[metaWrite] = overwrite, hash, source.copyID()
	if isDraft(from) {
		return s.moveDraft(ctx, source.Entry, w)
	}
	recordPath, err := s.copyInParts(ctx, source.Entry, w, path.Dir(from))
	if err != nil {
		return err
	}
	if err := s.erase(ctx, from, recordPath); err != nil {
		return s.unknown("publish", to, err) // both names exist, as after a crash
	}
	return nil
}

// moveDraft copies in a way that cannot be aborted, since nobody takes a draft over.
func (s *Store) moveDraft(ctx context.Context, source store.Entry, w write) error {
	if err := s.confirmFree(ctx, w); err != nil {
		return err
	}
	if err := s.copyObject(ctx, source, w, path.Dir(source.Path)); err != nil {
		return err
	}
	if err := s.eraseOnly(ctx, source); err != nil {
		return s.unknown("publish", w.path, err)
	}
	return nil
}

// MoveDir implements store.Store. It goes on until a listing is empty, because a Publish that was
// under way may have added a record or a file since the last one.
func (s *Store) MoveDir(ctx context.Context, from, to string) error {
	if store.Within(from, to) {
		return s.fail("move", from, fs.ErrInvalid)
	}
	const patience = 20
	for round := range patience {
		var files []string
		err := s.listAll(ctx, below(from), nil, func(page listing) error {
			for _, e := range page.objects {
				if !strings.HasSuffix(e.Path, "/") {
					files = append(files, e.Path)
				}
			}
			return nil
		})
		switch {
		case err != nil:
			return err
		case len(files) == 0:
			if err := s.removeDirs(ctx, from); round == 0 || !isMissing(err) {
				return err
			}
			return nil
		}
		if err := s.moveFiles(ctx, files, from, to); err != nil {
			return err
		}
	}
	return s.fail("move", from, store.ErrChanged)
}

func (s *Store) moveFiles(ctx context.Context, files []string, from, to string) error {
	for _, record := range files {
		if isRecord(record) {
			if err := s.abortRecorded(ctx, record); err != nil {
				return err
			}
		}
	}
	for batch := range slices.Chunk(files, pageSize) {
		errs := store.Each(len(batch), parallel, func(i int) error {
			if isRecord(batch[i]) {
				return nil
			}
			return s.copyIfAbsent(ctx, batch[i], below(to)+store.Rel(from, batch[i]))
		})
		var copied []string
		for i, p := range batch {
			if err := errs.At(i); err == nil {
				copied = append(copied, p)
			} else if !isMissing(err) {
				return err
			}
		}
		if err := s.erase(ctx, copied...); err != nil {
			return err
		}
	}
	return nil
}

// copyIfAbsent copies an object, unless an interrupted move has done so.
func (s *Store) copyIfAbsent(ctx context.Context, from, to string) error {
	source, err := s.head(ctx, from, nil)
	if err != nil {
		return err
	}
	w := source.copyTo(to)
	switch there, err := s.head(ctx, to, nil); {
	case err == nil && isState(from):
		return nil
	case err == nil && (there.writeID() == w.writeID() || there.ID == source.ID):
		return s.verified(ctx, source.Entry, w, func() error { return nil })
	case err == nil:
		return s.fail("move", to, fs.ErrExist)
	case !isMissing(err):
		return err
	}
	return s.copyObject(ctx, source.Entry, w, path.Dir(from))
}
