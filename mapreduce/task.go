package mapreduce

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"sync"

	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/split"
	"github.com/bale/bale/work"
)

// A task maps one split or reduces one partition.
type task struct {
	*runner
	ctx    context.Context //nolint:containedctx // A task is one call, spread over several functions.
	isMap  bool
	index  int
	limits work.Limits

	sorted *sorter.Writer
	part   *part

	inputRecords, sortedRecords, sortedBytes, outputRecords int64

	countersMu sync.Mutex // a mapper and its combiner count at once
	counters   map[counter]int64
}

type counter struct{ group, name string }

func (t *task) String() string {
	if t.isMap {
		return fmt.Sprint("map task ", t.index)
	}
	return fmt.Sprint("reduce task ", t.index)
}

func (t *task) run(body func(*task) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if t.part != nil {
			t.part.file.Abort()
		}
	}()
	if err = t.ctx.Err(); err == nil && (t.MapOnly || !t.isMap) && !t.Parts.SkipEmpty {
		err = t.createPart()
	}
	if err == nil {
		err = body(t)
	}
	if err == nil && t.part != nil {
		err = t.closePart()
	}
	if err == nil {
		t.report()
	}
	return err
}

// report adds the task's figures to the job's.
func (t *task) report() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shuffledBytes += t.sortedBytes
	r := &t.result
	r.InputRecords += t.inputRecords
	r.SortedRecords += t.sortedRecords
	r.OutputRecords += t.outputRecords
	if t.part != nil {
		r.OutputFiles++
		r.OutputBytes += t.part.file.Size()
	}
	for c, n := range t.counters {
		if r.Counters[c.group] == nil {
			r.Counters[c.group] = map[string]int64{}
		}
		r.Counters[c.group][c.name] += n
	}
}

// maxCounters is far above Hadoop's 120. It stops a counter for each record from filling memory.
const maxCounters = 10_000

func (t *task) count(group, name string, n int64) error {
	t.countersMu.Lock()
	defer t.countersMu.Unlock()
	if t.counters == nil {
		t.counters = map[counter]int64{}
	}
	if t.counters[counter{group, name}] += n; len(t.counters) > maxCounters {
		return fmt.Errorf("it has more than %d counters; emit such figures as records", maxCounters)
	}
	return nil
}

// combinerMemory is what a map task may gather before it combines.
func (t *task) combinerMemory() int64 { return t.limits.Memory / 8 }

// read passes each record of s to use.
func (t *task) read(s split.Split, use func(split.Record) error) error {
	o := split.ReadOptions{Limits: t.limits.Share(2), Format: t.InputFormat, Resolver: t.rt.Resolver, Progress: t.progress}
	return readSplit(t.ctx, s, o, func(record split.Record) error {
		t.inputRecords++
		return use(record)
	})
}

func readSplit(ctx context.Context, s split.Split, o split.ReadOptions, use func(split.Record) error) error {
	r := split.Open(ctx, s, o)
	defer r.Close()
	for {
		record, err := r.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is damage, not the end.
			return nil
		} else if err != nil {
			return err
		}
		if err := use(record); err != nil {
			return err
		}
	}
}

// shuffle sends a record to the reducer that hash chooses, as Hadoop's partitioners do.
func (t *task) shuffle(hash int32, key, value []byte) error {
	t.sortedRecords++
	t.sortedBytes += int64(len(key) + len(value))
	return t.sorted.Add(int(hash&(1<<31-1))%t.Reducers, key, value)
}
