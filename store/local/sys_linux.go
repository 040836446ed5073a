package local

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

const traverseFlags = unix.O_PATH

func renameNoReplace(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

// openWithoutLinks needs Linux 5.6.
func openWithoutLinks(name string, flags int) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// read takes the next part of a directory, and reports whether another may follow. Package os would
// hide the inodes.
func (l *listing) read(dir *os.File) (more bool, err error) {
	const (
		lengthAt, nameAt     = int(unsafe.Offsetof(unix.Dirent{}.Reclen)), int(unsafe.Offsetof(unix.Dirent{}.Name))
		step, shortestRecord = 64 << 10, 24
	)
	fd, size := int(dir.Fd()), 0
	for more = true; more && size+step <= len(l.records); {
		var n int
		if err := retry(func() (err error) {
			n, err = unix.Getdents(fd, l.records[size:size+step])
			return err
		}); err != nil {
			return false, err
		}
		more, size = n > 0, size+n
	}
	l.order = slices.Grow(l.order, size/shortestRecord)
	for at := 0; at < size; at += int(binary.NativeEndian.Uint16(l.records[at+lengthAt:])) {
		name := l.records[at+nameAt:]
		if name = name[:bytes.IndexByte(name, 0)]; string(name) != "." && string(name) != ".." {
			l.add(binary.NativeEndian.Uint64(l.records[at:]), at+nameAt, len(name))
		}
	}
	return more, nil
}

// CreateUnsynced implements store.Flusher.
func (Store) CreateUnsynced(_ context.Context, name string, attrs store.Attrs) (store.Stage, error) {
	return create(name, attrs, false)
}

// Flush implements store.Flusher.
func (Store) Flush(_ context.Context, dirs ...string) error {
	flushed := map[uint64]bool{}
	for _, dir := range dirs {
		fd, err := openDir(dir, unix.O_RDONLY)
		if errors.Is(err, unix.ENOENT) { // nothing is left to publish there
			continue
		} else if err != nil {
			return pathError("open", dir, err)
		}
		var st unix.Stat_t
		if err = unix.Fstat(fd, &st); err == nil && !flushed[st.Dev] {
			flushed[st.Dev], err = true, unix.Syncfs(fd)
		}
		if _ = unix.Close(fd); err != nil {
			return pathError("sync", dir, err)
		}
	}
	return nil
}

func startWriteback(fd int, offset, n int64) {
	_ = unix.SyncFileRange(fd, offset, n, unix.SYNC_FILE_RANGE_WRITE) // a hint: Close syncs
}

// setModTime is futimens, which x/sys lacks.
func setModTime(fd int, t time.Time) error {
	modified, err := unix.TimeToTimespec(t)
	if err != nil {
		return err
	}
	times := [2]unix.Timespec{{Nsec: unix.UTIME_OMIT}, modified}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// probeWriters asks for a read lease, which the kernel refuses while the file is open for writing.
// A held lease blocks other openers, so it is released at once.
func probeWriters(fd int) store.Busy {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	switch {
	case err == nil:
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // closing releases it too
		return store.BusyNo
	case errors.Is(err, unix.EAGAIN) && !isNetworked(fd):
		return store.BusyYes
	}
	return store.BusyUnknown
}

// isNetworked reports a file system that also refuses leases for reasons of its own.
func isNetworked(fd int) bool {
	var st unix.Statfs_t
	if unix.Fstatfs(fd, &st) != nil {
		return false
	}
	return st.Type == unix.NFS_SUPER_MAGIC || st.Type == unix.CIFS_SUPER_MAGIC || st.Type == unix.SMB2_SUPER_MAGIC
}

func mountOf(name string) (mount, error) {
	var stx unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_MNT_ID, &stx) == nil {
		return mount{unix.Mkdev(stx.Dev_major, stx.Dev_minor), stx.Mnt_id}, nil
	}
	var st unix.Stat_t
	err := unix.Stat(name, &st)
	return mount{device: st.Dev}, err
}

const posixACL = "system.posix_acl_access"

// ruleAttributes are the extended attributes that decide who may use a file.
var ruleAttributes = []string{posixACL, "system.posix_acl_default", "system.nfs4_acl", "security.selinux"}

// maxAttributeSize is the kernel's limit on a value, and on a list of names.
const maxAttributeSize = 64 << 10

// accessRules returns the file's ruleAttributes as JSON, or "" if it has none.
func accessRules(name string) (string, error) {
	n, err := unix.Llistxattr(name, nil)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && n == 0 {
		return "", nil
	} else if err != nil {
		return "", err
	}
	rules := map[string][]byte{}
	var buf [maxAttributeSize]byte
	for _, attribute := range ruleAttributes {
		n, err := unix.Lgetxattr(name, attribute, buf[:])
		if err == nil {
			rules[attribute] = bytes.Clone(buf[:n])
		} else if !isAbsent(err) {
			return "", err
		}
	}
	if len(rules) == 0 {
		return "", nil
	}
	encoded, err := json.Marshal(rules)
	return string(encoded), err
}

func isAbsent(err error) bool {
	return errors.Is(err, unix.ENODATA) || errors.Is(err, errors.ErrUnsupported)
}

// setAccessRules gives fd exactly these rules, dropping an ACL inherited from its directory.
func setAccessRules(fd int, encoded string) error {
	if err := unix.Fremovexattr(fd, posixACL); err != nil && !isAbsent(err) {
		return err
	}
	if encoded == "" {
		return nil
	}
	var rules map[string][]byte
	if err := json.Unmarshal([]byte(encoded), &rules); err != nil {
		return err
	}
	current := make([]byte, maxAttributeSize)
	for attribute, value := range rules {
		if n, err := unix.Fgetxattr(fd, attribute, current); err == nil && bytes.Equal(current[:n], value) {
			continue // setting even the same label can need a privilege
		}
		if err := unix.Fsetxattr(fd, attribute, value, 0); err != nil {
			return err
		}
	}
	return nil
}
