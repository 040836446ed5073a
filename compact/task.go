package compact

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"sync"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// TaskKind is the name under which a worker must know Task.
const TaskKind = "compact"

// Task is the worker's side of Options.Engine. It stages and verifies outputs, and commits nothing.
var Task = engine.KeepAlive(engine.Handle(func(ctx context.Context, w engine.Worker, t task) ([]chunkResult, error) {
	const mostAtOnce = 4
	results, atOnce := make([]chunkResult, len(t.Chunks)), min(len(t.Chunks), mostAtOnce)
	errs := store.Each(len(results), atOnce, func(i int) error {
		dir, dirErr := w.Resolver.Resolve(ctx, t.Chunks[i].Dir)
		stage, stageErr := w.Resolver.Resolve(ctx, t.Chunks[i].Stage)
		if err := cmp.Or(dirErr, stageErr); err != nil {
			return err
		}
		results[i] = t.Choices.stage(ctx, t.Chunks[i], dir, stage, w.Share(atOnce))
		return ctx.Err()
	})
	return results, errs.First()
}))

// A task is what one worker does.
type task struct {
	Choices choices
	Chunks  []chunk
}

// choices are the options that bear on reading and writing, in a form that survives gob.
type choices struct {
	Codec, GroupBy string // empty if not given
	HeaderLines    int    // -1 if not given
	TargetSize     int64
	Buckets        plan.Buckets

	Copy, HasModes                      bool
	AssumeClosed, AllowOwnerChange, Yes bool
}

// A chunk is consecutive files of one directory.
type chunk struct {
	Dir, Stage string // URLs
	NameID     string
	Files      []chunkFile
}

type chunkFile struct {
	Entry    store.Entry
	Sidecars []store.Entry
	// Staged is the name in Stage of an output that is to be merged again, which Entry describes as
	// if it had been published.
	Staged string
}

// A chunkResult says what was staged, and what became of each file.
type chunkResult struct {
	Files []outcome
	Units []stagedUnit
	Notes []string
	// Failure, if not empty, is why nothing of the directory may be committed.
	Failure string
}

type outcome struct {
	Entry store.Entry // as inspected
	Hash  commit.Hash
	// Left is why the file is in no unit. If Open is set, files of other chunks could change that.
	Left work.Skip
	Open bool
}

type stagedUnit struct {
	Label   string
	Inputs  []int
	Outputs []stagedOutput
}

type stagedOutput struct {
	Files []commit.Output // the sidecars, and then the file itself
	Notes []string
}

func (r *runner) choices() choices {
	o := r.opts
	c := choices{
		HeaderLines: -1, TargetSize: r.rules.TargetSize, Buckets: o.Buckets, Copy: r.copy != nil, HasModes: r.copy != nil && r.copy.hasModes,
		AssumeClosed: o.AssumeClosed, AllowOwnerChange: o.AllowOwnerChange, Yes: o.Yes,
	}
	if o.Codec != nil {
		c.Codec = o.Codec.String()
	}
	if o.GroupBy != nil {
		c.GroupBy = cmp.Or(o.GroupBy.String(), "(?:)")
	}
	if o.HeaderLines != nil {
		c.HeaderLines = *o.HeaderLines
	}
	return c
}

// runner undoes runner.choices. The rules that need only a listing have been applied already.
func (c choices) runner(ctx context.Context, dir, stage store.Location, limits work.Limits) (r *runner, err error) {
	r = &runner{
		opts:  Options{AssumeClosed: c.AssumeClosed, AllowOwnerChange: c.AllowOwnerChange, Yes: c.Yes},
		rules: plan.Rules{TargetSize: c.TargetSize, InPlace: !c.Copy, Recode: c.Codec != "", Buckets: c.Buckets},
	}
	if r.tree, err = newTree(ctx, dir, Common{Limits: limits}); err != nil {
		return nil, err
	}
	if r.opts.Common = r.tree.opts; c.HeaderLines >= 0 {
		r.opts.HeaderLines = &c.HeaderLines
	}
	if c.Copy {
		r.copy = &copier{root: dir, dest: stage, hasModes: c.HasModes}
	}
	if c.Codec != "" {
		r.opts.Codec = new(codec.Codec)
		*r.opts.Codec, err = codec.Parse(c.Codec)
	}
	if c.GroupBy != "" && err == nil {
		r.rules.GroupBy, err = regexp.Compile(c.GroupBy)
	}
	return r, err
}

