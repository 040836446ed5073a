// Package mapreduce runs map/reduce jobs over combined splits, on this machine's cores.
//
// A [Job] has its mapper and reducer in Go. A [Streaming] job runs programs, as Hadoop Streaming
// does. Both read from and write to any store, sort within a memory limit, and publish their
// output directory, with part-NNNNN files and _SUCCESS, only once every task has succeeded.
//
// Equal keys reach a reducer in the order of the splits, and within a split in the order in which
// they were emitted, so a job gives the same output each time it is run.
package mapreduce

import (
	"context"
	"errors"
	"fmt"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/split"
	"github.com/bale/bale/stores"
	"github.com/bale/bale/work"
)

// Config says what a job reads and writes.
type Config struct {
	// Inputs are files, directories and globs.
	Inputs []string
	// Recursive reads their subdirectories too.
	Recursive bool
	// Locate plans by the hosts of the blocks, for tasks that run on a cluster.
	Locate bool
	// Splits are always combined. Without a MaxSize they are sized to keep every core busy.
	Splits split.Options
	// Maps, if positive, sizes the splits so that there are about that many.
	Maps int
	// InputFormat reads the records of each file; nil means split.Auto.
	InputFormat split.InputFormat

	// Reducers is the number of output parts; 0 means one.
	Reducers int
	// MapOnly makes each map task write a part itself, with no sorting.
	MapOnly bool
	// SpillCodec compresses what the sort writes to disk.
	SpillCodec codec.Codec

	// Output is the directory to make. It must not exist.
	Output string
	Parts  Parts
}

// Parts say how output is written. The zero value gives plain lines of key, tab and value.
type Parts struct {
	Codec codec.Codec
	// SequenceFile writes Text keys and values, compressed in blocks unless PerRecord is set.
	SequenceFile, PerRecord bool
	// Separator, if not nil, replaces the tab.
	Separator *string
	// SkipEmpty leaves out the parts that would have no records.
	SkipEmpty bool
}

// maxReducers is as many as five digits can number.
const maxReducers = 100_000

func (c Config) validate() error {
	switch {
	case len(c.Inputs) == 0:
		return errors.New("the job has no input; give -input")
	case c.Output == "":
		return errors.New("the job has no output; give -output")
	case c.Reducers < 0 || c.Reducers > maxReducers:
		return fmt.Errorf("the number of reducers must be from 0 to %d", maxReducers)
	case c.Parts.SequenceFile:
		return seqfile.CheckCodec(c.Parts.Codec)
	}
	return nil
}

// A Runtime is what a job needs of the process that runs it. The zero value is ready for use.
type Runtime struct {
	work.Limits
	// Resolver finds the inputs and the output; nil means a stores.Resolver with default settings.
	Resolver split.Resolver
	// Progress, if not nil, is asked where to report each phase: "Mapping", then "Reducing".
	Progress func(phase string) work.Progress
	// Log, if not nil, is given each line that a program writes to its standard error. It may be
	// called concurrently.
	Log func(task, line string)
	// Warn, if not nil, is told of each input that cannot be split because its index is wrong.
	Warn func(work.Skip)
	// YARN, if not nil, runs a Streaming job on a cluster instead of this machine.
	YARN *engine.YARN
}

// orDefault fills in what is not set. The caller must call release.
func (rt Runtime) orDefault() (filled Runtime, release func()) {
	rt.Limits, release = rt.OrDefault(), func() {}
	if rt.Progress == nil {
		rt.Progress = func(string) work.Progress { return work.OrSilent(nil) }
	}
	if rt.Resolver == nil {
		resolver := new(stores.Resolver)
		rt.Resolver, release = resolver, func() { _ = resolver.Close() } // only connections are left by then
	}
	return rt, release
}

// A Result describes a job that succeeded.
type Result struct {
	Output        string `json:"output"`
	InputFiles    int64  `json:"input_files"`
	InputBytes    int64  `json:"input_bytes"`
	InputRecords  int64  `json:"input_records"`
	Maps          int    `json:"maps"`
	Reducers      int    `json:"reducers"`
	SortedRecords int64  `json:"sorted_records"`
	SpilledBytes  int64  `json:"spilled_bytes"`
	OutputFiles   int64  `json:"output_files"`
	OutputBytes   int64  `json:"output_bytes"`
	OutputRecords int64  `json:"output_records"`
	// Counters are the job's own, by group and name.
	Counters map[string]map[string]int64 `json:"counters"`
	// Notes are sentences about how the job was run.
	Notes []string `json:"notes"`
}

// A split that is left to bale is large enough to be worth a task, and small enough to share the
// work out evenly.
const (
	smallestSplit = 8 << 20
	largestSplit  = 128 << 20
)

// Plan lists the inputs and returns the job's splits.
func (c Config) Plan(ctx context.Context, rt Runtime) ([]split.Split, error) {
	rt, release := rt.orDefault()
	defer release()
	files, err := split.List(ctx, rt.Resolver, c.Inputs, split.ListOptions{Recursive: c.Recursive, Locate: c.Locate, Warn: rt.Warn})
	if err != nil {
		return nil, err
	}
	var total int64
	for i, f := range files {
		if total += f.Size; c.Splits.MaxSize == 0 && f.Size <= smallestSplit {
			files[i].Splittable = false
		}
	}
	o := c.Splits
	if o.MaxSize == 0 {
		maps := int64(c.Maps)
		if cores := int64(rt.Jobs); maps <= 0 {
			waves := total/(cores*largestSplit) + 1
			maps = min(waves*cores, max(total/smallestSplit, 1))
		}
		if maps > 1 {
			o.MaxSize = max(total/maps, o.MinSize, o.MinPerNode, o.MinPerRack, 1)
		}
	}
	o.Combine, o.MinSize = true, 0
	splits, err := split.Plan(files, o)
	if n := len(splits); c.Splits.MaxSize == 0 && len(o.Pools) == 0 && n > 1 && splits[n-1].Length < int64(n) {
		// The remainder of the division is not worth a task and a part of its own.
		splits[n-2].Chunks = append(splits[n-2].Chunks, splits[n-1].Chunks...)
		splits[n-2].Length += splits[n-1].Length
		splits = splits[:n-1]
	}
	return splits, err
}
