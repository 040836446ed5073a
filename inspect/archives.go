package inspect

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/mapfile"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/internal/spool"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// isMember reports whether at names a member of an archive. statErr is the store's view of at.
func isMember(ctx context.Context, at store.Location, statErr error) bool {
	_, plainParent := archive.FormatOf(at.Dir().Path)
	return (statErr != nil || plainParent == nil) && archive.LeadsInto(ctx, at)
}

// asArchive returns the target that stands for a whole directory.
func asArchive(ctx context.Context, dir target) target {
	children, err := store.ReadDir(ctx, dir.store, dir.Path)
	whole := *dir.Entry
	for _, e := range children {
		whole.Size += e.Size
	}
	return target{store: dir.store, File: &plan.File{Entry: &whole, Sidecars: children}, archived: err == nil, err: err}
}

func (t target) location() store.Location { return store.Location{Store: t.store, Path: t.Path} }

// inArchive calls use with the archive that the target is, or leads into.
func (t target) inArchive(ctx context.Context, limits work.Limits, use func(a *archive.Archive, member string) error) error {
	a, member, err := archive.Find(ctx, t.location(), limits)
	if err != nil {
		return err
	}
	defer a.Close()
	return use(a, member)
}

// showArchive prints members as it would files. A whole MapFile is shown as its pairs.
func (t target) showArchive(ctx context.Context, w *bufio.Writer, limits work.Limits) error {
	return t.inArchive(ctx, limits, func(a *archive.Archive, member string) error {
		if a.Format() == archive.MapFile && member == "" {
			data, err := t.store.Stat(ctx, path.Join(t.Path, mapfile.DataName))
			return target{store: t.store, File: &plan.File{Entry: &data}, err: err}.show(ctx, w, limits)
		}
		return eachFile(a, member, func(name string, content io.Reader) error {
			return decodeStream(w, name, content, limits, func(f format.File) error { return show(w, f, limits) })
		})
	})
}

// verifyArchive checks an archive as a whole, or decodes the members that the target names.
func (t target) verifyArchive(ctx context.Context, limits work.Limits) error {
	return t.inArchive(ctx, limits, func(a *archive.Archive, member string) error {
		if member != "" {
			return eachFile(a, member, func(name string, content io.Reader) error {
				return decodeStream(io.Discard, name, content, limits, func(f format.File) error { return t.verify(ctx, f, limits) })
			})
		}
		if err := a.Check(); err != nil {
			return err
		}
		// A HAR has no checksums but those that Hadoop's local file system puts beside its files.
		for _, sidecar := range t.Sidecars {
			if owner := plan.Owner(sidecar.Name()); owner != sidecar.Name() {
				e, err := t.store.Stat(ctx, path.Join(t.Path, owner))
				file := target{store: t.store, File: &plan.File{Entry: &e}}
				if err == nil {
					err = file.read(ctx, func(f format.File) error { return storefile.CheckSums(ctx, t.store, f, t.Sidecars) })
				}
				if err != nil && e.Path != "" {
					return fmt.Errorf("%s: %w", owner, err)
				}
			}
		}
		return nil
	})
}

func eachFile(a *archive.Archive, member string, use func(name string, content io.Reader) error) error {
	return a.Walk(member, func(m *archive.Member) error {
		if m.Mode.IsDir() {
			return nil
		}
		content, err := m.Open()
		if err == nil {
			err = use(path.Base(m.Name), content)
		}
		if err != nil && m.Name != member {
			return fmt.Errorf("member %q: %w", m.Name, err)
		}
		return err
	})
}

// decodeStream passes a member to use, except that large text is decoded to w as it comes.
func decodeStream(w io.Writer, name string, content io.Reader, limits work.Limits, use func(format.File) error) error {
	var head bytes.Buffer
	_, err := io.CopyN(&head, content, smallFile)
	start := format.InMemory(name, head.Bytes())
	if errors.Is(err, io.EOF) {
		return use(start)
	} else if err != nil {
		return err
	}
	whole := io.MultiReader(bytes.NewReader(head.Bytes()), content)
	if detected, _ := formats.Detect(start); detected == (text.Format{}) {
		r := codec.Detect(name, head.Bytes()).NewReader(whole, limits)
		defer r.Close()
		_, err := r.WriteTo(w)
		return err
	}
	held := spool.New(0) // the other formats are not read from front to back
	defer held.Close()
	if _, err := io.Copy(held, whole); err != nil {
		return err
	}
	return use(format.File{Name: name, Size: held.Size(), ReaderAt: held})
}
