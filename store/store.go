// Package store is the seam between bale and the places that hold files: local disk, HDFS and S3.
//
// Operations are named by intent, because S3 has no rename. Paths are absolute, clean and separated
// by slashes on every store. Errors wrap fs.ErrNotExist, fs.ErrExist, fs.ErrPermission or one of
// this package's values, and name the path. Every method is safe for concurrent use.
//
// Package storetest checks an implementation against this contract.
package store

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/bale/bale/internal/pipeline"
)

// A Store holds a tree of files.
type Store interface {
	Reader
	Writer
	Keeper
}

// Reader is the part of a store that changes nothing.
type Reader interface {
	// URL spells path as a user would type it; resolving the result gives the same file.
	URL(path string) string
	// Traits describes the store at dir, which need not exist.
	Traits(ctx context.Context, dir string) (Traits, error)
	// Stat describes path without following a symbolic link.
	Stat(ctx context.Context, path string) (Entry, error)
	// List passes the children of dir to page, in any order, one call at a time. page may change
	// the slice but not keep it, since the next page may take its place.
	List(ctx context.Context, dir string, page func([]Entry) error) error
	// Open opens the regular file that e describes. Where the store can tell that the file is no
	// longer that one, Open or a read fails with ErrChanged.
	Open(ctx context.Context, e Entry) (File, error)
	// Inspect completes listed files with what is too dear to list: all of Attrs, and Busy if
	// busy is set. A file that is no longer the one listed fails with ErrChanged or fs.ErrNotExist.
	Inspect(ctx context.Context, files []*Entry, busy bool) Errors
}

// Writer is the part of a store that makes and removes bale's own files.
type Writer interface {
	// Mkdir makes dir, whose parent must exist, or fails with fs.ErrExist. A store without
	// directories does nothing. Zero fields of attrs take the store's defaults.
	Mkdir(ctx context.Context, dir string, attrs Attrs) error
	// Create stages a new file in an existing directory, or fails with fs.ErrExist, possibly as
	// late as Close. The file may be visible before it is whole, so it takes a private name and
	// Publish gives it the real one. It gets exactly attrs, or the store's defaults if attrs is
	// zero; an owner or group that the caller may not give fails with ErrOwner.
	Create(ctx context.Context, path string, attrs Attrs) (Stage, error)
	// Publish gives the file at from the name to, whole and at once, with its attributes, or
	// fails with fs.ErrExist. The directory of to must exist. On a store without rename a crash
	// may leave both names; see Copier.
	Publish(ctx context.Context, from, to string) error
	// Replace is Publish that overwrites a file at to.
	Replace(ctx context.Context, from, to string) error
	// MoveDir renames a directory, or fails with fs.ErrExist. Once it returns, no Publish from
	// the old name can succeed, even one that was under way: that is what fences off a stalled
	// holder of a lock. A store without rename moves file by file, merges into an existing to,
	// and after a crash may hold a file under both names.
	MoveDir(ctx context.Context, from, to string) error
	// Remove deletes a file, leaving no version behind, or an empty directory. A directory with
	// children fails with fs.ErrExist. A missing path is no error.
	Remove(ctx context.Context, path string) error
	// Sync makes the changes to the names in dir durable. Until then a crash may lose them.
	Sync(ctx context.Context, dir string) error
}

// Keeper is the part of a store that takes users' files away and gives them back.
type Keeper interface {
	// Lock takes the right to commit in dir, which must exist, or fails at once with ErrLocked.
	// A store that needs a file for this keeps it at dir/StateDir/LockName, makes StateDir as
	// MakePrivate does, and on release removes the file and then StateDir if that is empty. A
	// dead holder's lock frees itself.
	Lock(ctx context.Context, dir string) (Lock, error)
	// Retire takes each file out of sight, as quickly as it can, provided that it is still the
	// one described (else ErrChanged, or fs.ErrNotExist) and nobody is writing it (else ErrBusy;
	// a file of which the store cannot tell passes). A store with rename moves the file to its
	// Hold path and checks again afterwards, so a file that fails may be held all the same.
	Retire(ctx context.Context, moves []Move) Errors
	// Held describes each retired file so that Open and Inspect accept it. A file that is not
	// held fails with fs.ErrNotExist. This, Restore and Purge rely only on Hold, File.Path and
	// File.Version, since identities do not survive a copy of the tree.
	Held(ctx context.Context, moves []Move) ([]Entry, Errors)
	// Restore gives held files their names back, with content, attributes and time unchanged. A
	// name that is taken fails with fs.ErrExist. A store without rename undoes only the deletions
	// that it saw while this process still held the directory's lock.
	Restore(ctx context.Context, moves []Move) Errors
	// Purge deletes held files for good. A file that is not held is no error, and is not touched.
	Purge(ctx context.Context, moves []Move) Errors
	// Attics lists, best first, the private directories to which MoveDir could move a child of
	// dir. Neither they nor dir need exist.
	Attics(ctx context.Context, dir string) ([]string, error)
}

