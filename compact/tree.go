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
	"github.com/bale/bale/internal/dirlist"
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
func (t *tree) walk(ctx context.Context, dir store.Location, visit func(*dirlist.Listing) bool) {
	roots, err := t.attic.Roots(ctx, dir)
	for _, root := range roots {
		t.attics[root] = true
	}
	var l *dirlist.Listing
	if err == nil {
		l, err = dirlist.Read(ctx, dir, t.opts.Memory)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			t.log.failDir(ctx, dir, err)
		}
		return
	}
	below := l.Subdirectories()
	if !visit(l) {
		return
	}
	for _, e := range below {
		if ctx.Err() == nil && (plan.IsData(e.Name()) || t.everything && !commit.IsState(e) && !commit.IsDraft(e)) {
			t.walk(ctx, dir.Join(e.Name()), visit)
		}
	}
}

// unfinished reports whether work is under way in a directory, or was interrupted there.
func unfinished(l *dirlist.Listing) bool { return slices.ContainsFunc(l.Markers, commit.IsState) }

// noteJob records whether a job may be writing to a directory, which it does to a partition from above.
func (t *tree) noteJob(ctx context.Context, l *dirlist.Listing) (err error) {
	why := plan.JobInFlight(l.Markers, time.Now())
	if why == nil && l.Dir.Path == t.root.Path {
		why, err = plan.JobAbove(ctx, l.Dir, time.Now())
	} else if why == nil && plan.IsPartition(l.Dir.Path) {
		why = t.jobAt(l.Dir.Dir())
	}
	if why != nil {
		t.jobs.Store(l.Dir.Path, why)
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
