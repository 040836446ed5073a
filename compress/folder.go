package compress

import (
	"context"
	"path"
	"sync"
	"sync/atomic"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A folder is a directory whose tasks share a draft. That is made only if one of them writes.
type folder struct {
	at     store.Location
	traits store.Traits
	users  atomic.Int64
	syncs  *commit.SyncGroup
	// bare is set if a listing has shown no sidecar, which could be left from an earlier file.
	bare bool

	once  sync.Once
	draft *commit.Draft
	err   error
}

// newFolder returns a folder that its caller is using.
func newFolder(ctx context.Context, at store.Location, syncs *commit.SyncGroup) (*folder, error) {
	traits, err := at.Store.Traits(ctx, at.Path)
	if err != nil {
		return nil, err
	}
	f := &folder{at: at, traits: traits, syncs: syncs}
	f.users.Add(1)
	return f, nil
}

func (f *folder) open(ctx context.Context) (*commit.Draft, error) {
	f.once.Do(func() {
		if f.draft, f.err = commit.NewDraft(ctx, f.at); f.err == nil {
			f.draft.SyncWith(f.syncs)
		}
	})
	return f.draft, f.err
}

// publish gives a file of the draft its name, which a file had a moment ago if taken is set.
func (f *folder) publish(ctx context.Context, name string, taken, replace bool) error {
	if taken || !f.bare {
		if err := f.removeSidecars(ctx, name); err != nil {
			return err
		}
	}
	if replace {
		return f.draft.Replace(ctx, name)
	}
	return f.draft.Publish(ctx, name)
}

// removeSidecars keeps those of an earlier file from meeting a new one of its name.
func (f *folder) removeSidecars(ctx context.Context, name string) error {
	for _, sidecar := range plan.SidecarNames(name) {
		// Hadoop reads checksum files only on a local disk.
		if f.traits.Parallel == 0 || path.Ext(sidecar) != ".crc" {
			if err := f.at.Store.Remove(ctx, path.Join(f.at.Path, sidecar)); err != nil {
				return err
			}
		}
	}
	return nil
}
