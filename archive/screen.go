package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A screen lists only what compaction's rules allow to be taken away.
type screen struct {
	*survey
	rules   plan.Rules
	session commit.Options
	// memory is what the listing of one directory may take.
	memory int64
}

func newScreen(ctx context.Context, s *survey, session commit.Options, jobs int) (*screen, error) {
	if table, err := plan.FindTableAbove(ctx, s.root); err != nil {
		return nil, err
	} else if table != nil {
		return nil, fmt.Errorf("%s: %s (its root is %s)", s.root, table.Reason(), s.root.Store.URL(table.Root))
	}
	c := &screen{survey: s, session: session, memory: s.options.Memory / int64(2*jobs)}
	c.rules = plan.Rules{TargetSize: math.MaxInt64, InPlace: true, Buckets: plan.NoBuckets}
	if age := cmp.Or(s.options.Remove.MinAge, plan.DefaultMinAge); age > 0 {
		c.rules.Cutoff = time.Now().Add(-age)
	}
	return c, nil
}

// list is store.Reader's List, with the files inspected.
func (c *screen) list(ctx context.Context, path string, page func([]store.Entry) error) error {
	dir := store.Location{Store: c.root.Store, Path: path}
	l, err := dirlist.Read(ctx, dir, c.memory)
	if err == nil && slices.ContainsFunc(l.Markers, commit.IsState) {
		var session *commit.Session // which finishes what was interrupted
		if session, err = commit.Begin(ctx, dir, c.session); errors.Is(err, store.ErrLocked) {
			c.leave(path, &format.Refusal{Reason: store.ErrLocked.Error(), NeedsDecision: true})
			return nil
		} else if err == nil {
			err = session.Close(ctx)
		}
		if err == nil {
			err = l.Refresh(ctx)
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // in a bucket, a directory goes with its last file
		return nil
	} else if err != nil {
		return err
	}
	table, err := plan.FindTable(ctx, dir, l.Markers)
	if err != nil {
		return err
	} else if table != nil {
		c.leave(path, &format.Refusal{Reason: table.Reason(), NeedsDecision: path == c.root.Path})
		return nil
	}
	if err := plan.JobInFlight(l.Markers, time.Now()); err != nil {
		c.leave(path, err)
		return nil
	}
	if err := page(l.Subdirectories()); err != nil {
		return err
	}
	return l.Rounds(ctx, func(files []*store.Entry) error { return page(c.judge(ctx, files)) })
}

// judge returns those of a round's files that may be taken. Unlike compaction it takes hidden files
// and sidecars too, since the archive keeps them as they are.
func (c *screen) judge(ctx context.Context, round []*store.Entry) (taken []store.Entry) {
	files := slices.DeleteFunc(slices.Clone(round), func(e *store.Entry) bool { return !c.selects(e) })
	why := map[string]error{} // by name
	for _, f := range c.rules.Files(round) {
		if f.Err != nil {
			why[f.Name()] = f.Err
		}
	}
	files = c.leaveIf(files, why, func(_ int, e *store.Entry) error {
		return cmp.Or(why[e.Name()], c.rules.Untouchable(&plan.File{Entry: e}))
	})
	errs := c.root.Store.Inspect(ctx, files, true)
	files = c.leaveIf(files, why, func(i int, e *store.Entry) error {
		return cmp.Or(errs.At(i), plan.Unclosed(e, c.options.Remove.AssumeClosed))
	})
	for _, e := range c.leaveIf(files, why, func(_ int, e *store.Entry) error { return why[plan.Owner(e.Name())] }) {
		taken = append(taken, *e)
	}
	return taken
}

func (c *screen) leaveIf(files []*store.Entry, why map[string]error, reason func(int, *store.Entry) error) (rest []*store.Entry) {
	for i, e := range files {
		if err := reason(i, e); err != nil {
			why[e.Name()] = err
			c.leave(e.Path, err)
		} else {
			rest = append(rest, e)
		}
	}
	return rest
}

func (c *screen) leave(path string, err error) {
	skip := work.Failure(c.root.Store.URL(path), err)
	if refusal := new(format.Refusal); errors.As(err, &refusal) {
		skip.Failed = refusal.NeedsDecision
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped = append(c.skipped, skip)
}
