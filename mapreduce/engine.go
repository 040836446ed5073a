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

// An engine is one run of a job.
type engine struct {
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
	return runWith(ctx, c, rt, func(e *engine, splits []split.Split) error { return e.runTasks(ctx, p, splits) })
}

// runWith plans a job, has fill write its parts in the draft, and publishes them.
func runWith(ctx context.Context, c Config, rt Runtime, fill func(*engine, []split.Split) error) (_ *Result, err error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if c.Reducers = max(c.Reducers, 1); c.MapOnly {
		c.Reducers = 0
	}
	e := &engine{Config: c, rt: rt}
	if e.output, err = rt.Resolver.Resolve(ctx, c.Output); err != nil {
		return nil, err
	}
	if _, err := e.output.Store.Stat(ctx, e.output.Path); err == nil {
		return nil, fmt.Errorf("the output %s: %w; remove it or choose another", e.output, fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	splits, err := c.Plan(ctx, rt)
	if err != nil {
		return nil, err
	}
	e.describe(splits)
	if e.draft, err = commit.NewDraft(ctx, e.output.Dir()); err != nil {
		return nil, err
	}
	if err = fill(e, splits); err == nil {
		err = e.publish(ctx)
	}
	if err = errors.Join(err, e.draft.Close(ctx)); err != nil {
		return nil, err
	}
	return &e.result, nil
}

func (e *engine) describe(splits []split.Split) {
	e.maps = len(splits)
	e.result = Result{Output: e.output.String(), Maps: e.maps, Reducers: e.Reducers, Counters: map[string]map[string]int64{}, Notes: []string{}}
	for _, s := range splits {
		e.result.InputBytes += s.Length
		for _, c := range s.Chunks {
			if c.Offset == 0 {
				e.result.InputFiles++
			}
		}
	}
	e.progress = e.rt.Progress("Mapping")
	e.progress.Found(e.result.InputFiles, e.result.InputBytes)
}

// note adds a sentence to the result, once.
func (e *engine) note(sentence string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(e.result.Notes, sentence) {
		e.result.Notes = append(e.result.Notes, sentence)
	}
}

// workers returns how many of n tasks run at once.
func (e *engine) workers(n int) int { return max(min(n, e.rt.Jobs, int(e.rt.Memory/taskMemory)), 1) }

func (e *engine) runTasks(ctx context.Context, p program, splits []split.Split) error {
	// The other half is for readers, combiners, codecs and the garbage collector.
	e.sorter = sorter.New(sorter.Options{Limits: work.Limits{Jobs: e.workers(e.maps), Memory: e.rt.Memory / 2}, Codec: e.SpillCodec})
	defer e.sorter.Close()
	err := e.runPhase(ctx, true, e.maps, func(t *task) error {
		if e.MapOnly {
			return p.mapSplit(t, splits[t.index])
		}
		t.sorted = e.sorter.Writer(t.index)
		if err := p.mapSplit(t, splits[t.index]); err != nil {
			return err
		}
		return t.sorted.Close()
	})
	if err != nil || e.MapOnly {
		return err
	}
	e.progress = e.rt.Progress("Reducing")
	e.progress.Found(int64(e.Reducers), e.shuffledBytes)
	e.sorter.Jobs = e.workers(e.Reducers)
	err = e.runPhase(ctx, false, e.Reducers, func(t *task) error {
		records, err := e.sorter.Sorted(t.index)
		if err != nil {
			return err
		}
		metered := &meter{Iterator: records, progress: e.progress}
		defer func() { e.progress.Done(1, metered.unreported) }()
		return p.reduce(t, metered)
	})
	e.result.SpilledBytes = e.sorter.Spilled()
	return err
}

// runPhase runs n tasks. The first to fail stops the others.
func (e *engine) runPhase(parent context.Context, isMap bool, n int, body func(*task) error) error {
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(e.workers(n))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		t := &task{engine: e, ctx: ctx, isMap: isMap, index: i, limits: e.rt.Share(e.workers(n))}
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
func (e *engine) publish(ctx context.Context) error {
	name := path.Base(e.output.Path)
	marker := path.Join(name, "_SUCCESS")
	traits, err := e.output.Store.Traits(ctx, e.output.Path)
	if err != nil {
		return err
	}
	if !traits.Renames && e.result.OutputFiles > 0 {
		if err := e.draft.Publish(ctx, name); err != nil {
			return err
		}
		name = marker
	}
	if err := e.draft.WriteFile(ctx, marker, nil, store.Attrs{}); err != nil {
		return err
	}
	return e.draft.Publish(ctx, name)
}
