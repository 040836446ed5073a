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
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A screen lists only what compaction's rules allow to be taken away.
type screen struct {
	*survey
	rules   plan.Rules
	session commit.Options
	// most is how many children of one directory are judged together.
	most int
}

func newScreen(ctx context.Context, s *survey, session commit.Options, jobs int) (*screen, error) {
	if table, err := plan.FindTableAbove(ctx, s.root); err != nil {
		return nil, err
	} else if table != nil {
		return nil, fmt.Errorf("%s: %s (its root is %s)", s.root, table.Reason(), s.root.Store.URL(table.Root))
	}
	const entryCost = 2 << 10
	c := &screen{survey: s, session: session, most: int(max(s.options.Memory/int64(4*jobs*entryCost), 1024))}
	c.rules = plan.Rules{TargetSize: math.MaxInt64, InPlace: true, Buckets: plan.NoBuckets}
	if age := cmp.Or(s.options.Remove.MinAge, plan.DefaultMinAge); age > 0 {
		c.rules.Cutoff = time.Now().Add(-age)
	}
	return c, nil
}

// list is store.Reader's List, with the files inspected.
func (c *screen) list(ctx context.Context, path string, page func([]store.Entry) error) error {
	dir := store.Location{Store: c.root.Store, Path: path}
	children, markers, err := c.look(ctx, dir)
	if err == nil && slices.ContainsFunc(markers, commit.IsState) {
		var session *commit.Session // which finishes what was interrupted
		if session, err = commit.Begin(ctx, dir, c.session); errors.Is(err, store.ErrLocked) {
			c.leave(path, &format.Refusal{Reason: store.ErrLocked.Error(), NeedsDecision: true})
			return nil
		} else if err == nil {
			err = session.Close(ctx)
		}
		if err == nil {
			children, markers, err = c.look(ctx, dir)
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // in a bucket, a directory goes with its last file
		return nil
	} else if err != nil {
		return err
	}
	table, err := plan.FindTable(ctx, dir, markers)
	if err != nil {
		return err
	} else if table != nil {
		c.leave(path, &format.Refusal{Reason: table.Reason(), NeedsDecision: path == c.root.Path})
		return nil
	}
	if err := plan.JobInFlight(markers, time.Now()); err != nil {
		c.leave(path, err)
		return nil
	}
	if len(children) <= c.most {
		return page(c.judge(ctx, children, markers))
	}
	return dir.Store.List(ctx, path, func(some []store.Entry) error { return page(c.judge(ctx, some, markers)) })
}

// look returns the children of dir, unless there are more than most, and those that bear on others.
func (c *screen) look(ctx context.Context, dir store.Location) (children, markers []store.Entry, err error) {
	var found plan.Markers
	err = dir.Store.List(ctx, dir.Path, func(page []store.Entry) error {
		if len(children) <= c.most {
			children = append(children, page...)
		}
		for i, e := range page {
			if found.Add(&page[i]); plan.MarksInvalidTail(e) {
				markers = append(markers, e)
			}
		}
		return nil
	})
	return children, append(markers, found.Entries...), err
}

// judge returns the directories among children, and the files that may be taken. Unlike compaction
// it takes hidden files and sidecars too, since the archive keeps them as they are.
func (c *screen) judge(ctx context.Context, children, markers []store.Entry) (taken []store.Entry) {
	var files, related []*store.Entry
	for i := range children {
		if e := &children[i]; e.Type == store.Directory {
			taken = append(taken, *e)
		} else if related = append(related, e); c.selects(e) {
			files = append(files, e)
		}
	}
	for i, e := range markers {
		if plan.MarksInvalidTail(e) {
			related = append(related, &markers[i])
		}
	}
	why := map[string]error{} // by name
	for _, f := range c.rules.Files(related) {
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
