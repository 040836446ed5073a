package store

import (
	"io/fs"
	"path"
	"strings"
	"time"
)

// An Entry describes a file or directory at one moment.
type Entry struct {
	Path string
	Size int64
	ID   ID
	// Version names this content among the old versions of Path, on a store that keeps them.
	// Stat and Inspect set it; List may not.
	Version string
	Attrs
	// Links is the number of hard links, where the store has them.
	Links uint32
	Type  Type
	// Busy is set by Inspect.
	Busy Busy
	// Offline marks a file that cannot be read until it is recalled, such as an archived object.
	Offline bool
}

// Name returns the last element of the path.
func (e Entry) Name() string {
	if name := e.Path[strings.LastIndexByte(e.Path, '/')+1:]; name != "" {
		return name
	}
	return "/"
}

// Same reports whether two descriptions show the same unchanged file.
func (e Entry) Same(other Entry) bool {
	return e.ID == other.ID && e.Size == other.Size && e.ModTime.Equal(other.ModTime)
}

// An ID tells a file from another that took its name. Each store fills what it has.
type ID struct {
	Inode   uint64
	Changed int64 // change time in nanoseconds
	ETag    string
}

// Attrs are what an output inherits from its inputs.
type Attrs struct {
	ModTime time.Time
	Access
}

// Access holds the rules and settings that must be equal for files to be merged. It is comparable.
type Access struct {
	Owner, Group string
	// Extra is the rest, in a form that only the store reads and that is equal for equal rules:
	// ACL, storage class, encryption. Inspect completes it.
	Extra       string
	BlockSize   int64
	Mode        fs.FileMode // permission, setuid, setgid and sticky bits
	Replication uint16
}

// Type is the kind of an entry.
type Type uint8

// The types of entries.
const (
	Regular Type = iota
	Directory
	Symlink
	Special // a FIFO, socket or device
)

// Busy says whether a file is open for writing.
type Busy uint8

// The answers to whether a file is open for writing.
const (
	BusyUnknown Busy = iota
	BusyNo
	BusyYes
)

// A Location is a path on a store.
type Location struct {
	Store Store
	Path  string
}

// String spells the location as a user would type it.
func (l Location) String() string { return l.Store.URL(l.Path) }

// Join returns the location of a descendant.
func (l Location) Join(names ...string) Location {
	return Location{l.Store, path.Join(append([]string{l.Path}, names...)...)}
}

// Dir returns the location of the parent.
func (l Location) Dir() Location { return Location{l.Store, path.Dir(l.Path)} }

// Hidden reports whether Hadoop's readers skip a file or directory of this name.
func Hidden(name string) bool { return name != "" && (name[0] == '.' || name[0] == '_') }
