// Package lease makes a lock out of a file that its holder keeps touching, for stores that have no
// locks of their own. The lock is free once the file has stood still for TTL by the store's clock,
// or at once if its holder was a process of this machine that has ended.
//
// A holder can stall past its lease and wake up unaware. The commit protocol, not this package,
// makes its late actions harmless.
package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/bale/bale/store"
)

// defaultTTL is how long a lock outlives its holder's last sign of life.
const defaultTTL = time.Minute

// A File is one holder's handle on a lock file. Its methods are called one at a time. Each write
// is given new content; a store that can touch the file instead may ignore that of Renew.
type File interface {
	// Create makes the file, or fails with fs.ErrExist.
	Create(ctx context.Context, content []byte) error
	// Read returns the content and how long ago, by the store's clock, it was last written, or
	// fails with fs.ErrNotExist.
	Read(ctx context.Context) (content []byte, age time.Duration, err error)
	// Seize replaces the file, provided that it is still as Read saw it; else store.ErrLocked.
	Seize(ctx context.Context, content []byte) error
	// Renew writes the file, provided that it is still this holder's; else store.ErrLocked.
	Renew(ctx context.Context, content []byte) error
	// Remove deletes the file if it is still this holder's.
	Remove(ctx context.Context) error
}

// Acquire takes the lock, or fails at once with store.ErrLocked. name is for messages, and a ttl
// of 0 means defaultTTL.
func Acquire(ctx context.Context, file File, name string, ttl time.Duration) (store.Lock, error) {
	if ttl <= 0 {
		ttl = defaultTTL
	}
	l := &lock{file: file, name: name, ttl: ttl, holder: newHolder(), renewed: now(), stopped: make(chan struct{})}
	if err := l.take(ctx); err != nil {
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.keepAlive(ctx)
	return l, nil
}

type lock struct {
	file    File
	name    string
	ttl     time.Duration
	stop    context.CancelFunc
	stopped chan struct{}

	writing sync.Mutex // guards file and holder
	holder  holder

	mu      sync.Mutex
	renewed time.Time // when the last successful write began
	lost    bool
}

// now has no monotonic reading, since that clock stops while a machine is suspended.
func now() time.Time { return time.Now().Round(0) }

func (l *lock) take(ctx context.Context) error {
	// The file can vanish between Create and Read, when its holder finishes.
	for range 3 {
		err := l.file.Create(ctx, l.holder.next())
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		content, age, err := l.file.Read(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		var other holder
		_ = json.Unmarshal(content, &other) // a lock that cannot be read expires like any other
		if other.ID == l.holder.ID || age > l.ttl || other.hasEnded() {
			return l.file.Seize(ctx, l.holder.next())
		}
		return fmt.Errorf("%s: %w (process %d on %q; if that is dead, the lock frees itself in %s)",
			l.name, store.ErrLocked, other.PID, other.Host, (l.ttl - max(age, 0)).Round(time.Second))
	}
	return fmt.Errorf("%s: %w", l.name, store.ErrLocked)
}

func (l *lock) keepAlive(ctx context.Context) {
	defer close(l.stopped)
	ticker := time.NewTicker(l.ttl / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// A write is never cut short by Release, which could then not tell whose the file is.
			if err := l.renew(context.WithoutCancel(ctx)); errors.Is(err, store.ErrLocked) {
				return
			}
		}
	}
}

func (l *lock) renew(ctx context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if _, lost := l.state(); lost {
		return l.lostError()
	}
	ctx, cancel := context.WithTimeout(ctx, max(l.ttl/2, 5*time.Second))
	defer cancel()
	began := now()
	err := l.file.Renew(ctx, l.holder.next())
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.renewed = began
	} else if errors.Is(err, store.ErrLocked) {
		l.lost = true
	}
	return err
}

func (l *lock) state() (fresh, lost bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return now().Sub(l.renewed) < l.ttl/2, l.lost
}

func (l *lock) lostError() error {
	return fmt.Errorf("%s: the lock was lost: %w", l.name, store.ErrLocked)
}

// Check costs a call only when the lease is more than half spent.
func (l *lock) Check(ctx context.Context) error {
	if fresh, lost := l.state(); fresh && !lost {
		return nil
	}
	err := l.renew(ctx)
	if err != nil && !errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("%s: cannot renew the lock, so perhaps %w: %w", l.name, store.ErrLocked, err)
	}
	return err
}

func (l *lock) Release(ctx context.Context) error {
	l.stop()
	<-l.stopped
	// Not every store can delete conditionally, so the lease must be good now.
	err := l.Check(ctx)
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	wasLost := l.lost
	l.lost = true
	l.mu.Unlock()
	switch {
	case wasLost:
		return nil
	case err != nil:
		return err
	}
	return l.file.Remove(ctx)
}
