package archive

import (
	"errors"
	"io/fs"
	"path"

	"github.com/bale/bale/store"
)

// publish gives a staged directory its name, or merges it into the directory that has that name.
func (u *unpacker) publish(dir string) error {
	staged := u.draft.Location(dir)
	if dir != "." {
		target, err := staged.Store.Stat(u.ctx, u.parent.Join(dir).Path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return u.draft.Publish(u.ctx, dir)
		case err != nil:
			return err
		case target.Type != store.Directory:
			return u.withhold(dir, "it is not a directory, and bale never writes through a link; move it away")
		}
	}
	children, err := store.ReadDir(u.ctx, staged.Store, staged.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // a bucket has no empty directories
		return err
	}
	errs := store.Each(len(children), u.pace.jobs, func(i int) error {
		if children[i].Type == store.Directory {
			return nil
		}
		return u.publishFile(path.Join(dir, children[i].Name()))
	})
	for i, child := range children {
		switch name := path.Join(dir, child.Name()); {
		case child.Type == store.Directory:
			err = u.publish(name)
		case !errors.Is(errs.At(i), fs.ErrExist):
			err = errs.At(i)
		case u.options.Force:
			err = u.withhold(name, "it is not a regular file, so it is never overwritten; move it away")
		default:
			err = u.withhold(name, "it exists; --force replaces it")
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(staged.Store.Sync(u.ctx, staged.Path), staged.Store.Sync(u.ctx, u.parent.Join(dir).Path))
}

func (u *unpacker) publishFile(name string) error {
	err := u.draft.Publish(u.ctx, name)
	if u.options.Force && errors.Is(err, fs.ErrExist) {
		if e, statErr := u.parent.Store.Stat(u.ctx, u.parent.Join(name).Path); statErr == nil && e.Type == store.Regular {
			return u.draft.Replace(u.ctx, name)
		}
	}
	return err
}

// withhold reports a staged file or tree that cannot have its name, and takes it off the count.
func (u *unpacker) withhold(name, reason string) error {
	u.skip(u.parent.Join(name).String(), reason)
	staged := u.draft.Location(name)
	root, err := staged.Store.Stat(u.ctx, staged.Path)
	if err != nil {
		return err
	}
	return store.Walk(u.ctx, staged.Store, root, func(e store.Entry, err error) error {
		if e.Type == store.Regular {
			u.result.Files, u.result.Bytes = u.result.Files-1, u.result.Bytes-e.Size
		}
		return err
	})
}
