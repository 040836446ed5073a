package local

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

const traverseFlags = unix.O_RDONLY

func renameNoReplace(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

func openWithoutLinks(string, int) (int, error) { return -1, errors.ErrUnsupported }

// read takes the next part of a directory, and reports whether another may follow. unix.ReadDirent
// will not do here: it finds its place again by counting, so a writer makes it skip or repeat names.
func (l *listing) read(dir *os.File) (more bool, err error) {
	names, err := dir.Readdirnames(len(l.records) >> lengthBits)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	at := 0
	for _, name := range names {
		l.add(0, at, len(name))
		at += copy(l.records[at:], name)
	}
	return true, err
}

func startWriteback(int, int64, int64) {}

func setModTime(fd int, t time.Time) error {
	return unix.Futimes(fd, []unix.Timeval{unix.NsecToTimeval(time.Now().UnixNano()), unix.NsecToTimeval(t.UnixNano())})
}

// probeWriters cannot tell: macOS has no leases.
func probeWriters(int) store.Busy { return store.BusyUnknown }

func mountOf(name string) (mount, error) {
	var st unix.Stat_t
	err := unix.Stat(name, &st)
	return mount{device: uint64(st.Dev)}, err
}

// accessRules sees no ACL: macOS shows them only through its C library.
func accessRules(string) (string, error) { return "", nil }

func setAccessRules(int, string) error { return nil }
