// Package compact merges the small files of a tree into block-sized ones, in place or into a copy,
// and takes that back. It works on any store and with every mergeable format.
//
// Nothing is lost: an input is retired only once its output is durable and verified, and a run that
// is killed is finished by the next Run, Undo or Vacuum that reaches the directory.
package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// The defaults of Options.
const (
	DefaultMinAge = plan.DefaultMinAge
	DefaultKeep   = plan.DefaultKeep
)

// None turns off a duration of Options whose zero value selects a default.
const None time.Duration = -1

// Options configure Run. The zero value is safe.
type Options struct {
	Common

	// Output, if set, is a missing or empty directory that gets a complete, compacted copy of the
	// tree, which is then left alone.
	Output *store.Location
	// Codec is that of the outputs. If it is set, large files are recompressed too; if not, outputs
	// have their inputs' own.
	Codec *codec.Codec
	// TargetSize is the size of outputs on disk. The default is the store's block size, or 128 MiB.
	TargetSize int64
	// MinAge is the age below which files are not taken in place: DefaultMinAge, or None.
	MinAge time.Duration
	// Keep is how long originals stay restorable: DefaultKeep, or None to delete them once verified.
	Keep time.Duration

	// HeaderLines is the number of header lines of delimited text; nil decides from the data.
	HeaderLines *int
	// GroupBy groups text files by the captures of their names.
	GroupBy *regexp.Regexp
	// Buckets says what to do with files that are named like buckets.
	Buckets plan.Buckets
	Filter  store.Filter

	// MaxBytes and MaxTime are a budget, spent on the best directories first. A directory is
	// started only if its bytes fit, and the time has not run out.
	MaxBytes int64
	MaxTime  time.Duration

	// Engine, if set, reads the inputs and stages the outputs. This process still lists and commits.
	Engine engine.Engine

	// DryRun plans, and changes nothing.
	DryRun bool
	// AssumeClosed takes files of which the store cannot tell whether they are being written.
	AssumeClosed bool
	// AllowOwnerChange accepts outputs that belong to the caller instead of their inputs' owner.
	AllowOwnerChange bool
	// Yes accepts, in place, a conversion that changes how a table must be declared.
	Yes bool
}

// Common holds the options that Run, Undo and Vacuum share.
type Common struct {
	work.Limits
	Progress work.Progress
	// Attic is the directory, on the same store and volume, in which originals are kept. The default
	// is the store's own choice.
	Attic string
	// OnChange, if set, is called for each directory whose files have changed, one call at a time.
	OnChange func(ctx context.Context, dir store.Location) error
}

// Run compacts the directory root and those below it. What is left, by rule or through a failure, is
// in the result's Skipped; the error is for what stops the whole run.
func Run(ctx context.Context, root store.Location, o Options) (*Result, error) {
	start := time.Now()
	r, err := newRunner(ctx, root, o)
	if err != nil {
		return nil, err
	}
	if o.Engine != nil && !o.DryRun {
		if err := o.Engine.Check(ctx, r.paths()...); err != nil {
			return nil, err
		}
		var abandon context.CancelCauseFunc
		ctx, abandon = context.WithCancelCause(ctx)
		defer abandon(nil)
		r.dispatcher = newDispatcher(r, abandon)
	}
	switch table, err := plan.FindTableAbove(ctx, root); {
	case err != nil:
		return nil, err
	case table != nil:
		r.log.fail(root.String(), fmt.Errorf("%s (its root is %s)", table.Reason(), root.Store.URL(table.Root)))
	case o.Output != nil:
		err = r.copyTree(ctx)
		if err != nil {
			return nil, err
		}
	default:
		r.inPlace(ctx, start)
	}
	return r.result(time.Since(start)), context.Cause(ctx)
}

// A runner is one call of Run.
type runner struct {
	*tree
	opts   Options
	rules  plan.Rules
	id     commit.RunID
	copy   *copier // nil in place
	memory *semaphore.Weighted
	tasks  sync.WaitGroup
	tally  tally

	dispatcher *dispatcher // nil without an engine
}

func newRunner(ctx context.Context, root store.Location, o Options) (*runner, error) {
	t, err := newTree(ctx, root, o.Common)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(t.mustExist(ctx), o.Filter.Validate()); err != nil {
		return nil, err
	}
	if !slices.Contains([]plan.Buckets{plan.UnknownBuckets, plan.NoBuckets, plan.KeepBuckets}, o.Buckets) {
		return nil, fmt.Errorf("buckets %q: want none or keep", o.Buckets)
	}
	o.Common = t.opts
	o.Keep = max(cmp.Or(o.Keep, DefaultKeep), 0)
	if o.Output == nil && !o.DryRun && o.Keep > 0 && !t.traits.Retains {
		return nil, fmt.Errorf("%s: %w", root, commit.ErrCannotKeep)
	}
	outputs := t.traits
	if o.Output != nil {
		if outputs, err = o.Output.Store.Traits(ctx, o.Output.Path); err != nil {
			return nil, err
		}
	}
	r := &runner{tree: t, opts: o, id: commit.NewRunID(), memory: semaphore.NewWeighted(o.Memory)}
	r.rules = plan.Rules{
		TargetSize: cmp.Or(max(o.TargetSize, 0), outputs.BlockSize, plan.DefaultTargetSize),
		InPlace:    o.Output == nil,
		Recode:     o.Codec != nil,
		Buckets:    o.Buckets,
		GroupBy:    o.GroupBy,
		Filter:     o.Filter,
		Root:       root.Path,
	}
	if age := cmp.Or(o.MinAge, DefaultMinAge); age > 0 {
		r.rules.Cutoff = time.Now().Add(-age)
	}
	return r, nil
}

