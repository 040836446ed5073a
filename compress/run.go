package compress

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Memory is divided into slots. A small file takes one, since it mostly waits for the store. A large
// one takes half of them and uses every core, and a second large one fills the gaps.
const (
	slotMemory = 32 << 20
	maxSlots   = 32
	largeFile  = 8 << 20
)

type operation struct {
	do action
	// only, if set, selects the files below a directory by their suffix.
	only codec.Codec
	// remote has the engine build the files' indexes first.
	remote bool
}

// A runner performs an operation on every file among and below some paths.
type runner struct {
	Options
	operation
	slots int64
	free  *semaphore.Weighted
	wave  wave
	syncs commit.SyncGroup

	mu     sync.Mutex
	result Result
	batch  batch
}

func run(ctx context.Context, paths []store.Location, o Options, op operation) (*Result, error) {
	if err := o.Filter.Validate(); err != nil {
		return nil, err
	}
	o.Limits, o.Progress = o.OrDefault(), work.OrSilent(o.Progress)
	r := &runner{Options: o, operation: op, result: Result{Skipped: []work.Skip{}}}
	r.slots = max(1, min(o.Memory/slotMemory, maxSlots, 8*int64(o.Jobs)))
	r.free = semaphore.NewWeighted(r.slots)
	ctx, r.wave.abandon = context.WithCancelCause(ctx)
	defer r.wave.abandon(nil)
	r.startAll(ctx, paths)
	r.submit(ctx)
	_ = r.free.Acquire(context.WithoutCancel(ctx), r.slots) // waits for the tasks
	r.finish(ctx, r.batch.tasks)
	slices.SortStableFunc(r.result.Skipped, func(a, b work.Skip) int { return strings.Compare(a.Path, b.Path) })
	if r.result.Files > 1 {
		r.result.Output = ""
	}
	return &r.result, context.Cause(ctx)
}

func (r *runner) startAll(ctx context.Context, paths []store.Location) {
	given := map[store.Location]bool{}
	for _, at := range paths {
		given[at] = true
	}
	seen := map[store.Location]bool{}
	var current *folder // shared by neighbouring files, such as a glob's
	for _, at := range paths {
		if seen[at] || ctx.Err() != nil {
			continue
		}
		seen[at] = true
		e, err := at.Store.Stat(ctx, at.Path)
		switch {
		case err != nil:
			r.skip(at, err, true)
		case e.Type == store.Directory:
			if err := refuseTable(plan.FindTableAbove(ctx, at)); err != nil {
				r.skip(at, err, true)
				continue
			}
			r.walk(ctx, at, at.Path, given)
		default:
			if current == nil || current.at != at.Dir() {
				r.leave(ctx, current)
				current, err = newFolder(ctx, at.Dir(), &r.syncs)
			}
			if err != nil {
				r.skip(at, err, true)
				continue
			}
			r.start(ctx, current, e, true)
		}
	}
	r.leave(ctx, current)
}

// walk starts the files below dir, except what is given in its own right.
func (r *runner) walk(ctx context.Context, dir store.Location, root string, given map[store.Location]bool) {
	l, err := dirlist.Read(ctx, dir, r.Memory)
	if err == nil {
		err = refuseTable(plan.FindTable(ctx, dir, l.Markers))
	}
	var f *folder
	if err == nil {
		f, err = newFolder(ctx, dir, &r.syncs)
	}
	if err != nil {
		r.skip(dir, err, dir.Path == root)
		return
	}
	f.bare = !l.HasSidecars
	_ = commit.DiscardDrafts(ctx, dir.Store, l.Markers) // they only take up room
	due := func(name string) bool { return ctx.Err() == nil && !given[dir.Join(name)] }
	if err := l.Rounds(ctx, func(entries []*store.Entry) error {
		for _, file := range plan.DataFiles(entries) {
			if due(file.Name()) && r.Filter.Selects(store.Rel(root, file.Path)) && (r.only == codec.None || r.only == codec.BySuffix(file.Name())) {
				r.start(ctx, f, *file.Entry, false)
			}
		}
		return nil
	}); err != nil && ctx.Err() == nil {
		r.skip(dir, err, true)
	}
	r.leave(ctx, f)
	for _, e := range l.Subdirectories() {
		if due(e.Name()) && plan.IsData(e.Name()) && !r.Filter.Excludes(store.Rel(root, e.Path)) {
			r.walk(ctx, dir.Join(e.Name()), root, given)
		}
	}
}

