package compact

import (
	"context"
	"slices"
	"sync"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

const (
	// waveDirectories bounds the locks that are held at once.
	waveDirectories = 4096
	// busyDirectories bounds those that are being locked, committed or copied at once.
	busyDirectories = 16
)

// A dispatcher gathers the chunks of many directories into one job, a wave. It submits that when
// every directory that has been started is waiting for it, and the walk can start no more.
type dispatcher struct {
	*runner
	turns chan struct{}
	// abandon ends the whole run, as a job that fails does.
	abandon context.CancelCauseFunc

	mu      sync.Mutex
	busy    int // the walk, and the directories that are not waiting for a wave
	waiting []*request
}

// A request is a directory's share of a wave.
type request struct {
	dir, stage store.Location
	chunks     []chunk
	followUp   bool

	results []chunkResult
	done    chan struct{}
}

func newDispatcher(r *runner, abandon context.CancelCauseFunc) *dispatcher {
	return &dispatcher{runner: r, busy: 1, turns: make(chan struct{}, busyDirectories), abandon: abandon}
}

// start is runner.start, for directories that take only the memory of their listings while they wait.
func (p *dispatcher) start(ctx context.Context, l *dirlist.Listing, do func(*directory, context.Context) error) {
	const fileCost = 2 * dirlist.EntryCost // a file is in a task and a result too
	need := min(max(fileCost*min(l.Files, l.Most()), p.opts.Memory/waveDirectories), p.opts.Memory)
	if !p.memory.TryAcquire(need) {
		p.rest(ctx)
		err := p.memory.Acquire(ctx, need)
		if p.resume(); err != nil {
			return
		}
	}
	d := &directory{runner: p.runner, Listing: l, limits: p.opts.Share(busyDirectories), parallel: p.traits.Parallel, namer: plan.Namer{ID: commit.NewID()}}
	p.resume()
	p.tasks.Go(func() {
		p.turns <- struct{}{}
		p.log.failDir(ctx, l.Dir, do(d, ctx))
		<-p.turns
		p.memory.Release(need)
		p.rest(ctx)
	})
}

func (p *dispatcher) resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy++
}

// rest says that the walk or a directory has nothing to do for now. The last to say so starts a wave.
func (p *dispatcher) rest(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.busy--; p.busy > 0 || len(p.waiting) == 0 {
		return
	}
	wave := p.waiting
	p.waiting, p.busy = nil, len(wave)
	go func() {
		if err := ctx.Err(); err == nil {
			if err = p.run(ctx, wave); err != nil {
				p.abandon(err)
			}
		}
		for _, r := range wave {
			close(r.done)
		}
	}()
}

// await returns the result of each of a directory's chunks.
func (p *dispatcher) await(ctx context.Context, r *request) ([]chunkResult, error) {
	r.done = make(chan struct{})
	p.mu.Lock()
	p.waiting = append(p.waiting, r)
	p.mu.Unlock()
	<-p.turns
	p.rest(ctx)
	<-r.done
	p.turns <- struct{}{}
	return r.results, ctx.Err()
}

func (c chunk) size() (files, bytes int64) {
	for _, f := range c.Files {
		bytes += f.Entry.Size
	}
	return int64(len(c.Files)), bytes
}

func (c chunk) weight() int64 {
	const outputCost = 16 // in files read
	files, bytes := c.size()
	return engine.Weight(files+outputCost, bytes)
}

func (p *dispatcher) run(ctx context.Context, wave []*request) error {
	job := engine.Job{Kind: TaskKind, Paths: p.paths(), Progress: p.opts.Progress}
	var chunks []chunk
	for _, r := range wave {
		chunks = append(chunks, r.chunks...)
		for i := 0; i < len(r.chunks) && !r.followUp; i++ {
			files, bytes := r.chunks[i].size()
			job.Files, job.Bytes = job.Files+files, job.Bytes+bytes
		}
	}
	var tasks []task
	for _, run := range engine.Divide(chunks, p.opts.Engine.TaskSize(), chunk.weight) {
		tasks = append(tasks, task{p.choices(), run})
	}
	if job.Files == 0 && len(tasks) == 1 { // what is left over is not worth a job
		for _, r := range wave {
			for _, c := range r.chunks {
				r.results = append(r.results, p.choices().stage(ctx, c, r.dir, r.stage, work.Limits{Jobs: p.opts.Jobs, Memory: p.opts.Memory / 2}))
			}
		}
		return ctx.Err()
	}
	byTask, err := engine.Map[task, []chunkResult](ctx, p.opts.Engine, job, tasks)
	if err != nil {
		return err
	}
	results := slices.Concat(byTask...)
	for _, r := range wave {
		r.results, results = results[:len(r.chunks)], results[len(r.chunks):]
	}
	return nil
}

// paths are the trees that the run reads and writes.
func (r *runner) paths() []store.Location {
	if r.opts.Output != nil {
		return []store.Location{r.root, *r.opts.Output}
	}
	return []store.Location{r.root}
}

// wait returns once the walk's directories are done.
func (r *runner) wait(ctx context.Context) {
	if r.dispatcher != nil {
		r.dispatcher.rest(ctx)
	}
	r.tasks.Wait()
}
