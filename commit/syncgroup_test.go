package commit_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
)

// A flushing store knows which files are not durable yet, and refuses to publish those.
type flushing struct {
	store.Store
	unsynced map[string]bool
	flushes  int
	failure  error // of the next flush only
}

func (s *flushing) CreateUnsynced(ctx context.Context, path string, attrs store.Attrs) (store.Stage, error) {
	s.unsynced[path] = true
	return s.Create(ctx, path, attrs)
}

func (s *flushing) Flush(context.Context, ...string) (err error) {
	s.flushes++
	if err, s.failure = s.failure, nil; err == nil {
		clear(s.unsynced)
	}
	return err
}

func (s *flushing) Publish(ctx context.Context, from, to string) error {
	if s.unsynced[from] {
		return errors.New("published before it was durable")
	}
	return s.Store.Publish(ctx, from, to)
}

func TestAGroupIsFlushedOnceBeforeAnyOfItIsPublished(t *testing.T) {
	const files = 100
	for _, failure := range []error{nil, errors.New("the disk failed")} {
		ctx, group := t.Context(), new(commit.SyncGroup)
		s := &flushing{Store: local.Store{}, unsynced: map[string]bool{}, failure: failure}
		var drafts [2]*commit.Draft
		for i := range drafts {
			dir, err := local.Locate(t.TempDir())
			if dir.Store = s; err == nil {
				drafts[i], err = commit.NewDraft(ctx, dir)
			}
			if err != nil {
				t.Fatal(err)
			}
			drafts[i].SyncWith(group)
		}
		for i := range files {
			if err := drafts[i%2].WriteFile(ctx, strconv.Itoa(i), []byte("x"), store.Attrs{}); err != nil {
				t.Fatal(err)
			}
		}
		for i := files - len(s.unsynced); i < files; i++ {
			if err := drafts[i%2].Publish(ctx, strconv.Itoa(i)); !errors.Is(err, failure) {
				t.Fatalf("publishing file %d: got %v, want %v", i, err, failure)
			}
		}
		if err := errors.Join(drafts[0].Close(ctx), drafts[1].Close(ctx)); err != nil || failure == nil && s.flushes != 1 {
			t.Errorf("%d flushes, and error %v", s.flushes, err)
		}
	}
}
