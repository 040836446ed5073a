package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/store"
)

// A Hash is the XXH3-128 of a file's bytes.
type Hash [16]byte

// Sum returns the hash of data.
func Sum(data []byte) Hash { return xxh3.Hash128(data).Bytes() }

// ErrMismatch means that the store does not hold the bytes that were written to it.
var ErrMismatch = errors.New("reads back differently from what was written")

const (
	writeSize = 256 << 10 // stays in the processor's cache
	readSize  = 1 << 20
	// remoteReadSize is larger, because each read of a remote store is a request.
	remoteReadSize = 8 << 20
)

var (
	writeBuffers = sync.Pool{New: func() any { return new([writeSize]byte) }}
	readBuffers  = sync.Pool{New: func() any { return new([readSize]byte) }}
)

// A File is a new file under a private name. Writes are buffered.
type File struct {
	ctx   context.Context //nolint:containedctx // Write has no context of its own.
	at    store.Location
	stage store.Stage
	hash  *xxh3.Hasher
	size  int64
	buf   []byte
	entry store.Entry
	// closed, if set, is called once the store has all of the file.
	closed func()
}

// Create starts a file. The caller must Close or Abort it.
func Create(ctx context.Context, at store.Location, attrs store.Attrs) (*File, error) {
	return create(ctx, at.Store.Create, at, attrs)
}

func create(ctx context.Context, start func(context.Context, string, store.Attrs) (store.Stage, error), at store.Location, attrs store.Attrs) (*File, error) {
	stage, err := start(ctx, at.Path, attrs)
	if err != nil {
		return nil, err
	}
	buf, _ := writeBuffers.Get().(*[writeSize]byte)
	return &File{ctx: ctx, at: at, stage: stage, hash: xxh3.New(), buf: buf[:0]}, nil
}

func (f *File) Write(p []byte) (int, error) {
	if len(p) > cap(f.buf)-len(f.buf) || len(p) >= writeSize/2 {
		if err := f.flush(); err != nil {
			return 0, err
		}
	}
	f.size += int64(len(p))
	if len(p) >= writeSize/2 {
		return len(p), f.put(p)
	}
	f.buf = append(f.buf, p...)
	return len(p), nil
}

func (f *File) flush() error {
	p := f.buf
	f.buf = f.buf[:0]
	return f.put(p)
}

func (f *File) put(p []byte) error {
	if err := f.ctx.Err(); err != nil || len(p) == 0 {
		return err
	}
	_, _ = f.hash.Write(p)
	_, err := f.stage.Write(p)
	return err
}

// Close makes the file durable, reads it back, and fails with ErrMismatch unless the store holds
// exactly what was written.
func (f *File) Close() error {
	err := f.flush()
	f.releaseBuffer()
	if err != nil {
		return err
	}
	if err := f.stage.Close(); err != nil {
		return err
	}
	if f.closed != nil {
		f.closed()
	}
	if f.entry, err = f.at.Store.Stat(f.ctx, f.at.Path); err != nil {
		return err
	}
	stored, err := HashFile(f.ctx, f.at.Store, f.entry)
	if err == nil && (f.entry.Size != f.size || stored != f.Hash()) {
		return fmt.Errorf("%s: %w", f.at, ErrMismatch)
	}
	return err
}

// SetModTime changes the time that the file gets when it is closed, if the store lets it.
func (f *File) SetModTime(t time.Time) {
	if s, ok := f.stage.(store.Retimer); ok {
		s.SetModTime(t)
	}
}

// Abort discards a file that has not been closed.
func (f *File) Abort() {
	f.releaseBuffer()
	f.stage.Abort()
}

func (f *File) releaseBuffer() {
	if cap(f.buf) == writeSize {
		writeBuffers.Put((*[writeSize]byte)(f.buf[:writeSize]))
	}
	f.buf = nil
}

// Size returns the number of bytes written.
func (f *File) Size() int64 { return f.size }

// Hash returns the hash of a closed file.
func (f *File) Hash() Hash { return f.hash.Sum128().Bytes() }

// Entry describes a closed file, so that it can be opened.
func (f *File) Entry() store.Entry { return f.entry }

// HashFile reads the file that e describes and returns its hash.
func HashFile(ctx context.Context, s store.Reader, e store.Entry) (Hash, error) {
	return hashRange(ctx, s, e, 0, e.Size)
}

func hashRange(ctx context.Context, s store.Reader, e store.Entry, start, end int64) (Hash, error) {
	hash := xxh3.New()
	err := copyRange(ctx, hash, s, e, start, end)
	return hash.Sum128().Bytes(), err
}

// Copy writes all of the file that e describes to w.
func Copy(ctx context.Context, w io.Writer, s store.Reader, e store.Entry) error {
	return copyRange(ctx, w, s, e, 0, e.Size)
}

func copyRange(ctx context.Context, w io.Writer, s store.Reader, e store.Entry, start, end int64) error {
	f, err := s.Open(ctx, e)
	if err != nil {
		return err
	}
	defer f.Close()
	pooled, _ := readBuffers.Get().(*[readSize]byte)
	defer readBuffers.Put(pooled)
	buf := pooled[:]
	if e.Size > remoteReadSize {
		if traits, err := s.Traits(ctx, path.Dir(e.Path)); err != nil {
			return err
		} else if traits.Parallel > 0 {
			buf = make([]byte, remoteReadSize)
		}
	}
	for offset := start; offset < end; offset += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), end-offset)]
		if n, err := f.ReadAt(buf, offset); n < len(buf) && errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: %w", s.URL(e.Path), store.ErrChanged)
		} else if n < len(buf) {
			return err
		}
		if _, err := w.Write(buf); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// NewID returns eight random letters, for a name that nobody else will choose.
func NewID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	for i, b := range id {
		id[i] = 'a' + b%26
	}
	return string(id)
}

var private = store.Attrs{Mode: 0o700}

// syncAll syncs directories together, so that a journalling file system commits once.
func syncAll(ctx context.Context, s store.Writer, dirs ...string) error {
	const together = 16
	return store.Each(len(dirs), together, func(i int) error { return s.Sync(ctx, dirs[i]) }).First()
}
