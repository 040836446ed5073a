package commit

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/bale/bale/store"
)

// filesPerFlush is how many files are written before the disk is set to work on them, so that the
// last flush has little left to wait for.
const filesPerFlush = 2000

// A groupSync makes many files durable together. A nil one has nothing to do.
type groupSync struct {
	store store.Flusher
	dir   string
	files atomic.Int64

	flushing sync.Mutex
	// err is kept, since a volume reports a failed write only once.
	err      error
	finished bool
}

func (g *groupSync) create(ctx context.Context, path string, attrs store.Attrs) (store.Stage, error) {
	if g.files.Add(1)%filesPerFlush == 0 && g.flushing.TryLock() {
		go func() {
			defer g.flushing.Unlock()
			g.err = cmp.Or(g.err, g.store.Flush(ctx, g.dir))
		}()
	}
	return g.store.CreateUnsynced(ctx, path, attrs)
}

// finish makes every file durable. All of them have been closed.
func (g *groupSync) finish(ctx context.Context) error {
	if g == nil {
		return nil
	}
	g.flushing.Lock()
	defer g.flushing.Unlock()
	if !g.finished {
		g.err, g.finished = cmp.Or(g.err, g.store.Flush(ctx, g.dir)), true
	}
	return g.err
}

// wait returns once no flush is under way.
func (g *groupSync) wait() {
	if g != nil {
		g.flushing.Lock()
		defer g.flushing.Unlock()
	}
}
