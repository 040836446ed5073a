package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

// openDir opens a directory without following a symbolic link in any element of its path.
func openDir(dir string, flags int) (int, error) {
	if fd, err := openWithoutLinks(dir, flags|unix.O_DIRECTORY); err == nil {
		return fd, nil
	}
	fd := unix.AT_FDCWD
	elements := strings.Split(strings.TrimSuffix(dir, "/"), "/")
	elements[0] = "/"
	for i, element := range elements {
		access := traverseFlags
		if i == len(elements)-1 {
			access = flags
		}
		next, err := open(fd, element, access|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if i > 0 {
			_ = unix.Close(fd)
		}
		if err != nil {
			return -1, err
		}
		fd = next
	}
	return fd, nil
}

// A batch keeps the directories that it works in open.
type batch struct {
	Store
	mu   sync.Mutex
	dirs map[string]int
}

// parent returns the directory that holds name, and name's last element.
func (b *batch) parent(name string) (fd int, base string, err error) {
	dir, base := path.Split(name)
	b.mu.Lock()
	defer b.mu.Unlock()
	fd, ok := b.dirs[dir]
	if !ok {
		if fd, err = openDir(dir, traverseFlags); err != nil {
			return -1, "", pathError("open", path.Clean(dir), err)
		}
		if b.dirs == nil {
			b.dirs = map[string]int{}
		}
		b.dirs[dir] = fd
	}
	return fd, base, nil
}

func (b *batch) close() {
	for _, fd := range b.dirs {
		_ = unix.Close(fd)
	}
}

func (b *batch) Stat(_ context.Context, name string) (store.Entry, error) {
	dir, base, err := b.parent(name)
	if err != nil {
		return store.Entry{}, err
	}
	return statAt(dir, base, name)
}

func (b *batch) Publish(_ context.Context, from, to string) error {
	return b.rename(from, to, renameExclusive)
}

func (b *batch) rename(from, to string, rename func(int, string, int, string) error) error {
	fromDir, fromBase, err := b.parent(from)
	if err != nil {
		return err
	}
	toDir, toBase, err := b.parent(to)
	if err != nil {
		return err
	}
	if err := retry(func() error { return rename(fromDir, fromBase, toDir, toBase) }); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// renameExclusive renames without overwriting, also where the file system (NFS) has no such call.
func renameExclusive(fromDir int, from string, toDir int, to string) error {
	err := renameNoReplace(fromDir, from, toDir, to)
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return renameByLink(fromDir, from, toDir, to)
}

func renameByLink(fromDir int, from string, toDir int, to string) error {
	source, err := statAt(fromDir, from, from)
	if err != nil {
		return errors.Unwrap(err)
	}
	target, err := statAt(toDir, to, to)
	switch {
	case err == nil && target.ID.Inode == source.ID.Inode && source.Type == store.Regular:
		return unix.Unlinkat(fromDir, from, 0) // an earlier attempt stopped after the link
	case err == nil:
		return unix.EEXIST
	case source.Type == store.Directory || store.Hidden(to):
		// A directory replaces only an empty one, and nobody else takes bale's private names.
		return unix.Renameat(fromDir, from, toDir, to)
	}
	if err := unix.Linkat(fromDir, from, toDir, to, 0); err != nil {
		return err
	}
	return unix.Unlinkat(fromDir, from, 0)
}

func (b *batch) Remove(_ context.Context, name string) error {
	dir, base, err := b.parent(name)
	if err == nil {
		err = retry(func() error { return unix.Unlinkat(dir, base, 0) })
		if errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM) {
			if dirErr := unix.Unlinkat(dir, base, unix.AT_REMOVEDIR); !errors.Is(dirErr, unix.ENOTDIR) {
				err = dirErr
			}
		}
		err = pathError("remove", name, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Publish implements store.Store.
func (Store) Publish(ctx context.Context, from, to string) error {
	var b batch
	defer b.close()
	return b.Publish(ctx, from, to)
}

// Replace implements store.Store.
func (Store) Replace(_ context.Context, from, to string) error {
	var b batch
	defer b.close()
	return b.rename(from, to, unix.Renameat)
}

// MoveDir implements store.Store. Only the holder of a lock that the kernel keeps can be in the
// middle of a rename, so there is nothing to abort.
func (s Store) MoveDir(ctx context.Context, from, to string) error { return s.Publish(ctx, from, to) }

// Remove implements store.Store.
func (Store) Remove(ctx context.Context, name string) error {
	var b batch
	defer b.close()
	return b.Remove(ctx, name)
}

// Sync implements store.Store.
func (Store) Sync(_ context.Context, dir string) error {
	fd, err := openDir(dir, unix.O_RDONLY)
	if errors.Is(err, fs.ErrPermission) { // a drop box, which may be written but not read
		unix.Sync()
		return nil
	} else if err != nil {
		return pathError("open", dir, err)
	}
	d := os.NewFile(uintptr(fd), dir)
	defer d.Close()
	return d.Sync()
}

// Mkdir implements store.Store.
func (Store) Mkdir(_ context.Context, name string, attrs store.Attrs) error {
	var b batch
	defer b.close()
	dir, base, err := b.parent(name)
	if err != nil {
		return err
	}
	mode := uint32(0o777)
	if attrs.Mode != 0 {
		mode = 0o700
	}
	if err := unix.Mkdirat(dir, base, mode); err != nil || attrs.Access == (store.Access{}) {
		return pathError("mkdir", name, err)
	}
	fd, err := open(dir, base, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return pathError("open", name, err)
	}
	defer unix.Close(fd)
	if err := setAccess(fd, attrs.Access); err != nil {
		_ = unix.Unlinkat(dir, base, unix.AT_REMOVEDIR)
		return pathError("mkdir", name, err)
	}
	return nil
}
