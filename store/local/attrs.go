package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os/user"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

var specialBits = [...]struct {
	unix uint32
	mode fs.FileMode
}{{unix.S_ISUID, fs.ModeSetuid}, {unix.S_ISGID, fs.ModeSetgid}, {unix.S_ISVTX, fs.ModeSticky}}

func fileMode(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for _, s := range specialBits {
		if bits&s.unix != 0 {
			mode |= s.mode
		}
	}
	return mode
}

func unixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for _, s := range specialBits {
		if mode&s.mode != 0 {
			bits |= s.unix
		}
	}
	return bits
}

// An accounts table translates between the numbers and names of users, or of groups. An account
// without a name goes by its number.
type accounts struct {
	names    sync.Map                // number to *account
	latest   atomic.Pointer[account] // which the next file most likely has too
	nameOf   func(id string) (string, error)
	numberOf func(name string) (string, error)
}

var users = accounts{
	nameOf:   lookup(user.LookupId, func(u *user.User) string { return u.Username }),
	numberOf: lookup(user.Lookup, func(u *user.User) string { return u.Uid }),
}

var groups = accounts{
	nameOf:   lookup(user.LookupGroupId, func(g *user.Group) string { return g.Name }),
	numberOf: lookup(user.LookupGroup, func(g *user.Group) string { return g.Gid }),
}

func lookup[T any](find func(string) (T, error), field func(T) string) func(string) (string, error) {
	return func(key string) (string, error) {
		account, err := find(key)
		if err != nil {
			return "", err
		}
		return field(account), nil
	}
}

type account struct {
	id   uint32
	name string
}

func (a *accounts) name(id uint32) string {
	if latest := a.latest.Load(); latest != nil && latest.id == id {
		return latest.name
	}
	known, ok := a.names.Load(id)
	if !ok {
		number := strconv.FormatUint(uint64(id), 10)
		name, err := a.nameOf(number)
		if err != nil {
			name = number
		}
		known, _ = a.names.LoadOrStore(id, &account{id, name})
	}
	found, _ := known.(*account)
	a.latest.Store(found)
	return found.name
}

// change returns the argument for chown that turns the account current into name.
func (a *accounts) change(current uint32, name string) (int, error) {
	if name == "" || name == a.name(current) {
		return -1, nil
	}
	if number, err := a.numberOf(name); err == nil {
		name = number
	}
	return strconv.Atoi(name)
}

// setAccess gives the new file or directory at fd its owner, group, ACL and mode.
func setAccess(fd int, access store.Access) error {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	uid, userErr := users.change(st.Uid, access.Owner)
	gid, groupErr := groups.change(st.Gid, access.Group)
	err := errors.Join(userErr, groupErr)
	if err == nil && (uid >= 0 || gid >= 0) {
		err = unix.Fchown(fd, uid, gid)
	}
	if err != nil && !errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("%w (%s:%s)", store.ErrOwner, access.Owner, access.Group)
	} else if err != nil {
		return err
	}
	mode := unixMode(access.Mode)
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		if access.Mode == 0 {
			return nil
		}
		mode |= uint32(st.Mode & unix.S_ISGID) //nolint:unconvert // 16 bits on macOS.
		if access.Extra == "" {
			return unix.Fchmod(fd, mode) // keeps the default ACL, for the files made inside
		}
	}
	if err := setAccessRules(fd, access.Extra); err != nil {
		return fmt.Errorf("set the ACL: %w", err)
	}
	return unix.Fchmod(fd, mode)
}
