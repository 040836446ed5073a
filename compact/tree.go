package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A tree is what Run, Undo and Vacuum have in common: the walk, the attics and the account.
type tree struct {
	root   store.Location
	opts   Common
	traits store.Traits
	attic  commit.Attic
	log    *log
	// everything makes the walk enter directories that are not data.
	everything bool

	attics map[string]bool // of the directories walked
	jobs   sync.Map        // from a directory in which a job may be writing to the sign of that
	hook   sync.Mutex
}

func newTree(ctx context.Context, root store.Location, o Common) (*tree, error) {
	o.Limits, o.Progress = o.OrDefault(), work.OrSilent(o.Progress)
	traits, err := root.Store.Traits(ctx, root.Path)
	if err != nil {
		return nil, err
	}
	return &tree{
		root: root, opts: o, traits: traits, attics: map[string]bool{},
		attic: commit.Attic{Dir: o.Attic, Outside: root.Path},
		log:   &log{room: o.Memory / 16},
	}, nil
}

func (t *tree) mustExist(ctx context.Context) error {
	e, err := t.root.Store.Stat(ctx, t.root.Path)
	if err == nil && e.Type != store.Directory {
		return fmt.Errorf("%s is not a directory; name the directory that holds it", t.root)
	}
	return err
}

// walk passes the listing of dir to visit, and if that returns true walks its subdirectories.
func (t *tree) walk(ctx context.Context, dir store.Location, visit func(*listing) bool) {
	roots, err := t.attic.Roots(ctx, dir)
	for _, root := range roots {
		t.attics[root] = true
	}
	var l *listing
	if err == nil {
		l, err = t.list(ctx, dir)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			t.log.failDir(ctx, dir, err)
		}
		return
	}
	var below []string
	for _, e := range l.markers {
		if e.Type == store.Directory && (plan.IsData(e.Name()) || t.everything && !commit.IsState(e) && !commit.IsDraft(e)) {
			below = append(below, e.Name())
		}
	}
	if !visit(l) {
		return
	}
	slices.SortFunc(below, plan.Compare)
	for _, name := range below {
		if ctx.Err() == nil {
			t.walk(ctx, dir.Join(name), visit)
		}
	}
}

// noteJob records whether a job may be writing to a directory, which it does to a partition from above.
func (t *tree) noteJob(ctx context.Context, l *listing) (err error) {
	why := plan.JobInFlight(l.markers, time.Now())
	if why == nil && l.dir.Path == t.root.Path {
		why, err = plan.JobAbove(ctx, l.dir, time.Now())
	} else if why == nil && plan.IsPartition(l.dir.Path) {
		why = t.jobAt(l.dir.Dir())
	}
	if why != nil {
		t.jobs.Store(l.dir.Path, why)
	}
	return err
}

func (t *tree) jobAt(dir store.Location) error {
	sign, _ := t.jobs.Load(dir.Path)
	why, _ := sign.(error)
	return why
}

// stored returns the runs that the attics hold for the tree.
func (t *tree) stored(ctx context.Context) ([]commit.Stored, error) {
	return commit.Find(ctx, t.root, slices.Sorted(maps.Keys(t.attics)), true)
}

// changed tells the user's hook about a directory, even if ctx has ended.
func (t *tree) changed(ctx context.Context, dir store.Location) {
	if t.opts.OnChange == nil {
		return
	}
	t.hook.Lock()
	defer t.hook.Unlock()
	if err := t.opts.OnChange(context.WithoutCancel(ctx), dir); err != nil {
		t.log.fail(dir.String(), fmt.Errorf("it was changed, but --on-change failed: %w", err))
	}
}
