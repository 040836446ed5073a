package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/dirlist"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A copier builds a compacted copy of the tree in a draft, which is published when it is complete.
type copier struct {
	root, dest store.Location
	draft      *commit.Draft
	top        string // the copy's name in the draft; "." if dest exists, and so holds the draft
	hasModes   bool   // on both stores
}

func (r *runner) copyTree(ctx context.Context) (err error) {
	c := &copier{root: r.root, dest: *r.opts.Output}
	home, err := c.prepare(ctx, r.opts.DryRun)
	if err != nil {
		return err
	}
	traits, err := c.dest.Store.Traits(ctx, c.dest.Path)
	if err != nil {
		return err
	}
	c.hasModes = traits.User != "" && r.traits.User != ""
	if !r.opts.DryRun {
		if c.draft, err = commit.NewDraft(ctx, home); err != nil {
			return err
		}
		c.draft.SyncWith(new(commit.SyncGroup))
		defer func() { err = errors.Join(err, c.draft.Close(ctx)) }()
	}
	r.copy, r.everything = c, true
	// A directory that cannot be copied in full leaves the copy unpublished.
	copying, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.log.onDirFailure = stop
	var verbatim string // the root of the subtree that is being copied as it is
	r.walk(copying, r.root, func(l *dirlist.Listing) bool {
		if verbatim != "" && !store.Within(verbatim, l.Dir.Path) {
			verbatim = ""
		}
		isRoot := l.Dir.Path == r.root.Path
		if verbatim == "" && (!isRoot && !plan.IsData(path.Base(l.Dir.Path)) || !r.admit(copying, l)) {
			if verbatim = l.Dir.Path; isRoot {
				stop(errProtected)
				return false
			}
		}
		asItIs := verbatim != ""
		r.log.failDir(copying, l.Dir, c.mkdir(copying, l))
		r.start(copying, l, func(d *directory, ctx context.Context) error { return d.copyFiles(ctx, asItIs) })
		return true
	})
	r.wait(copying)
	if err := context.Cause(copying); errors.Is(err, errProtected) || err == nil && r.opts.DryRun {
		return nil
	} else if err != nil {
		return fmt.Errorf("no copy was made: %w", err)
	}
	return c.publish(ctx)
}

var errProtected = errors.New("the root is protected")

// prepare checks the destination, and returns the directory that is to hold the draft.
func (c *copier) prepare(ctx context.Context, dryRun bool) (store.Location, error) {
	if c.dest.Store == c.root.Store && store.Within(c.root.Path, c.dest.Path) {
		return c.dest, fmt.Errorf("--output %s is inside %s, where readers would see each record twice", c.dest, c.root)
	}
	entries, err := store.ReadDir(ctx, c.dest.Store, c.dest.Path)
	if errors.Is(err, fs.ErrNotExist) && c.dest.Path != "/" {
		c.top = path.Base(c.dest.Path)
		return c.dest.Dir(), nil
	} else if err != nil {
		return c.dest, err
	}
	c.top = "."
	if slices.ContainsFunc(entries, func(e store.Entry) bool { return !commit.IsDraft(e) && e.Name() != "lost+found" }) {
		return c.dest, fmt.Errorf("--output %s is not empty; name a new directory", c.dest)
	}
	if dryRun {
		return c.dest, nil
	}
	return c.dest, commit.DiscardDrafts(ctx, c.dest.Store, entries)
}

func (c *copier) name(source string) string {
	return path.Join(c.top, store.Rel(c.root.Path, source))
}

// place returns where in the draft the copy of a source path goes.
func (c *copier) place(source string) store.Location { return c.draft.Location(c.name(source)) }

// translate returns what another store can keep of a file's attributes.
func (c *copier) translate(attrs store.Attrs) store.Attrs {
	if c.dest.Store == c.root.Store {
		return attrs
	}
	kept := store.Attrs{ModTime: attrs.ModTime}
	if c.hasModes {
		kept.Mode = attrs.Mode.Perm()&^0o070 | attrs.Mode&0o007<<3 // the group is another
	}
	return kept
}

