package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bale/bale/store"
)

const (
	pageSize = 1024
	// statsPerJob is the fewest files for which another goroutine pays.
	statsPerJob = 256
	// The sizes of a name's place in a listing, and of its length.
	offsetBits, lengthBits = 20, 12
)

// A listing is a part of a directory.
type listing struct {
	// order has, for each child, its inode's number above the length and place of its name.
	order   []uint64
	page    [pageSize]store.Entry
	records [1 << offsetBits]byte // which hold the names
}

var listings = sync.Pool{New: func() any { return new(listing) }}

// underWay counts the listings of this process, which share its cores.
var underWay atomic.Int64

// List implements store.Store. It visits children in the order of their inodes, which is how they lie
// on disk and in the kernel's memory.
func (Store) List(ctx context.Context, dir string, page func([]store.Entry) error) error {
	fd, err := open(unix.AT_FDCWD, dir, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return pathError("list", dir, err)
	}
	d := os.NewFile(uintptr(fd), dir)
	defer d.Close()
	l, _ := listings.Get().(*listing)
	defer listings.Put(l)
	underWay.Add(1)
	defer underWay.Add(-1)
	prefix := strings.TrimSuffix(dir, "/") + "/"
	for more := true; more; {
		l.order = l.order[:0]
		if more, err = l.read(d); err != nil {
			return pathError("list", dir, err)
		}
		slices.Sort(l.order)
		for children := range slices.Chunk(l.order, pageSize) {
			if err := ctx.Err(); err != nil {
				return err
			}
			entries, err := l.statAll(fd, prefix, children)
			if err == nil {
				err = page(entries)
			}
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// add notes a child whose name is in records. Only the order of inodes' low bits matters.
func (l *listing) add(inode uint64, at, length int) {
	l.order = append(l.order, (inode<<lengthBits|uint64(length))<<offsetBits|uint64(at))
}

func (l *listing) name(child uint64) []byte {
	return l.records[child%(1<<offsetBits):][:child>>offsetBits%(1<<lengthBits)]
}

// paths returns the children's paths end to end. Their names are scattered, and so tight a loop
// fetches many from memory at once.
func (l *listing) paths(prefix string, children []uint64) string {
	size := 0
	for _, child := range children {
		size += len(prefix) + len(l.name(child))
	}
	var paths strings.Builder
	paths.Grow(size)
	for _, child := range children {
		paths.WriteString(prefix)
		paths.Write(l.name(child))
	}
	return paths.String()
}

// statAll describes those children that still exist. Each goroutine takes a run of them, so that
// cores do not write to the same cache lines.
func (l *listing) statAll(dir int, prefix string, children []uint64) ([]store.Entry, error) {
	entries := l.page[:len(children)]
	jobs := max(min(runtime.GOMAXPROCS(0), runtime.NumCPU())/int(underWay.Load()), 1)
	errs := store.Each((len(children)+statsPerJob-1)/statsPerJob, jobs, func(run int) error {
		first, end := run*statsPerJob, min((run+1)*statsPerJob, len(children))
		paths := l.paths(prefix, children[first:end])
		for i := first; i < end; i++ {
			e, size := &entries[i], len(prefix)+len(l.name(children[i]))
			*e, paths = store.Entry{Path: paths[:size]}, paths[size:]
			if err := describe(e, dir, e.Path[len(prefix):]); errors.Is(err, fs.ErrNotExist) {
				e.Path = ""
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Path == "" }), errs.First()
}
