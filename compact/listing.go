package compact

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/internal/entrycodec"
	"github.com/bale/bale/internal/sorter"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// entryCost is the memory that a file takes up from its listing to its commit.
const entryCost = 2 << 10

// A listing holds the children of a directory.
type listing struct {
	dir    store.Location
	memory int64
	// markers are the subdirectories and the files that may mark a table or a job.
	markers []store.Entry
	// files and bytes count the other children. entries holds them, unless they are too many for the
	// memory limit: it then holds one range of names at a time, during rounds.
	files, bytes int64
	entries      []*store.Entry
}

func (t *tree) list(ctx context.Context, dir store.Location) (*listing, error) {
	l := &listing{dir: dir, memory: t.opts.Memory}
	return l, l.read(ctx)
}

func (l *listing) most() int64 { return max(l.memory/2/entryCost, 64) }
func (l *listing) whole() bool { return l.files <= l.most() }

func (l *listing) read(ctx context.Context) error {
	*l = listing{dir: l.dir, memory: l.memory}
	const mostFileMarkers = 1024
	fileMarkers := 0
	return l.dir.Store.List(ctx, l.dir.Path, func(page []store.Entry) error {
		for i := range page {
			e := &page[i]
			if e.Type == store.Directory {
				l.markers = append(l.markers, *e)
				continue
			}
			if fileMarkers < mostFileMarkers && plan.MayMark(*e) {
				l.markers, fileMarkers = append(l.markers, *e), fileMarkers+1
			}
			l.files, l.bytes, l.entries = l.files+1, l.bytes+e.Size, append(l.entries, e)
		}
		if !l.whole() {
			l.entries = nil
		}
		return nil
	})
}

// rounds calls do with each range of names in entries. A sidecar is in the same range as its file.
func (l *listing) rounds(ctx context.Context, do func() error) error {
	if l.whole() {
		return cmp.Or(do(), ctx.Err())
	}
	sorted := sorter.NewSingle(min(l.memory/16, 32<<20))
	defer sorted.Close()
	var codec entrycodec.Codec
	if err := l.sortInto(ctx, sorted, &codec); err != nil {
		return err
	}
	var previous string
	l.entries = nil
	if err := sorted.Each(func(key, value []byte) error {
		name := string(key[bytes.LastIndexByte(key, '/')+1:])
		if owner := plan.Owner(name); owner != previous {
			if previous = owner; int64(len(l.entries)) >= l.most() {
				if err := cmp.Or(do(), ctx.Err()); err != nil {
					return err
				}
				l.entries = nil
			}
		}
		e := codec.Parse(value)
		e.Path, l.entries = l.dir.Join(name).Path, append(l.entries, &e)
		return nil
	}); err != nil {
		return err
	}
	return cmp.Or(do(), ctx.Err())
}

// sortInto lists the files again. A key is that of the file's owner, a slash and its own name.
func (l *listing) sortInto(ctx context.Context, sorted *sorter.Single, codec *entrycodec.Codec) error {
	var key, value []byte
	return l.dir.Store.List(ctx, l.dir.Path, func(page []store.Entry) error {
		for i := range page {
			if e := &page[i]; e.Type != store.Directory {
				key = append(append(plan.AppendSortKey(key[:0], plan.Owner(e.Name())), '/'), e.Name()...)
				value = codec.Append(value[:0], e)
				if err := sorted.Add(key, value); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (l *listing) unfinished() bool { return slices.ContainsFunc(l.markers, commit.IsState) }

// discardDrafts removes what killed commands have left half written.
func (l *listing) discardDrafts(ctx context.Context) error {
	for _, e := range l.markers {
		if commit.IsDraft(e) {
			err := commit.DiscardDraft(ctx, l.dir.Store, e)
			if err != nil && !errors.Is(err, store.ErrLocked) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