// refuseTable keeps new files out of a table that would not know them.
func refuseTable(table *plan.Table, err error) error {
	if table != nil {
		return format.Refuse("it is part of %s, which keeps track of its own files", table.Kind)
	}
	return err
}

func (r *runner) start(ctx context.Context, f *folder, e store.Entry, named bool) {
	r.Progress.Found(1, e.Size)
	if t := (&task{folder: f, source: e, force: r.Force, progress: r.Progress}); r.remote {
		r.enlist(ctx, t, named)
	} else {
		r.launch(ctx, t, named)
	}
}

// launch waits for memory, and then performs the action on another goroutine.
func (r *runner) launch(ctx context.Context, t *task, named bool) {
	f, e, slots := t.folder, t.source, int64(1)
	if e.Size >= largeFile && t.built == nil {
		slots = (r.slots + 1) / 2
	}
	if r.free.Acquire(ctx, slots) != nil {
		return
	}
	f.users.Add(1)
	t.limits = work.Limits{Jobs: r.Jobs, Memory: r.Memory / r.slots * slots}
	go func() {
		defer r.free.Release(slots)
		if t.named, t.err = named, t.perform(ctx, r.do); len(t.pending) == 0 {
			r.finish(ctx, []*task{t})
		} else {
			r.finish(ctx, r.enqueue(t))
		}
	}()
}

// A batch is tasks whose outputs wait to be made durable together, and then published.
type batch struct {
	tasks   []*task
	folders map[*folder]bool
	bytes   int64
}

// enqueue adds t to the batch, and returns the tasks of that if it is full.
func (r *runner) enqueue(t *task) (full []*task) {
	const mostTasks, mostFolders, mostBytes = 1024, 128, 256 << 20 // each folder keeps a file open
	r.mu.Lock()
	defer r.mu.Unlock()
	b := &r.batch
	if b.folders == nil {
		b.folders = map[*folder]bool{}
	}
	b.tasks, b.folders[t.folder], b.bytes = append(b.tasks, t), true, b.bytes+t.source.Size
	if len(b.tasks) == mostTasks || len(b.folders) == mostFolders || b.bytes >= mostBytes {
		full, r.batch = b.tasks, batch{}
	}
	return full
}

// finish publishes what tasks have left pending, and accounts for them.
func (r *runner) finish(ctx context.Context, tasks []*task) {
	for _, t := range tasks {
		for _, publish := range t.pending {
			if t.err == nil {
				t.err = publish()
			}
		}
		if t.err != nil && ctx.Err() == nil {
			r.skip(t.folder.at.Join(t.source.Name()), t.err, t.named)
		}
		r.Progress.Done(1, t.source.Size-t.reported)
		r.add(t.result)
	}
	pipeline.For(len(tasks), maxSlots, func(i int) { r.leave(ctx, tasks[i].folder) })
}

func (r *runner) add(one Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sum := &r.result
	sum.Files += one.Files
	sum.BytesBefore += one.BytesBefore
	sum.BytesAfter += one.BytesAfter
	sum.Replaced += one.Replaced
	sum.UpToDate += one.UpToDate
	if one.Output != "" {
		sum.Output = one.Output
	}
}

// skip records why a path has no output. Even a refusal is a failure for a path that was asked for
// by name, so that `bale compress x && rm x` is safe.
func (r *runner) skip(at store.Location, err error, named bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	skip := format.Skip(at.String(), err)
	skip.Failed = skip.Failed || named
	r.result.Skipped = append(r.result.Skipped, skip)
}

// leave ends one use of a folder. The last one makes its outputs durable.
func (r *runner) leave(ctx context.Context, f *folder) {
	if f != nil && f.users.Add(-1) == 0 && f.draft != nil {
		if err := f.draft.Close(ctx); err != nil {
			r.skip(f.at, err, true)
		}
	}
}
