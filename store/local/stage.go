package local

import (
	"context"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

// Create implements store.Store.
func (Store) Create(_ context.Context, name string, attrs store.Attrs) (store.Stage, error) {
	return create(name, attrs, true)
}

func create(name string, attrs store.Attrs, durable bool) (store.Stage, error) {
	var b batch
	defer b.close()
	dir, base, err := b.parent(name)
	if err != nil {
		return nil, err
	}
	exact, mode := attrs.Access != store.Access{}, uint32(0o666)
	if exact {
		mode = 0o600
	}
	fd, err := open(dir, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return nil, pathError("create", name, err)
	}
	s := &stage{file: os.NewFile(uintptr(fd), name), fd: fd, attrs: attrs, durable: durable}
	if exact {
		if err := setAccess(fd, attrs.Access); err != nil {
			s.Abort()
			return nil, pathError("create", name, err)
		}
	}
	return s, nil
}

// writebackSize is how much is written before the disk is told to start on it, so that the final
// sync has little left to wait for.
const writebackSize = 4 << 20

type stage struct {
	file              *os.File
	fd                int
	attrs             store.Attrs
	written, started  int64
	durable, finished bool
}

func (s *stage) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.written += int64(n)
	if err == nil && s.written-s.started >= writebackSize {
		startWriteback(s.fd, s.started, s.written-s.started)
		s.started = s.written
	}
	return n, err
}

func (s *stage) SetModTime(t time.Time) { s.attrs.ModTime = t }

func (s *stage) Close() error {
	if s.attrs.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 { // writing cleared them
		if err := s.file.Chmod(s.attrs.Mode); err != nil {
			return err
		}
	}
	if !s.attrs.ModTime.IsZero() {
		if err := setModTime(s.fd, s.attrs.ModTime); err != nil {
			return pathError("set the time of", s.file.Name(), err)
		}
	}
	if s.durable {
		if err := s.file.Sync(); err != nil {
			return err
		}
	}
	err := s.file.Close()
	s.finished = err == nil
	return err
}

func (s *stage) Abort() {
	if !s.finished {
		s.finished = true
		_ = s.file.Close()
		_ = Store{}.Remove(context.Background(), s.file.Name())
	}
}
