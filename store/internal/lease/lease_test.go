package lease

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bale/bale/store"
)

type sharedFile struct {
	sync.Mutex
	content []byte
	written time.Time
}

// handle is a File whose holder can be cut off from the store.
type handle struct {
	*sharedFile
	seen   []byte
	cutOff atomic.Bool
}

func (h *handle) swap(content []byte, conflict error) error {
	h.Lock()
	defer h.Unlock()
	switch {
	case h.cutOff.Load():
		return errors.New("no route")
	case !bytes.Equal(h.content, h.seen):
		return conflict
	}
	h.content, h.seen, h.written = content, content, time.Now()
	return nil
}

func (h *handle) Create(_ context.Context, c []byte) error { return h.swap(c, fs.ErrExist) }
func (h *handle) Seize(_ context.Context, c []byte) error  { return h.swap(c, store.ErrLocked) }
func (h *handle) Renew(_ context.Context, c []byte) error  { return h.swap(c, store.ErrLocked) }
func (h *handle) Remove(context.Context) error             { return h.swap(nil, nil) }

func (h *handle) Read(context.Context) ([]byte, time.Duration, error) {
	h.Lock()
	defer h.Unlock()
	h.seen = h.content
	return h.content, time.Since(h.written), nil
}

func acquire(t *testing.T, h *handle, want error) store.Lock {
	t.Helper()
	l, err := Acquire(t.Context(), h, "dir", 0)
	if !errors.Is(err, want) {
		t.Fatalf("Acquire: %v, want %v", err, want)
	}
	return l
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestLiveHolderKeepsTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := new(sharedFile)
		l := acquire(t, &handle{sharedFile: file}, nil)
		time.Sleep(10 * defaultTTL)
		acquire(t, &handle{sharedFile: file}, store.ErrLocked)
		expect(t, l.Check(t.Context()), nil)
		expect(t, l.Release(t.Context()), nil)
		expect(t, l.Check(t.Context()), store.ErrLocked)
		expect(t, acquire(t, &handle{sharedFile: file}, nil).Release(t.Context()), nil)
	})
}

func TestSilentHolderLosesTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := new(sharedFile)
		silent := &handle{sharedFile: file}
		first := acquire(t, silent, nil)
		silent.cutOff.Store(true)
		time.Sleep(defaultTTL - time.Second)
		expect(t, first.Check(t.Context()), store.ErrLocked)
		acquire(t, &handle{sharedFile: file}, store.ErrLocked)
		time.Sleep(2 * time.Second)
		second := acquire(t, &handle{sharedFile: file}, nil)

		silent.cutOff.Store(false)
		expect(t, first.Check(t.Context()), store.ErrLocked)
		expect(t, first.Release(t.Context()), nil)
		acquire(t, &handle{sharedFile: file}, store.ErrLocked)
		expect(t, second.Release(t.Context()), nil)
	})
}

func TestLockOfAnEndedProcessIsFreeAtOnce(t *testing.T) {
	dead := newHolder()
	if dead.Kernel == "" {
		t.Skip("this system does not name its process namespace")
	}
	process := exec.Command("true")
	expect(t, process.Run(), nil)
	dead.PID = process.Process.Pid
	elsewhere := dead
	elsewhere.Kernel = "another machine"

	acquire(t, &handle{sharedFile: &sharedFile{content: elsewhere.next(), written: time.Now()}}, store.ErrLocked)
	l := acquire(t, &handle{sharedFile: &sharedFile{content: dead.next(), written: time.Now()}}, nil)
	expect(t, l.Release(t.Context()), nil)
}
