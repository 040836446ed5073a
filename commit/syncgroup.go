package commit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bale/bale/store"
)

const (
	// fewFiles are synced one by one, since a flush also waits for what others have written to the volume.
	fewFiles = 64
	// filesPerFlush is how many files may wait before the disk is set to work on them, so that the
	// last flush has little left to do.
	filesPerFlush = 2000
)

// A SyncGroup makes the files of drafts on one store durable together: at the latest when one of
// them is published, instead of each at its Close. The zero value is ready for use.
type SyncGroup struct {
	created atomic.Int64

	mu       sync.Mutex
	unsynced map[draftFile]bool // closed files

	flushing sync.Mutex
	err      error // is kept, since a volume reports a failed write only once
}

type draftFile struct {
	draft *Draft
	name  string
}

func (g *SyncGroup) lazy() bool { return g.created.Load() > fewFiles }

func (g *SyncGroup) create(ctx context.Context, d *Draft, name string, attrs store.Attrs) (*File, error) {
	if g.created.Add(1) <= fewFiles {
		return Create(ctx, d.Location(name), attrs)
	}
	f, err := create(ctx, d.flusher.CreateUnsynced, d.Location(name), attrs)
	if err == nil {
		f.closed = func() { g.add(ctx, draftFile{d, name}) }
	}
	return f, err
}

func (g *SyncGroup) add(ctx context.Context, f draftFile) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.unsynced == nil {
		g.unsynced = map[draftFile]bool{}
	}
	if g.unsynced[f] = true; len(g.unsynced) >= filesPerFlush && g.flushing.TryLock() {
		go func() {
			defer g.flushing.Unlock()
			g.flushAll(ctx, f.draft)
		}()
	}
}

func (g *SyncGroup) holds(d *Draft, name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.unsynced[draftFile{d, name}]
}

// flush makes durable every closed file, and the directories of d.
func (g *SyncGroup) flush(ctx context.Context, d *Draft) error {
	g.flushing.Lock()
	defer g.flushing.Unlock()
	g.flushAll(ctx, d)
	return g.err
}

// flushAll runs with flushing held. After a failure files stay unsynced, and so are never published.
func (g *SyncGroup) flushAll(ctx context.Context, d *Draft) {
	g.mu.Lock()
	files := slices.Collect(maps.Keys(g.unsynced))
	g.mu.Unlock()
	homes := map[string]bool{d.home: true}
	for _, f := range files {
		homes[f.draft.home] = true
	}
	if g.err = cmp.Or(g.err, d.flusher.Flush(ctx, slices.Collect(maps.Keys(homes))...)); g.err != nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, f := range files {
		delete(g.unsynced, f)
	}
}

// leave forgets a draft that is about to be removed.
func (g *SyncGroup) leave(d *Draft) {
	g.flushing.Lock()
	defer g.flushing.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.unsynced, func(f draftFile, _ bool) bool { return f.draft == d })
}
