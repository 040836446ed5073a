package inspect

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/store"
)

// Listed describes a file, a directory or a member of an archive.
type Listed struct {
	// Name is the path from the directory or archive that was listed, and Path is the whole one.
	Name, Path   string
	Size         int64
	Mode         fs.FileMode
	ModTime      time.Time
	Owner, Group string
}

// List visits the children of a directory, or with o.Recursive all below it, in order of name. For an
// archive, or a path in one, it visits the members at any depth, in the order in which they are
// stored. For any other file it visits that file.
func List(ctx context.Context, at store.Location, o Options, visit func(Listed) error) error {
	a, member, err := archive.Find(ctx, at, o.Limits)
	if err == nil {
		defer a.Close()
		url := a.Location().String() + "/"
		return a.List(member, func(m *archive.Member) error {
			if m.Name == member && m.Mode.IsDir() {
				return nil
			}
			return visit(Listed{m.Name, url + m.Name, m.Size, m.Mode, m.ModTime, m.Owner, m.Group})
		})
	}
	root, statErr := at.Store.Stat(ctx, at.Path)
	// A file that cannot be read can still be listed.
	if statErr != nil || !errors.Is(err, archive.ErrNotArchive) && !errors.Is(err, fs.ErrPermission) && !root.Offline {
		return err
	}
	if root.Type != store.Directory {
		return visit(listed(at.Store, root, root.Name()))
	}
	return store.Walk(ctx, at.Store, root, func(e store.Entry, err error) error {
		if err != nil || e.Path == root.Path {
			return err
		}
		if err := visit(listed(at.Store, e, store.Rel(root.Path, e.Path))); err != nil || o.Recursive {
			return err
		}
		return fs.SkipDir
	})
}

var typeBits = map[store.Type]fs.FileMode{store.Directory: fs.ModeDir, store.Symlink: fs.ModeSymlink, store.Special: fs.ModeIrregular}

func listed(s store.Reader, e store.Entry, name string) Listed {
	return Listed{name, s.URL(e.Path), e.Size, e.Mode | typeBits[e.Type], e.ModTime, e.Owner, e.Group}
}