// A stager takes the place of the session in a task.
type stager struct {
	dir   store.Location
	mu    sync.Mutex
	units []*unit
}

func (s *stager) keep(u *unit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.units = append(s.units, u)
	leaveAll(u.files, errMerged)
}

// stage merges a chunk of dir into outputs in stage.
func (c choices) stage(ctx context.Context, ch chunk, dir, stage store.Location, limits work.Limits) chunkResult {
	r, err := c.runner(ctx, dir, stage, limits)
	if err != nil {
		return chunkResult{Failure: err.Error()}
	}
	view := &stagedView{Store: dir.Store, staged: map[string]store.Location{}}
	files := make([]*plan.File, len(ch.Files))
	for i, f := range ch.Files {
		files[i] = &plan.File{Entry: &f.Entry, Sidecars: f.Sidecars, Fresh: f.Staged != "", Family: plan.Family(f.Entry.Name())}
		if f.Staged != "" {
			view.staged[f.Entry.Path] = stage.Join(f.Staged)
		}
	}
	d := &directory{runner: r, Listing: &dirlist.Listing{Dir: dir}, limits: limits, parallel: r.traits.Parallel, namer: plan.Namer{ID: ch.NameID}, stager: &stager{dir: stage}}
	if len(view.staged) > 0 {
		d.Dir.Store = view
	}
	d.examine(ctx, files)
	if err := d.mergeExamined(ctx, files); err != nil {
		return chunkResult{Failure: err.Error()}
	}
	return d.describe(files)
}

func (d *directory) describe(files []*plan.File) chunkResult {
	result, index := chunkResult{Files: make([]outcome, len(files)), Notes: d.tally.Notes}, map[*plan.File]int{}
	for i, f := range files {
		o := &result.Files[i]
		if o.Entry, index[f] = *f.Entry, i; !isMerged(f) {
			o.Left = skipFor(d.Dir.Store.URL(f.Path), f.Err)
			o.Open = f.Kind != nil && d.rules.Small(f.Size) && errors.As(f.Err, new(*format.Refusal))
		}
	}
	for _, u := range d.stager.units {
		described := stagedUnit{Label: u.files[0].Kind.Label}
		for i, f := range u.files {
			described.Inputs, result.Files[index[f]].Hash = append(described.Inputs, index[f]), u.hashes[i]
		}
		for _, o := range u.outputs {
			described.Outputs = append(described.Outputs, stagedOutput{o.staged, o.merged.Notes})
		}
		result.Units = append(result.Units, described)
	}
	return result
}

// A stagedView shows staged outputs as if they were in their directory, since formats go by names.
type stagedView struct {
	store.Store
	staged map[string]store.Location
}

func (v *stagedView) Open(ctx context.Context, e store.Entry) (store.File, error) {
	at, ok := v.staged[e.Path]
	if !ok {
		return v.Store.Open(ctx, e)
	}
	e, err := at.Store.Stat(ctx, at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("a staged output has disappeared")
	} else if err != nil {
		return nil, err
	}
	return at.Store.Open(ctx, e)
}

func (v *stagedView) Inspect(ctx context.Context, files []*store.Entry, busy bool) store.Errors {
	var others []*store.Entry
	var places []int
	for i, e := range files {
		if _, ok := v.staged[e.Path]; !ok {
			others, places = append(others, e), append(places, i)
		}
	}
	errs, all := v.Store.Inspect(ctx, others, busy), make(store.Errors, len(files))
	for i, place := range places {
		all[place] = errs.At(i)
	}
	return all
}
