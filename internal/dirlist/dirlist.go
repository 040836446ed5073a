// Package dirlist lists a directory of any size within a memory limit.
package dirlist

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/bale/bale/internal/entrycodec"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// EntryCost is the memory that a file takes up from its listing to the end of the work on it.
const EntryCost = 2 << 10

// A Listing holds the children of a directory.
type Listing struct {
	Dir store.Location
	// Markers are the subdirectories and the files that may mark a table or a job.
	Markers []store.Entry
	// Files and Bytes count the children that are not directories.
	Files, Bytes int64
	// HasSidecars is set if any of those is named as a checksum or an index.
	HasSidecars bool

	memory  int64
	entries []*store.Entry // those children, unless they are too many
}

// Read lists dir.
func Read(ctx context.Context, dir store.Location, memory int64) (*Listing, error) {
	l := &Listing{Dir: dir, memory: memory}
	return l, l.Refresh(ctx)
}

// Refresh lists the directory again.
func (l *Listing) Refresh(ctx context.Context) error {
	*l = Listing{Dir: l.Dir, memory: l.memory}
	var markers plan.Markers
	err := l.Dir.Store.List(ctx, l.Dir.Path, func(page []store.Entry) error {
		if l.Whole() {
			page = slices.Clone(page)
		}
		for i := range page {
			e := &page[i]
			if markers.Add(e); e.Type != store.Directory {
				l.Files, l.Bytes, l.entries = l.Files+1, l.Bytes+e.Size, append(l.entries, e)
				l.HasSidecars = l.HasSidecars || plan.Owner(e.Name()) != e.Name()
			}
		}
		if !l.Whole() {
			l.entries = nil
		}
		return nil
	})
	l.Markers = markers.Entries
	return err
}

// Subdirectories returns the directories among the children, in the order of plan.Compare.
func (l *Listing) Subdirectories() []store.Entry {
	dirs := slices.DeleteFunc(slices.Clone(l.Markers), func(e store.Entry) bool { return e.Type != store.Directory })
	slices.SortFunc(dirs, func(a, b store.Entry) int { return plan.Compare(a.Path, b.Path) })
	return dirs
}

// Most returns about how many files a round can have.
func (l *Listing) Most() int64 { return max(l.memory/2/EntryCost, 64) }

// Whole reports whether all the files fit in one round.
func (l *Listing) Whole() bool { return l.Files <= l.Most() }

// Each calls do with every file, in any order. do must not keep it.
func (l *Listing) Each(ctx context.Context, do func(*store.Entry) error) error {
	if l.Whole() {
		for _, e := range l.entries {
			if err := do(e); err != nil {
				return err
			}
		}
		return nil
	}
	// Listing again spares the callers who need only markers from storing the files.
	return l.Dir.Store.List(ctx, l.Dir.Path, func(page []store.Entry) (err error) {
		for i := 0; i < len(page) && err == nil; i++ {
			if page[i].Type != store.Directory {
				err = do(&page[i])
			}
		}
		return err
	})
}

// Rounds calls do with the files of each range of names, the ranges in the order of plan.Compare. A
// sidecar is in the same round as its file, and nothing that do writes is in a later one.
func (l *Listing) Rounds(ctx context.Context, do func([]*store.Entry) error) error {
	if l.Whole() {
		return cmp.Or(do(l.entries), ctx.Err())
	}
	sorted := sorter.NewSingle(min(l.memory/16, 32<<20))
	defer sorted.Close()
	var codec entrycodec.Codec
	if err := l.sortInto(ctx, sorted, &codec); err != nil {
		return err
	}
	var previous string
	var round []*store.Entry
	if err := sorted.Each(func(key, value []byte) error {
		name := string(key[bytes.LastIndexByte(key, '/')+1:])
		if owner := plan.Owner(name); owner != previous {
			if previous = owner; int64(len(round)) >= l.Most() {
				if err := cmp.Or(do(round), ctx.Err()); err != nil {
					return err
				}
				round = nil
			}
		}
		e := codec.Parse(value)
		e.Path, round = l.Dir.Join(name).Path, append(round, &e)
		return nil
	}); err != nil {
		return err
	}
	return cmp.Or(do(round), ctx.Err())
}

// sortInto adds the files to sorted. A key is that of the file's owner, a slash and its own name.
func (l *Listing) sortInto(ctx context.Context, sorted *sorter.Single, codec *entrycodec.Codec) error {
	var key, value []byte
	return l.Each(ctx, func(e *store.Entry) error {
		key = append(append(plan.AppendSortKey(key[:0], plan.Owner(e.Name())), '/'), e.Name()...)
		value = codec.Append(value[:0], e)
		return sorted.Add(key, value)
	})
}
