package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A directory is the work on one directory.
type directory struct {
	*runner
	*dirlist.Listing
	limits    work.Limits
	parallel  int // calls to make to the store at once; 0 for a local disk
	namer     plan.Namer
	postponed error // why nothing is to be merged here this time

	session *commit.Session
	stager  *stager // set in a task
	cache   cache
	merges  int
	changed bool
}

// errMerged is the Err of a file that an output has replaced.
var errMerged = errors.New("merged")

func isMerged(f *plan.File) bool { return f.Err == errMerged } //nolint:errorlint // Never wrapped.

// errStale means that a listing was made before interrupted work was finished.
var errStale = errors.New("the listing is out of date")

func (d *directory) compactInPlace(ctx context.Context) (err error) {
	defer func() {
		if d.session != nil {
			err = errors.Join(err, d.session.Close(ctx))
		}
		if d.changed {
			d.tree.changed(ctx, d.Dir)
		}
		if d.session == nil && errors.Is(err, store.ErrLocked) {
			d.log.leave(d.Dir.String(), store.ErrLocked)
			err = nil
		}
	}()
	if unfinished(d.Listing) && d.opts.DryRun {
		d.note("some directories hold work that is under way or was interrupted; a real run finishes that first")
	}
	if !d.opts.DryRun {
		if err := commit.DiscardDrafts(ctx, d.Dir.Store, d.Markers); err != nil {
			return err
		}
	}
	if err = d.passes(ctx); errors.Is(err, errStale) {
		if err = d.Refresh(ctx); err == nil {
			err = d.passes(ctx)
		}
	}
	return err
}

// lock begins the session, if need be. It fails with errStale if another has been at work here.
func (d *directory) lock(ctx context.Context) (err error) {
	if d.session != nil || d.opts.DryRun || d.copy != nil || d.stager != nil {
		return nil
	}
	if d.session, err = commit.Begin(ctx, d.Dir, commit.Options{Run: d.id, Keep: d.opts.Keep, Attic: d.attic}); err != nil {
		return err
	}
	if d.session.Recovered() {
		d.log.recovered()
		d.changed = true
	}
	if d.changed || unfinished(d.Listing) {
		return errStale
	}
	return nil
}

// passes goes over the directory. If that takes several rounds, each leaves a small output, so it
// goes over it again.
func (d *directory) passes(ctx context.Context) error {
	if unfinished(d.Listing) {
		if err := d.lock(ctx); err != nil {
			return err
		}
	}
	if d.postponed == nil {
		d.postponed = d.jobAt(d.Dir)
	}
	for first := true; ; first = false {
		whole, before := d.Whole(), d.merges
		err := d.Rounds(ctx, func(entries []*store.Entry) error {
			files := d.rules.Files(entries)
			if !first {
				return d.merge(ctx, slices.DeleteFunc(files, func(f *plan.File) bool { return !d.namer.Gave(f.Name()) }))
			}
			return d.round(ctx, files)
		})
		if err != nil || whole || d.merges == before || d.opts.DryRun {
			return err
		}
		if err := d.Refresh(ctx); err != nil {
			return err
		}
	}
}

// round merges what it can of files, and accounts for them all.
func (d *directory) round(ctx context.Context, files []*plan.File) (err error) {
	if d.postponed != nil && len(files) > 0 {
		d.log.leave(d.Dir.String(), d.postponed)
	} else if err = d.merge(ctx, files); errors.Is(err, errStale) {
		return err
	}
	d.count(func(t *tally) {
		t.FilesBefore += int64(len(files))
		t.BytesBefore += plan.Group(files).Size()
	})
	for _, f := range files {
		if f.Err != nil && !isMerged(f) && d.postponed == nil && ctx.Err() == nil {
			d.log.file(d.Dir.Store.URL(f.Path), f.Err)
		}
	}
	return err
}

// merge probes, groups and merges files, setting the Err of each to say what became of it.
func (d *directory) merge(ctx context.Context, files []*plan.File) error {
	candidates := undecided(files)
	if len(candidates) == 1 && d.opts.Codec == nil {
		if !candidates[0].IsOutput() {
			if err := d.leaveRepeats(ctx, candidates); err != nil {
				return err
			}
		}
		leaveAll(candidates, plan.ErrAlone)
	}
	if len(undecided(candidates)) == 0 {
		return nil
	}
	d.opts.Progress.Found(int64(len(candidates)), plan.Group(candidates).Size())
	if d.dispatcher != nil {
		return d.mergeOnEngine(ctx, candidates)
	}
	d.examine(ctx, candidates)
	defer d.cache.clear()
	if err := d.leaveRepeats(ctx, undecided(candidates)); err != nil {
		return err
	}
	return d.mergeExamined(ctx, candidates)
}

