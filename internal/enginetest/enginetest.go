// Package enginetest runs tasks in this process, as an unreliable cluster would.
package enginetest

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bale/bale/engine"
	"github.com/bale/bale/store"
)

// An Engine runs each task twice, as speculation does, and takes the first or second result in turn.
type Engine struct {
	Handler engine.Handler
	Size    int64
	// After, if set, is called when a job's tasks have ended. Its error fails the job.
	After func() error
	// Tasks has the number of tasks of each job so far.
	Tasks []int
}

// Check implements engine.Engine.
func (*Engine) Check(context.Context, ...store.Location) error { return nil }

// TaskSize implements engine.Engine.
func (e *Engine) TaskSize() int64 { return e.Size }

// Run implements engine.Engine.
func (e *Engine) Run(ctx context.Context, job engine.Job, tasks [][]byte) ([][]byte, error) {
	e.Tasks = append(e.Tasks, len(tasks))
	results := make([][]byte, len(tasks))
	for i, task := range tasks {
		for attempt := range 2 {
			result, err := e.Handler(ctx, engine.Worker{Resolver: resolver(job.Paths), Stderr: io.Discard}, task)
			if err != nil {
				return nil, err
			}
			if attempt == i%2 {
				results[i] = result
			}
		}
	}
	if e.After != nil {
		return results, e.After()
	}
	return results, nil
}

// A resolver knows only the stores of a job's paths.
type resolver []store.Location

func (r resolver) Resolve(_ context.Context, url string) (store.Location, error) {
	for _, at := range r {
		if path, ok := strings.CutPrefix(url, at.Store.URL("/")); ok {
			return store.Location{Store: at.Store, Path: "/" + path}, nil
		}
	}
	return store.Location{}, fmt.Errorf("%s is on none of the job's stores", url)
}
