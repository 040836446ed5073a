package mapreduce

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/split"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// taskMemory is the least that a task is given: with less, fewer run at once.
const taskMemory = 32 << 20

// A program is the part of a job that differs between Go and Streaming.
type program interface {
	// mapSplit passes its output to t.write in a map-only job, and otherwise to t.shuffle.
	mapSplit(t *task, s split.Split) error
	// reduce passes its output to t.write.
	reduce(t *task, records sorter.Iterator) error
}

// A runner is one run of a job.
type runner struct {
	Config
	rt       Runtime
	output   store.Location
	draft    *commit.Draft
	sorter   *sorter.Sorter
	maps     int
	progress work.Progress // of the current phase

	mu            sync.Mutex
	result        Result
	shuffledBytes int64
}

func run(ctx context.Context, c Config, rt Runtime, p program) (*Result, error) {
	return runWith(ctx, c, rt, func(r *runner, splits []split.Split) error { return r.runTasks(ctx, p, splits) })
}

// runWith plans a job, has fill write its parts in the draft, and publishes them.
func runWith(ctx context.Context, c Config, rt Runtime, fill func(*runner, []split.Split) error) (_ *Result, err error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if c.Reducers = max(c.Reducers, 1); c.MapOnly {
		c.Reducers = 0
	}
	r := &runner{Config: c, rt: rt}
	if r.output, err = rt.Resolver.Resolve(ctx, c.Output); err != nil {
		return nil, err
	}
	if _, err := r.output.Store.Stat(ctx, r.output.Path); err == nil {
		return nil, fmt.Errorf("the output %s: %w; remove it or choose another", r.output, fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	splits, err := c.Plan(ctx, rt)
	if err != nil {
		return nil, err
	}
	r.describe(splits)
	if r.draft, err = commit.NewDraft(ctx, r.output.Dir()); err != nil {
		return nil, err
	}
	if err = fill(r, splits); err == nil {
		err = r.publish(ctx)
	}
	if err = errors.Join(err, r.draft.Close(ctx)); err != nil {
		return nil, err
	}
	return &r.result, nil
}

func (r *runner) describe(splits []split.Split) {
	r.maps = len(splits)
	r.result = Result{Output: r.output.String(), Maps: r.maps, Reducers: r.Reducers, Counters: map[string]map[string]int64{}, Notes: []string{}}
	for _, s := range splits {
		r.result.InputBytes += s.Length
		for _, c := range s.Chunks {
			if c.Offset == 0 {
				r.result.InputFiles++
			}
		}
	}
	r.progress = r.rt.Progress("Mapping")
	r.progress.Found(r.result.InputFiles, r.result.InputBytes)
}

// note adds a sentence to the result, once.
func (r *runner) note(sentence string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.result.Notes, sentence) {
		r.result.Notes = append(r.result.Notes, sentence)
	}
}

// workers returns how many of n tasks run at once.
func (r *runner) workers(n int) int { return max(min(n, r.rt.Jobs, int(r.rt.Memory/taskMemory)), 1) }

func (r *runner) runTasks(ctx context.Context, p program, splits []split.Split) error {
	// The other half is for readers, combiners, codecs and the garbage collector.
	r.sorter = sorter.New(sorter.Options{Jobs: r.workers(r.maps), Memory: r.rt.Memory / 2, Codec: r.SpillCodec})
	defer r.sorter.Close()
	err := r.runPhase(ctx, true, r.maps, func(t *task) error {
		if r.MapOnly {
			return p.mapSplit(t, splits[t.index])
		}
		t.sorted = r.sorter.Writer(t.index)
		if err := p.mapSplit(t, splits[t.index]); err != nil {
			return err
		}
		return t.sorted.Close()
	})
	if err != nil || r.MapOnly {
		return err
	}
	r.progress = r.rt.Progress("Reducing")
	r.progress.Found(int64(r.Reducers), r.shuffledBytes)
	r.sorter.Jobs = r.workers(r.Reducers)
	err = r.runPhase(ctx, false, r.Reducers, func(t *task) error {
		records, err := r.sorter.Sorted(t.index)
		if err != nil {
			return err
		}
		metered := &meter{Iterator: records, progress: r.progress}
		defer func() { r.progress.Done(1, metered.unreported) }()
		return p.reduce(t, metered)
	})
	r.result.SpilledBytes = r.sorter.Spilled()
	return err
}

// runPhase runs n tasks. The first to fail stops the others.
func (r *runner) runPhase(parent context.Context, isMap bool, n int, body func(*task) error) error {
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(r.workers(n))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		t := &task{runner: r, ctx: ctx, isMap: isMap, index: i, limits: r.rt.Share(r.workers(n))}
		group.Go(func() error {
			if err := t.run(body); err != nil {
				return fmt.Errorf("%s failed, so no output was written: %w", t, err)
			}
			return nil
		})
	}
	if err := group.Wait(); parent.Err() == nil {
		return err
	}
	return parent.Err()
}

// publish gives the output its name. Where that takes several steps, _SUCCESS is the last.
func (r *runner) publish(ctx context.Context) error {
	name := path.Base(r.output.Path)
	marker := path.Join(name, "_SUCCESS")
	traits, err := r.output.Store.Traits(ctx, r.output.Path)
	if err != nil {
		return err
	}
	if !traits.Renames && r.result.OutputFiles > 0 {
		if err := r.draft.Publish(ctx, name); err != nil {
			return err
		}
		name = marker
	}
	if err := r.draft.WriteFile(ctx, marker, nil, store.Attrs{}); err != nil {
		return err
	}
	return r.draft.Publish(ctx, name)
}
