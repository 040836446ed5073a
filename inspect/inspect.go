// Package inspect shows and checks the content of files in any format and codec, on any store.
package inspect

import (
	"context"
	"errors"
	"io/fs"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Options configure Cat, Verify and List.
type Options struct {
	work.Limits
	// Progress is told of the files that Verify reads.
	Progress work.Progress
	// Recursive makes List visit all that is below a directory, as the others always do.
	Recursive bool
}

// A target is a file to read, or a path that could not be listed.
type target struct {
	store store.Store
	*plan.File
	err error
	// archived is set for a HAR or MapFile, and for a path into any archive.
	archived bool
	fetched  []byte // the content, if it has been read ahead
}

func (t target) url() string { return t.store.URL(t.Path) }

// targets yields each path that is a file, and the data files below each that is a directory, in
// the order in which compaction would merge them.
func (o Options) targets(ctx context.Context, paths []store.Location, yield func(target) bool) {
	for _, at := range paths {
		e, err := at.Store.Stat(ctx, at.Path)
		e.Path = at.Path
		if isMember(ctx, at, err) {
			if !yield(target{store: at.Store, File: &plan.File{Entry: &store.Entry{Path: at.Path}}, archived: true}) {
				return
			}
			continue
		}
		t := target{store: at.Store, File: &plan.File{Entry: &e}, err: err}
		if err == nil && e.Type == store.Directory {
			if !o.below(ctx, t, yield) {
				return
			}
			continue
		}
		for _, name := range plan.SidecarNames(e.Name()) {
			if sidecar, err := at.Store.Stat(ctx, at.Dir().Join(name).Path); err == nil && sidecar.Type == store.Regular {
				t.Sidecars = append(t.Sidecars, sidecar)
			}
		}
		if !yield(t) {
			return
		}
	}
}

func (o Options) below(ctx context.Context, dir target, yield func(target) bool) bool {
	l, err := dirlist.Read(ctx, dir.location(), o.OrDefault().Memory)
	switch {
	case errors.Is(err, fs.ErrNotExist): // gone since its parent was listed
		return true
	case err != nil:
	case archive.Is(ctx, l.Dir, l.Markers):
		return yield(asArchive(ctx, dir))
	default:
		err = l.Rounds(ctx, func(entries []*store.Entry) error {
			for _, f := range plan.DataFiles(entries) {
				if !yield(target{store: dir.store, File: f}) {
					return fs.SkipAll
				}
			}
			return nil
		})
	}
	if dir.err = err; err != nil {
		return !errors.Is(err, fs.SkipAll) && ctx.Err() == nil && yield(dir)
	}
	for _, e := range l.Subdirectories() {
		if plan.IsData(e.Name()) && !o.below(ctx, target{store: dir.store, File: &plan.File{Entry: &e}}, yield) {
			return false
		}
	}
	return true
}

// smallFile is the size up to which a file is fetched in one read.
const smallFile = 1 << 20

// fetchers returns how many small files are worth fetching at once; 0 on a local disk.
func (o Options) fetchers(ctx context.Context, paths []store.Location) int {
	if len(paths) == 0 {
		return 0
	}
	traits, _ := paths[0].Store.Traits(ctx, paths[0].Path) // the reads will fail too, and say why
	return min(traits.Parallel, int(o.OrDefault().Memory/(8*smallFile)))
}

// fetch returns the target with its content, if it is a small file.
func (t target) fetch(ctx context.Context) target {
	if t.err == nil && t.fetched == nil && !t.archived && t.Type == store.Regular && t.Size <= smallFile {
		t.fetched, t.err = store.ReadFile(ctx, t.store, *t.Entry)
	}
	return t
}

// read calls use with the content of the target.
func (t target) read(ctx context.Context, use func(format.File) error) error {
	switch t = t.fetch(ctx); {
	case t.err != nil:
		return t.err
	case t.Type != store.Regular:
		return format.Refuse("it is not a regular file")
	case t.fetched != nil:
		return use(format.InMemory(t.Name(), t.fetched))
	}
	f, err := t.store.Open(ctx, *t.Entry)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(storefile.Content(ctx, *t.Entry, f))
}
