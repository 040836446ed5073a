package s3

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/store"
)

const (
	partsAtOnce   = 3
	firstPartSize = 8 << 20
)

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, path string, attrs store.Attrs) (store.Stage, error) {
	return &stage{ctx: ctx, store: s, write: newWrite(path, parseSettings(attrs.Extra)), sending: pipeline.NewQueue[sentPart](partsAtOnce)}, nil
}

// A stage becomes one PUT if it fits in a part, and a multipart upload if not.
type stage struct {
	ctx     context.Context
	store   *Store
	write   write
	buffer  []byte
	upload  *upload
	sending *pipeline.Queue[sentPart]
	parts   []types.CompletedPart
	err     error
}

type sentPart struct {
	part   types.CompletedPart
	buffer []byte
	err    error
}

// partSize grows, so that S3's 10,000 parts can hold an object of terabytes.
func (t *stage) partSize() int { return firstPartSize << ((len(t.parts) + t.sending.Len()) / 1000) }

func (t *stage) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && t.err == nil {
		if len(t.buffer) == t.partSize() {
			t.send()
			continue
		}
		n := min(len(p)-written, t.partSize()-len(t.buffer))
		if t.upload != nil || len(t.buffer)+n > firstPartSize/8 { // growing by steps would copy a part many times
			t.buffer = slices.Grow(t.buffer, t.partSize()-len(t.buffer))
		}
		t.buffer = append(t.buffer, p[written:written+n]...)
		written += n
	}
	return written, t.err
}

func (t *stage) send() {
	if t.upload == nil {
		if t.upload, t.err = t.store.startUpload(t.ctx, t.write, path.Dir(t.write.path)); t.err != nil {
			return
		}
	}
	u, content, number := t.upload, t.buffer, int32(len(t.parts)+t.sending.Len()+1)
	t.sending.Submit(func() sentPart {
		part, err := u.sendPart(t.ctx, number, content)
		return sentPart{part, content[:0], err}
	})
	t.buffer = nil
	t.collect(partsAtOnce - 1)
}

// collect waits until no more than keep parts are on their way.
func (t *stage) collect(keep int) {
	for t.sending.Len() > keep {
		sent := t.sending.Next()
		t.parts, t.buffer = append(t.parts, sent.part), sent.buffer
		if t.err == nil {
			t.err = sent.err
		}
	}
}

func (t *stage) Close() error {
	defer t.Abort()
	if t.err == nil && t.upload == nil {
		return t.store.put(t.ctx, t.write, t.buffer)
	}
	if t.err == nil {
		t.send()
	}
	if t.collect(0); t.err != nil {
		return t.err
	}
	if err := t.upload.complete(t.ctx, t.parts); err != nil {
		return err
	}
	recordPath := t.upload.recordPath
	t.upload = nil
	return t.store.erase(t.ctx, recordPath)
}

func (t *stage) Abort() {
	t.collect(0)
	if t.upload != nil {
		t.upload.abandon(t.ctx)
	}
	t.upload, t.buffer, t.err = nil, nil, fs.ErrClosed
}