// examine inspects and probes files.
func (d *directory) examine(ctx context.Context, candidates []*plan.File) {
	if d.traits.Renames {
		d.inspect(ctx, candidates)
		d.probe(ctx, undecided(candidates))
	} else { // an object comes with its attributes, which saves a request for each
		d.probe(ctx, undecided(candidates))
		d.inspect(ctx, undecided(candidates))
	}
}

func (d *directory) mergeExamined(ctx context.Context, candidates []*plan.File) error {
	groups := d.rules.Groups(candidates)
	for _, g := range groups {
		if !d.accepted(g) {
			continue
		}
		if err := d.lock(ctx); err != nil {
			return err
		}
	}
	for _, f := range candidates {
		if f.Err != nil {
			d.opts.Progress.Done(1, unread(f))
		}
	}
	for _, g := range groups {
		if g[0].Err == nil {
			if err := d.mergeGroup(ctx, g); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// undecided returns the files that are neither left nor merged yet.
func undecided(files []*plan.File) []*plan.File {
	if !slices.ContainsFunc(files, func(f *plan.File) bool { return f.Err != nil }) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *plan.File) bool { return f.Err != nil })
}

func entriesOf(files []*plan.File) []*store.Entry {
	entries := make([]*store.Entry, len(files))
	for i, f := range files {
		entries[i] = f.Entry
	}
	return entries
}

// inspect completes the files' access rules, and leaves those that are or may be open for writing.
func (d *directory) inspect(ctx context.Context, files []*plan.File) {
	errs := d.Dir.Store.Inspect(ctx, entriesOf(files), d.rules.InPlace || d.traits.Parallel > 0)
	for i, f := range files {
		if f.Err = errs.At(i); f.Err == nil {
			f.Err = cmp.Or(plan.Unclosed(f.Entry, d.opts.AssumeClosed || !d.rules.InPlace), d.rules.Untouchable(f))
		}
	}
}

// leaveRepeats leaves the files that a job has written again since they were merged.
func (d *directory) leaveRepeats(ctx context.Context, files []*plan.File) error {
	if len(files) == 0 || !d.rules.InPlace {
		return nil
	}
	repeats, err := d.attic.Repeats(ctx, d.Dir, entriesOf(files))
	for i, output := range repeats {
		files[i].Err = &format.Refusal{NeedsDecision: true, Reason: fmt.Sprintf(
			"the same file was merged into %s, so its records are here twice; delete it, or rename it if it is new", output)}
	}
	return err
}

// accepted leaves a group whose conversion has a consequence that the user has not accepted.
func (d *directory) accepted(g plan.Group) bool {
	caution := g.Caution()
	if caution == "" {
		return true
	}
	if d.opts.Yes || !d.rules.InPlace || d.opts.DryRun {
		d.note(caution)
		return true
	}
	leaveAll(g, &format.Refusal{Reason: caution + "; give --yes to go ahead", NeedsDecision: true})
	return false
}

func leaveAll(files []*plan.File, why error) {
	for _, f := range undecided(files) {
		f.Err = why
	}
}

const mergeTries = 4

var errContested = format.Refuse("writers kept changing the files that it was to be merged with")

// mergeGroup merges a group, and tries again with the files that writeGroup leaves undecided.
func (d *directory) mergeGroup(ctx context.Context, g plan.Group) error {
	if d.opts.DryRun {
		var names []string
		for range d.rules.Outputs(g) {
			names = append(names, d.namer.Name(g.Namesake(g[0]), d.rules.Buckets))
		}
		d.merged(d.Dir, g, names, g.Size())
		leaveAll(g, errMerged)
		return nil
	}
	for try := 0; try < mergeTries && len(g) > 0; try++ {
		err := d.writeGroup(ctx, g)
		switch {
		case errors.Is(err, store.ErrOwner):
			leaveAll(g, &format.Refusal{NeedsDecision: true,
				Reason: fmt.Sprintf("the output could not belong to %s:%s as it does; run as that user, or give --allow-owner-change", g[0].Owner, g[0].Group)})
		case errors.As(err, new(formatError)):
			leaveAll(g, err)
		case err != nil:
			return err
		}
		g = undecided(g)
	}
	leaveAll(g, errContested)
	return nil
}
