package compress

import (
	"context"
	"errors"
	"slices"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/store"
)

// IndexTaskKind is the name under which a worker must know IndexTask.
const IndexTaskKind = "index"

// IndexTask is the worker's side of Options.Engine. It reads files, and returns their indexes.
var IndexTask = engine.KeepAlive(engine.Handle(func(ctx context.Context, w engine.Worker, files []remoteFile) ([]builtIndex, error) {
	const atOnce = 16
	built := make([]builtIndex, len(files))
	errs := store.Each(len(files), atOnce, func(i int) error {
		dir, err := w.Resolver.Resolve(ctx, files[i].Dir)
		if err != nil {
			return err
		}
		f, err := newFolder(ctx, dir, nil)
		if err == nil {
			t := &task{folder: f, source: files[i].Entry, limits: w.Share(atOnce)}
			err = t.perform(ctx, func(context.Context, *task) (err error) {
				built[i].Index, err = t.buildIndex()
				return err
			})
		}
		if err != nil {
			built[i].Failure = err.Error()
		}
		return ctx.Err()
	})
	return built, errs.First()
}))

type remoteFile struct {
	Dir   string
	Entry store.Entry
}

// weight allows for reading only the headers of blocks.
func (f remoteFile) weight() int64 { return engine.Weight(1, f.Entry.Size/4) }

type builtIndex struct {
	Index   []byte
	Failure string
}

func (b *builtIndex) err() error {
	if b.Failure == "" {
		return nil
	}
	return errors.New(b.Failure)
}

// A wave is the files of one job.
type wave struct {
	tasks   []*task
	named   []bool
	memory  int64
	abandon context.CancelCauseFunc
}

// enlist adds a file to the wave, and submits that once it fills its share of memory.
func (r *runner) enlist(ctx context.Context, t *task, named bool) {
	if t.source.Type != store.Regular || codec.BySuffix(t.source.Name()) != codec.Lzop {
		r.launch(ctx, t, named) // to be refused
		return
	}
	const entryCost, bytesPerIndexByte = 1 << 10, 4 << 10 // for blocks that compress to 32 KiB
	t.folder.users.Add(1)
	w := &r.wave
	w.tasks, w.named = append(w.tasks, t), append(w.named, named)
	if w.memory += entryCost + t.source.Size/bytesPerIndexByte; w.memory > r.Memory/4 {
		r.submit(ctx)
	}
}

// submit has the engine build the wave's indexes, and starts writing them.
func (r *runner) submit(ctx context.Context) {
	w := r.wave
	if r.wave = (wave{abandon: w.abandon}); len(w.tasks) == 0 {
		return
	}
	job, files := engine.Job{Kind: IndexTaskKind, Progress: r.Progress}, make([]remoteFile, len(w.tasks))
	for i, t := range w.tasks {
		files[i], t.reported = remoteFile{t.folder.at.String(), t.source}, t.source.Size
		if job.Bytes += t.source.Size; i == 0 || t.folder.at.Store != w.tasks[i-1].folder.at.Store {
			job.Paths = append(job.Paths, t.folder.at)
		}
	}
	byTask, err := engine.Map[[]remoteFile, []builtIndex](ctx, r.Engine, job, engine.Divide(files, r.Engine.TaskSize(), remoteFile.weight))
	if err != nil {
		w.abandon(err)
	}
	built := slices.Concat(byTask...)
	for i, t := range w.tasks {
		if err == nil {
			t.built = &built[i]
			r.launch(ctx, t, w.named[i])
		}
		r.leave(ctx, t.folder)
	}
}