// inPlace compacts each directory, and then deletes the originals whose time is up.
func (r *runner) inPlace(ctx context.Context, start time.Time) {
	if r.opts.MaxBytes > 0 || r.opts.MaxTime > 0 {
		r.spendBudget(ctx, start)
	} else {
		r.walk(ctx, r.root, func(l *dirlist.Listing) bool {
			descend := r.admit(ctx, l)
			if descend {
				r.start(ctx, l, (*directory).compactInPlace)
			}
			return descend
		})
	}
	r.wait(ctx)
	if !r.opts.DryRun {
		r.vacuumAttics(ctx, commit.Sweep{}, work.OrSilent(nil))
	}
}

// admit reports whether a listed directory may be worked on, and if not says why.
func (r *runner) admit(ctx context.Context, l *dirlist.Listing) bool {
	if r.rules.Filter.Excludes(store.Rel(r.root.Path, l.Dir.Path)) {
		r.log.leave(l.Dir.String(), plan.ErrExcluded)
		return false
	}
	table, err := plan.FindTable(ctx, l.Dir, l.Markers)
	err = cmp.Or(err, r.noteJob(ctx, l))
	switch {
	case err != nil:
		r.log.fail(l.Dir.String(), err)
	case table != nil && l.Dir.Path == r.root.Path:
		r.log.fail(l.Dir.String(), errors.New(table.Reason()))
	case table != nil:
		r.log.leave(l.Dir.String(), errors.New(table.Reason()))
	}
	return err == nil && table == nil
}

// start works on a directory in the background, once there is memory for it. Many small directories
// run at once, so that they wait for the store together.
func (r *runner) start(ctx context.Context, l *dirlist.Listing, do func(*directory, context.Context) error) {
	if r.dispatcher != nil {
		r.dispatcher.start(ctx, l, do)
		return
	}
	const mostAtOnce, ample = 16, 32 << 20
	most := r.opts.Memory
	if most >= 8*ample {
		most /= 2
	}
	need := min(max(8*l.Bytes+dirlist.EntryCost*l.Files, r.opts.Memory/mostAtOnce, ample), most)
	if r.memory.Acquire(ctx, need) != nil {
		return
	}
	d := &directory{runner: r, Listing: l, limits: work.Limits{Jobs: r.opts.Jobs, Memory: need}, namer: plan.Namer{ID: commit.NewID()}}
	d.parallel = max(int(int64(r.traits.Parallel)*need/most), min(r.traits.Parallel, 4))
	r.tasks.Go(func() {
		defer r.memory.Release(need)
		r.log.failDir(ctx, l.Dir, do(d, ctx))
	})
}

// spendBudget ranks the directories, and compacts the best of them that the budget allows.
func (r *runner) spendBudget(ctx context.Context, start time.Time) {
	type ranked struct {
		dir      store.Location
		forecast plan.Forecast
	}
	var dirs []ranked
	r.walk(ctx, r.root, func(l *dirlist.Listing) bool {
		if !r.admit(ctx, l) {
			return false
		}
		forecaster := r.rules.Forecaster(nil)
		r.log.failDir(ctx, l.Dir, l.Each(ctx, func(e *store.Entry) error {
			if plan.IsData(e.Name()) {
				forecaster.Add(e)
			}
			return nil
		}))
		dirs = append(dirs, ranked{l.Dir, forecaster.End()})
		return true
	})
	slices.SortStableFunc(dirs, func(a, b ranked) int { return plan.Rank(a.forecast, b.forecast) })
	var spent int64
	for _, next := range dirs {
		l, err := dirlist.Read(ctx, next.dir, r.opts.Memory)
		if err != nil {
			r.log.failDir(ctx, next.dir, err)
			continue
		}
		affordable := r.opts.MaxBytes <= 0 || spent+next.forecast.Rewritten <= r.opts.MaxBytes
		if affordable {
			spent += next.forecast.Rewritten
		}
		r.start(ctx, l, func(d *directory, ctx context.Context) error {
			if !affordable {
				d.postponed = errors.New("it does not fit in what is left of --max-bytes")
			} else if r.opts.MaxTime > 0 && time.Since(start) > r.opts.MaxTime && next.forecast.Rewritten > 0 {
				d.postponed = errors.New("--max-time has run out")
			}
			return d.compactInPlace(ctx)
		})
	}
}
