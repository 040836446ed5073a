// Package dfs makes a store of an HDFS cluster, whichever protocol reaches it.
package dfs

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"net/url"
	"time"

	"github.com/bale/bale/store"
)

// A Client makes the NameNode's calls. Errors match those of package fs where they can, and those
// of calls that change something may be hadooprpc.ErrNoReply. They need not name the path.
type Client interface {
	User() (string, error)
	// BlockSize returns the block size of new files.
	BlockSize(ctx context.Context) (int64, error)
	Stat(ctx context.Context, path string) (Status, error)
	// Locate is Stat with Blocks and Busy, if the server can tell.
	Locate(ctx context.Context, path string) (Status, error)
	// List returns a page of the children of dir whose names sort after the given one. If located
	// is set they have Blocks and Busy, provided that it costs no further call.
	List(ctx context.Context, dir, after string, located bool) (page []Status, more bool, err error)
	// Open returns the status and content of the file at e's path. Reads stay within its size, and
	// fail with store.ErrChanged rather than return bytes of another file.
	Open(ctx context.Context, e store.Entry) (Status, store.File, error)
	// Create makes a file in an existing directory, without overwriting. Zero fields of layout
	// take the defaults.
	Create(ctx context.Context, path string, layout Layout) (Status, Upload, error)
	// Mkdir makes a directory, unless it exists. The parent must exist.
	Mkdir(ctx context.Context, path string, mode fs.FileMode) error
	Rename(ctx context.Context, from, to string, overwrite bool) error
	// Delete removes a file or an empty directory. A missing path is no error.
	Delete(ctx context.Context, path string) error
	// SetOwner leaves alone whichever of owner and group is empty.
	SetOwner(ctx context.Context, path, owner, group string) error
	SetMode(ctx context.Context, path string, mode fs.FileMode) error
	SetModTime(ctx context.Context, path string, t time.Time) error
	SetStoragePolicy(ctx context.Context, path, policy string) error
	// ACL returns the entries, such as "user:ann:r--", that the mode does not already show.
	ACL(ctx context.Context, path string) ([]string, error)
	SetACL(ctx context.Context, path string, entries []string) error
	XAttr(ctx context.Context, path, name string) ([]byte, error)
	// SetXAttr creates an extended attribute. Its name is in the user namespace, without prefix.
	SetXAttr(ctx context.Context, path, name string, value []byte) error
	// Zone returns the root of the encryption zone that holds an existing, encrypted path.
	Zone(ctx context.Context, path string) (string, error)
	Close()
}

// A joiner is a Client that can concatenate files.
type joiner interface {
	// Concat moves the blocks of all sources to target and deletes the sources, or does nothing.
	// They must be in one directory.
	Concat(ctx context.Context, target string, sources []string) error
}

// A Status is what the NameNode knows of a file or directory. Extra is left empty.
type Status struct {
	store.Entry
	// Blocks, if set, says where the file's bytes are. Most callers are spared the decoding.
	Blocks        func() ([]store.Block, error)
	ErasureCoding string // the policy's name
	StoragePolicy uint8
	HasACL        bool
	Encrypted     bool
}

// A Layout holds what cannot be changed once a file has been created, and its first mode.
type Layout struct {
	Mode          fs.FileMode
	BlockSize     int64
	Replication   uint16 // without ErasureCoding, asks for a replicated file in any directory
	ErasureCoding string
}

// An Upload carries the content of a new file.
type Upload interface {
	io.Writer
	// Close returns when the content is on the DataNodes' disks.
	Close() error
	// Cancel gives up, and leaves the file to the caller.
	Cancel()
}

// storagePolicies names those that can be set on an existing file. HDFS has no custom ones.
var storagePolicies = map[uint8]string{1: "PROVIDED", 2: "COLD", 5: "WARM", 7: "HOT", 10: "ONE_SSD", 12: "ALL_SSD", 14: "ALL_NVDIMM"}

// The keys of Access.Extra, which is a URL query.
const (
	extraACL           = "hdfs-acl"
	extraErasureCoding = "hdfs-ec"
	extraStoragePolicy = "hdfs-storage"
)

// entry returns the status as the store describes it.
func (s Status) entry(acl []string) store.Entry {
	if s.ErasureCoding == "" && s.StoragePolicy == 0 && acl == nil {
		return s.Entry
	}
	extra := url.Values{extraACL: acl}
	for key, value := range map[string]string{extraErasureCoding: s.ErasureCoding, extraStoragePolicy: storagePolicies[s.StoragePolicy]} {
		if value != "" {
			extra.Set(key, value)
		}
	}
	s.Extra = extra.Encode()
	return s.Entry
}

const stickyBit = 0o1000

// Mode converts HDFS's permission bits.
func Mode(bits int64) fs.FileMode {
	if bits&stickyBit != 0 {
		return fs.FileMode(bits).Perm() | fs.ModeSticky
	}
	return fs.FileMode(bits).Perm()
}

// Bits is the inverse of Mode.
func Bits(mode fs.FileMode) int64 {
	if mode&fs.ModeSticky != 0 {
		return int64(mode.Perm()) | stickyBit
	}
	return int64(mode.Perm())
}

// Busy converts the NameNode's "under construction".
func Busy(underConstruction bool) store.Busy {
	if underConstruction {
		return store.BusyYes
	}
	return store.BusyNo
}

// AddReplica records that a host of a rack stores the block.
func AddReplica(b *store.Block, host, rack string) {
	b.Hosts, b.Racks = append(b.Hosts, host), append(b.Racks, cmp.Or(rack, "/default-rack"))
}
