package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bale/bale/store"
)

const (
	// An object up to this size is fetched whole, once, however it is read.
	smallObject = 256 << 10
	// A reader that goes straight on gets ever longer ranges, up to this.
	longestRange = 256 << 20
)

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, e store.Entry) (store.File, error) {
	return &file{ctx: ctx, store: s, entry: e}, nil
}

type file struct {
	ctx   context.Context
	store *Store
	entry store.Entry

	mu    sync.Mutex
	whole []byte
	idle  *stream // where the latest read stopped
}

// A stream is the reply to a request for a range. Its body is nil when it has been used up.
type stream struct {
	body        io.ReadCloser
	at, end     int64
	rangeLength int64
}

func (r *stream) close() {
	if r != nil && r.body != nil {
		_ = r.body.Close() // nothing more is wanted of it
		r.body = nil
	}
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, f.store.fail("read", f.entry.Path, fs.ErrInvalid)
	}
	n := int(max(min(int64(len(p)), f.entry.Size-offset), 0))
	var err error
	switch {
	case n == 0:
	case f.entry.Size <= smallObject:
		err = f.readSmall(p[:n], offset)
	default:
		err = f.readLarge(p[:n], offset)
	}
	if err != nil {
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) readSmall(p []byte, offset int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.whole == nil {
		if int64(len(p)) == f.entry.Size {
			return f.fill(new(stream), p)
		}
		whole := make([]byte, f.entry.Size)
		if err := f.fill(new(stream), whole); err != nil {
			return err
		}
		f.whole = whole
	}
	copy(p, f.whole[offset:])
	return nil
}

func (f *file) readLarge(p []byte, offset int64) error {
	r := f.swapIdle(nil)
	if r == nil || r.at != offset {
		r.close()
		r = &stream{at: offset}
	}
	err := f.fill(r, p)
	f.swapIdle(r).close()
	return err
}

func (f *file) swapIdle(r *stream) *stream {
	f.mu.Lock()
	defer f.mu.Unlock()
	r, f.idle = f.idle, r
	return r
}

// fill reads p from r, and asks again from where it stands if the connection breaks.
func (f *file) fill(r *stream, p []byte) error {
	for failures := 0; len(p) > 0; {
		if r.body == nil {
			if err := f.request(r, int64(len(p))); err != nil {
				return f.store.fail("read", f.entry.Path, err)
			}
		}
		n, err := io.ReadFull(r.body, p[:min(int64(len(p)), r.end-r.at)])
		p, r.at = p[n:], r.at+int64(n)
		if err != nil || r.at == r.end {
			r.close()
		}
		if err != nil {
			if failures++; failures == attempts || pause(f.ctx, failures) != nil {
				// Not wrapped: an EOF here is the connection's, not the file's.
				return f.store.fail("read", f.entry.Path, errors.Join(f.ctx.Err(), errors.New("the connection broke: "+err.Error())))
			}
		}
	}
	return nil
}

func (f *file) request(r *stream, wanted int64) error {
	r.rangeLength = max(wanted, min(8*r.rangeLength, longestRange))
	r.end = min(r.at+r.rangeLength, f.entry.Size)
	in := &s3.GetObjectInput{Bucket: &f.store.bucket, Key: key(f.entry.Path), VersionId: heldVersion(f.entry)}
	if r.at > 0 || r.end < f.entry.Size {
		in.Range = aws.String(fmt.Sprintf("bytes=%d-%d", r.at, r.end-1))
	}
	out, err := f.store.getObject(f.ctx, in)
	if code(err) == "InvalidRange" {
		return store.ErrChanged
	} else if err != nil {
		return err
	}
	r.body = out.Body
	// The ETag is compared here because a server may ignore If-Match.
	switch {
	case plainETag(out.ETag) != f.entry.ID.ETag, in.Range == nil && out.ContentLength != nil && *out.ContentLength != f.entry.Size:
		err = store.ErrChanged
	case in.Range != nil && !strings.HasPrefix(aws.ToString(out.ContentRange), fmt.Sprintf("bytes %d-%d/", r.at, r.end-1)):
		err = errors.New("the server sent another range than was asked for")
	}
	if err != nil {
		r.close()
	} else if f.entry.Version == "" {
		f.store.recent.remember(f.entry, out)
	}
	return err
}

func (f *file) Close() error {
	f.swapIdle(nil).close()
	return nil
}

// readAll returns the content and description of one of bale's own small objects.
func (s *Store) readAll(ctx context.Context, path string) ([]byte, *s3.GetObjectOutput, error) {
	for failures := 1; ; failures++ {
		out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: key(path)})
		if err != nil {
			return nil, nil, s.fail("read", path, err)
		}
		content, err := io.ReadAll(io.LimitReader(out.Body, smallObject))
		if err = errors.Join(err, out.Body.Close()); err == nil || failures == attempts {
			return content, out, s.fail("read", path, err)
		}
	}
}
