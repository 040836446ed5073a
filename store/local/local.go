// Package local is the store of this machine's file systems.
//
// It changes nothing through a symbolic link, so that a user who owns a directory cannot steer a
// more privileged bale out of it. Paths therefore come from Locate, which resolves links once.
package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

// Store implements store.Store.
type Store struct{}

// Locate returns the location of a path, which need not exist, with symbolic links resolved.
func Locate(name string) (store.Location, error) {
	if !filepath.IsAbs(name) {
		wd, err := os.Getwd()
		if err != nil {
			return store.Location{}, err
		}
		name = wd + "/" + name // not cleaned yet: link/.. is the parent of the link's target
	}
	return store.Location{Store: Store{}, Path: resolve(name)}, nil
}

func resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	dir, base := path.Split(name)
	if len(dir) <= 1 {
		return path.Clean(name)
	}
	return path.Join(resolve(dir[:len(dir)-1]), base)
}

// URL implements store.Store.
func (Store) URL(name string) string { return name }

// Traits implements store.Store.
func (Store) Traits(context.Context, string) (store.Traits, error) {
	return store.Traits{Renames: true, Retains: true, User: users.name(uint32(os.Geteuid()))}, nil
}

// Stat implements store.Store.
func (Store) Stat(_ context.Context, name string) (store.Entry, error) {
	return statAt(unix.AT_FDCWD, name, name)
}

func statAt(dir int, rel, name string) (store.Entry, error) {
	e := store.Entry{Path: name}
	if err := describe(&e, dir, rel); err != nil {
		return store.Entry{}, err
	}
	return e, nil
}

// describe fills in e, which has only its path, from the file rel in dir.
func describe(e *store.Entry, dir int, rel string) error {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(dir, rel, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return pathError("stat", e.Path, err)
	}
	setIdentity(e, &st)
	e.Owner, e.Group = users.name(st.Uid), groups.name(st.Gid)
	return nil
}

func setIdentity(e *store.Entry, st *unix.Stat_t) {
	e.Size, e.Links, e.ID.Inode, e.ID.Changed = st.Size, uint32(st.Nlink), st.Ino, st.Ctim.Nano()
	e.ModTime = time.Unix(st.Mtim.Unix())
	e.Mode = fileMode(uint32(st.Mode)) //nolint:unconvert // 16 bits on macOS.
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		e.Type, e.Size = store.Directory, 0
	case unix.S_IFLNK:
		e.Type = store.Symlink
	default:
		e.Type = store.Special
	}
}

// readFlags do not block, in case a FIFO has taken the file's name.
const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

// Open implements store.Store.
func (Store) Open(_ context.Context, e store.Entry) (store.File, error) {
	fd, err := open(unix.AT_FDCWD, e.Path, readFlags, 0)
	if err != nil {
		return nil, pathError("open", e.Path, err)
	}
	if err := checkSame(fd, &e); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	f := &file{name: e.Path}
	f.fd.Store(int64(fd))
	return f, nil
}

// checkSame fails unless fd is the file that e describes. A change time of 0 matches any.
func checkSame(fd int, e *store.Entry) error {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstat(fd, &st) }); err != nil {
		return pathError("stat", e.Path, err)
	}
	var now store.Entry
	setIdentity(&now, &st)
	if e.ID.Changed == 0 {
		now.ID.Changed = 0
	}
	if !now.Same(*e) {
		return pathError("read", e.Path, store.ErrChanged)
	}
	if now.Type != store.Regular {
		return pathError("read", e.Path, errors.New("not a regular file"))
	}
	return nil
}

// A file is a bare descriptor: an os.File costs as much to open as a small file does to read.
type file struct {
	fd   atomic.Int64
	name string
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	const maxRead = 1 << 30 // macOS refuses more than 2 GiB
	done := 0
	for done < len(p) {
		n, err := unix.Pread(int(f.fd.Load()), p[done:min(len(p), done+maxRead)], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, pathError("read", f.name, err)
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return done, nil
}

func (f *file) Close() error { return unix.Close(int(f.fd.Swap(-1))) }

// Inspect implements store.Store.
func (Store) Inspect(ctx context.Context, files []*store.Entry, busy bool) store.Errors {
	return store.Each(len(files), min(runtime.GOMAXPROCS(0), len(files)/statsPerJob), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return inspect(files[i], busy)
	})
}

func inspect(e *store.Entry, busy bool) (err error) {
	if e.Extra, err = accessRules(e.Path); err != nil {
		return pathError("read the ACL of", e.Path, err)
	}
	if !busy || e.Type != store.Regular {
		return nil
	}
	fd, err := open(unix.AT_FDCWD, e.Path, readFlags, 0)
	if errors.Is(err, unix.EWOULDBLOCK) { // a file server holds a write lease for its client
		e.Busy = store.BusyYes
		return nil
	} else if err != nil {
		return pathError("open", e.Path, err)
	}
	defer unix.Close(fd)
	if e.Busy = probeWriters(fd); e.Busy == store.BusyYes {
		return nil
	}
	return checkSame(fd, e)
}

func open(dir int, name string, flags int, mode uint32) (fd int, err error) {
	err = retry(func() error {
		fd, err = unix.Openat(dir, name, flags|unix.O_CLOEXEC, mode)
		return err
	})
	return fd, err
}

// retry repeats a call that a signal interrupted, as network and FUSE file systems allow.
func retry(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