// The names of bale's state inside a directory that it is working on.
const (
	StateDir = ".bale"
	LockName = "_lock"
)

// DraftPrefix starts the name of a hidden directory in which new files are written. Publishing from
// there need not be fenced off by MoveDir.
const DraftPrefix = StateDir + "-draft-"

// Traits are the facts about a store that change how bale uses it.
type Traits struct {
	// BlockSize is the size of a storage block, or 0 if the store has none.
	BlockSize int64
	// Renames is set if MoveDir is atomic and Retire moves files to their Hold path.
	Renames bool
	// Retains is set if retired files can be restored. An unversioned bucket retains nothing.
	Retains bool
	// Parallel is how many calls are worth making at once to hide latency; 0 for a local disk.
	Parallel int
	// User is the name that owns what the caller creates; empty if the store has no owners.
	User string
}

// A File is open for reading. ReadAt may be called concurrently.
type File interface {
	io.ReaderAt
	io.Closer
}

// A Stage is a file being written.
type Stage interface {
	io.Writer
	// Close makes the content durable.
	Close() error
	// Abort discards the file. After a successful Close it does nothing.
	Abort()
}

// Retimer is implemented by a Stage that sets its file's time at Close, so that the time can be
// changed until then.
type Retimer interface {
	SetModTime(t time.Time)
}

// A Lock is the right to commit in one directory.
type Lock interface {
	// Check fails with ErrLocked if another holder may have taken over. It is cheap.
	Check(ctx context.Context) error
	// Release gives the lock up.
	Release(ctx context.Context) error
}

// Vetter is implemented by the Lock of a store that can find out only under a lock whether it is fit
// for a commit, as with an S3 server that might ignore conditions.
type Vetter interface {
	// Vet fails, and says what to do instead, if taking files away here could lose data.
	Vet(ctx context.Context) error
}

// Copier is implemented by stores that give a file a new name by copying it. They read the copy back,
// and withdraw it if it differs, before they delete the source.
type Copier interface {
	// PublishMatching is Publish for a file whose XXH3-128 is known. The copy must match that, whatever
	// the source now holds.
	PublishMatching(ctx context.Context, from, to string, hash [16]byte) error
	// Withdraw retires to if it is a copy of from, which an interrupted Publish may have left unchecked.
	// A copy that someone else has evidently changed stays, and fails with ErrChanged.
	Withdraw(ctx context.Context, from, to string) error
}

// A Move pairs a user's file with the private path that holds it while it is retired. A store
// without rename ignores Hold and keeps the file as an old version, if at all.
type Move struct {
	File Entry
	Hold string
}

// Locator is implemented by stores that know which hosts hold a file's bytes.
type Locator interface {
	// Blocks returns those of each file. One whose name another has taken fails with ErrChanged.
	Blocks(ctx context.Context, files []*Entry) ([][]Block, Errors)
}

// Flusher is implemented by stores on which many small files are far cheaper to make durable
// together than one by one.
type Flusher interface {
	// CreateUnsynced is Create, except that the file is not durable until Flush.
	CreateUnsynced(ctx context.Context, path string, attrs Attrs) (Stage, error)
	// Flush makes durable all files and names on the volumes of dirs.
	Flush(ctx context.Context, dirs ...string) error
}

// A Block is a range of a file and the hosts that store it. Racks[i] is the rack of Hosts[i].
type Block struct {
	Offset, Length int64
	Hosts, Racks   []string
}

// The failures that callers tell apart.
var (
	ErrChanged = errors.New("changed while bale was working on it")
	ErrBusy    = errors.New("open for writing")
	ErrLocked  = errors.New("another bale process is working here")
	ErrOwner   = errors.New("cannot give the output the owner and group of its inputs")
	// ErrOutcomeUnknown means that a change may have been made although the call failed.
	ErrOutcomeUnknown = errors.New("no reply, so the outcome is unknown")
)

// Errors is the outcome of a batch: nil if all went well, else one element for each item.
type Errors []error

// At returns the outcome of item i.
func (e Errors) At(i int) error {
	if e == nil {
		return nil
	}
	return e[i]
}

// First returns the first failure, if any.
func (e Errors) First() error {
	for _, err := range e {
		if err != nil {
			return err
		}
	}
	return nil
}

// Each makes a batch of n items by calling do on up to jobs goroutines.
func Each(n, jobs int, do func(i int) error) Errors {
	errs := make(Errors, n)
	pipeline.For(n, jobs, func(i int) { errs[i] = do(i) })
	if errs.First() == nil {
		return nil
	}
	return errs
}

// FailAll returns the outcome of a batch of n items that all failed with err.
func FailAll(n int, err error) Errors {
	return slices.Repeat(Errors{err}, n)
}
