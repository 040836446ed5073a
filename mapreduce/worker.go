package mapreduce

import (
	"bufio"
	"cmp"
	"context"
	"fmt"

	"github.com/bale/bale/engine"
	"github.com/bale/bale/split"
	"github.com/bale/bale/work"
)

// TaskKind is the name under which a worker must know Task.
const TaskKind = "run"

// A fedSplit is the task of a mapper whose input Hadoop cannot read itself.
type fedSplit struct {
	Job   Streaming
	Split split.Split
}

// fedGroup holds the worker's own counter, since Hadoop sees each split as one record.
const fedGroup, fedRecords = "bale worker", "Input records"

// Task is the worker's side of Runtime.YARN. It runs the mapper over a split, for Hadoop to shuffle.
var Task = engine.KeepAlive(engine.Fed(func(ctx context.Context, w engine.Worker, fed fedSplit) error {
	p, err := fed.Job.compile()
	if err != nil {
		return err
	}
	rt := Runtime{Limits: w.OrDefault(), Resolver: w.Resolver, Log: func(_, line string) { fmt.Fprintln(w.Stderr, line) }}
	if err := p.prepare(ctx, rt); err != nil {
		return err
	}
	p.onCluster = true
	reporter := p.reporter
	p.reporter = "\n" // which no line starts with, so that reports pass on to Hadoop
	t := &task{runner: &runner{Config: p.Config, rt: rt, progress: work.OrSilent(nil)}, ctx: ctx, isMap: true, limits: rt.Limits}
	out := bufio.NewWriterSize(w.Stdout, ioSize)
	err = p.mapTo(t, fed.Split, func(key, value []byte) error {
		if value == nil {
			return writeLine(out, nil, "", key)
		}
		return writeLine(out, key, string(p.mapper.outputSeparator), value)
	})
	fmt.Fprintf(w.Stderr, "%scounter:%s,%s,%d\n", reporter, fedGroup, fedRecords, t.inputRecords)
	return cmp.Or(err, out.Flush())
}))