func (c *copier) mkdir(ctx context.Context, l *dirlist.Listing) error {
	if unfinished(l) {
		return errors.New("it holds work that is under way or was interrupted, so a copy might repeat records; run bale vacuum first")
	}
	if c.draft == nil {
		return nil
	}
	e, err := l.Dir.Store.Stat(ctx, l.Dir.Path)
	if err == nil && c.hasModes {
		err = l.Dir.Store.Inspect(ctx, []*store.Entry{&e}, false).First()
	}
	if err != nil {
		return err
	}
	attrs := c.translate(e.Attrs)
	if attrs.Mode != 0 {
		attrs.Mode |= 0o700 // or it could not be filled
	}
	return withOwner(&attrs, true, func() error { return c.draft.Mkdir(ctx, c.name(l.Dir.Path), attrs) })
}

// copyFiles merges what it can of a directory, and copies the rest.
func (d *directory) copyFiles(ctx context.Context, asItIs bool) error {
	return d.Rounds(ctx, func(entries []*store.Entry) error {
		merged := map[string]bool{}
		if !asItIs {
			files := d.rules.Files(entries)
			if err := d.round(ctx, files); err != nil {
				return err
			}
			if len(files) == len(entries) && !slices.ContainsFunc(files, func(f *plan.File) bool { return !isMerged(f) }) {
				return nil
			}
			for _, f := range files {
				merged[f.Name()] = isMerged(f)
			}
		}
		if d.opts.DryRun {
			return nil
		}
		return store.Each(len(entries), max(d.parallel, 8), func(i int) error {
			if merged[plan.Owner(entries[i].Name())] {
				return nil
			}
			return cmp.Or(ctx.Err(), d.copyFile(ctx, entries[i].Path))
		}).First()
	})
}

// copyFile copies a file as it is now. One that cannot be read is reported, and the copy goes on.
func (d *directory) copyFile(ctx context.Context, name string) error {
	s := d.Dir.Store
	const tries = 3 // a live log may grow between the look and the read
	for try := 1; ctx.Err() == nil; try++ {
		e, err := s.Stat(ctx, name)
		if err == nil && (e.Type != store.Regular || e.Offline) {
			d.log.fail(s.URL(name), errors.New("it is missing from the copy, since it is not a regular file that can be read"))
			return nil
		}
		if err == nil {
			err = s.Inspect(ctx, []*store.Entry{&e}, false).First()
		}
		if err == nil {
			err = d.copyContent(ctx, e)
		}
		switch {
		case errors.Is(err, store.ErrChanged) && try < tries:
		case errors.Is(err, fs.ErrPermission) || errors.Is(err, store.ErrChanged):
			d.log.fail(s.URL(name), fmt.Errorf("it is missing from the copy: %s", work.Cause(s.URL(name), err)))
			return nil
		case errors.Is(err, fs.ErrNotExist) && e.Path == "":
			return nil
		default:
			return err
		}
	}
	return ctx.Err()
}

func (d *directory) copyContent(ctx context.Context, e store.Entry) error {
	_, f, err := d.create(ctx, e.Name(), new(e.Attrs))
	if err != nil {
		return err
	}
	defer f.Abort()
	if err := commit.Copy(ctx, f, d.Dir.Store, e); err != nil {
		return err
	}
	return f.Close()
}

// publish moves the copy into place: at once if it is new, else child by child with markers last.
func (c *copier) publish(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	children, err := store.ReadDir(ctx, c.dest.Store, c.draft.Location("").Path)
	if errors.Is(err, fs.ErrNotExist) { // a store without directories, and nothing to copy
		return nil
	}
	for _, hidden := range []bool{false, true} {
		for _, e := range children {
			if err == nil && store.Hidden(e.Name()) == hidden {
				err = c.draft.Publish(ctx, e.Name())
			}
		}
	}
	return err
}
