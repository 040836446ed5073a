package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/lease"
)

// Lock implements store.Store.
func (s *Store) Lock(ctx context.Context, dir string) (store.Lock, error) {
	file := &lockFile{store: s, dir: dir, path: path.Join(dir, store.StateDir, store.LockName)}
	lock, err := lease.Acquire(ctx, file, s.URL(dir), s.options.LockTTL)
	if err != nil {
		return nil, err
	}
	s.locks.add(file)
	return heldLock{lock, file}, nil
}

type heldLock struct {
	store.Lock
	file *lockFile
}

func (l heldLock) Release(ctx context.Context) error {
	defer l.file.store.locks.remove(l.file)
	return l.Lock.Release(ctx)
}

// takenLocks are those that this process has not released. A directory has several if one holder
// has taken over from another, which must stay fenced off after its successor has left.
type takenLocks struct {
	mu    sync.Mutex
	files []*lockFile
}

func (t *takenLocks) add(f *lockFile) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = append(t.files, f)
}

func (t *takenLocks) remove(f *lockFile) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = slices.DeleteFunc(t.files, func(other *lockFile) bool { return other == f })
}

// latest returns the lock of dir that was taken last, or nil.
func (t *takenLocks) latest(dir string) *lockFile {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range slices.Backward(t.files) {
		if f.dir == dir {
			return f
		}
	}
	return nil
}

// confirmLock asks the server whether this process still holds the lock, if it has taken one on
// the directory that p belongs to. Nothing else stops a stalled holder from starting afresh in a
// directory that was moved away, since S3 needs no directory to write in.
func (s *Store) confirmLock(ctx context.Context, p string) error {
	dir := path.Dir(p)
	for isState(below(dir)) {
		dir = path.Dir(dir)
	}
	if file := s.locks.latest(dir); file != nil {
		_, err := file.confirm(ctx)
		return err
	}
	return nil
}

// A lockFile implements lease.File.
type lockFile struct {
	store     *Store
	dir, path string
	first     []byte              // the content with which the lock was taken
	seen      *s3.GetObjectOutput // by Read
}

func (f *lockFile) Create(ctx context.Context, content []byte) error {
	f.first = content
	w := newWrite(f.path, settings{})
	if err := f.store.confirmFree(ctx, w); err != nil {
		return err
	}
	return f.store.put(ctx, w, content)
}

func (f *lockFile) Read(ctx context.Context) ([]byte, time.Duration, error) {
	content, out, err := f.store.readAll(ctx, f.path)
	if err != nil {
		return nil, 0, err
	}
	f.seen = out
	now, ok := middleware.GetServerTime(out.ResultMetadata)
	if !ok {
		now = time.Now()
	}
	// Both times are cut to the second.
	return content, now.Sub(aws.ToTime(out.LastModified)) - time.Second, nil
}

func (f *lockFile) Seize(ctx context.Context, content []byte) error {
	return f.overwrite(ctx, f.seen, content)
}

func (f *lockFile) Renew(ctx context.Context, content []byte) error {
	// Some servers let If-Match pass on a missing key, so look first.
	current, err := f.confirm(ctx)
	if err != nil {
		return err
	}
	return f.overwrite(ctx, current, content)
}

// confirm describes the lock object if it is still this holder's.
func (f *lockFile) confirm(ctx context.Context) (*s3.GetObjectOutput, error) {
	content, out, err := f.store.readAll(ctx, f.path)
	if isMissing(err) || err == nil && !lease.SameHolder(content, f.first) {
		return nil, f.store.fail("lock", f.dir, store.ErrLocked)
	}
	return out, err
}

func (f *lockFile) overwrite(ctx context.Context, old *s3.GetObjectOutput, content []byte) error {
	s := f.store
	err := f.putIf(ctx, content, old.ETag, nil)
	if status(err) == http.StatusPreconditionFailed || status(err) == http.StatusNotFound {
		_, err = f.confirm(ctx) // it may have met its own first try
	} else {
		err = s.fail("lock", f.dir, err)
	}
	if version := aws.ToString(old.VersionId); err == nil && version != "" && version != nullVersion {
		_ = s.deleteOne(ctx, deletion{path: f.path, version: version}) // else Remove will
	}
	return err
}

func (f *lockFile) putIf(ctx context.Context, content []byte, match, noneMatch *string) error {
	_, err := f.store.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &f.store.bucket, Key: key(f.path), Body: bytes.NewReader(content), IfMatch: match, IfNoneMatch: noneMatch,
	})
	return err
}

func (f *lockFile) Remove(ctx context.Context) error {
	_, err := f.confirm(ctx)
	if err == nil {
		err = f.store.erase(ctx, f.path)
	}
	if err != nil && !errors.Is(err, store.ErrLocked) {
		return err
	}
	if err := f.store.removeDir(ctx, path.Dir(f.path)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
