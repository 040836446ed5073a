// Package fsimage reads a NameNode's checkpoint as a store that has names and sizes but no content.
//
// It accepts the protocol buffer format of Hadoop 2.4 and later, and the text that
// `hdfs oiv -p Delimited` makes of it. An image is laid out as
//
//	"HDFSIMG1"  section...  summary  length of the summary (4 bytes, big-endian)
//
// The summary gives each section's name, offset and length, and the codec of them all. Every
// message follows its length as a varint. Four sections matter here:
//
//	STRING_TABLE     header, then {id, string}: the names of users and groups
//	INODE_REFERENCE  {inode}: one for each file that was renamed while in a snapshot
//	INODE_DIR        {directory, children, indexes of references}
//	INODE            header, then {type, id, name, file, directory or link}, in no useful order
//
// Inodes are sorted by directory into a temporary file, so memory is 8 bytes an inode while loading
// and about 50 bytes a directory afterwards. What exists only in snapshots is left out.
package fsimage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// ErrDamaged means that an image is cut short or does not follow its format.
var ErrDamaged = errors.New("the fsimage is damaged or incomplete")

var errReadOnly = fmt.Errorf("an fsimage cannot be changed: %w", errors.ErrUnsupported)

// An Image is a loaded checkpoint. As a store it can only be listed.
type Image struct {
	// Cluster starts the URLs of its paths. An image does not name it, so it is "hdfs://" at first.
	Cluster string

	index
	store.ReadOnly
	users, groups map[uint32]string
}

var _ store.Store = (*Image)(nil)

// Load reads an image. progress, which may be nil, counts its inodes. The caller must Close it.
func Load(ctx context.Context, r io.ReaderAt, size int64, limits work.Limits, progress work.Progress) (*Image, error) {
	head := make([]byte, len(delimitedHeading))
	n, err := r.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var load func(*builder) error
	image := &Image{Cluster: "hdfs://", ReadOnly: store.ReadOnly{Err: errReadOnly}, users: map[uint32]string{}, groups: map[uint32]string{}}
	switch head := string(head[:n]); {
	case strings.HasPrefix(head, magic):
		load = (&imageReader{Image: image, file: r, size: size, limits: limits}).load
	case head == delimitedHeading:
		load = func(b *builder) error { return image.loadDelimited(io.NewSectionReader(r, 0, size), size, b) }
	default:
		return nil, errors.New("not an fsimage of Hadoop 2.4 or later, nor tab-separated `hdfs oiv -p Delimited` output; `hdfs dfsadmin -fetchImage DIR` fetches one")
	}
	b, err := newBuilder(ctx, &image.index, work.OrSilent(progress))
	if err != nil {
		return nil, err
	}
	defer b.spill.Close()
	if err = load(b); err == nil {
		err = b.finish()
	}
	if err != nil {
		return nil, errors.Join(err, image.Close())
	}
	return image, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Close frees the temporary file.
func (m *Image) Close() error { return m.file.Close() }

// URL implements store.Store.
func (m *Image) URL(name string) string { return m.Cluster + name }

// Traits implements store.Store. An image does not hold the cluster's default block size, so
// the commonest stands in for it.
func (m *Image) Traits(context.Context, string) (store.Traits, error) {
	return store.Traits{BlockSize: m.blockSize, Renames: true}, nil
}

// Stat implements store.Store.
func (m *Image) Stat(ctx context.Context, name string) (store.Entry, error) {
	found := store.Entry{Path: name, Type: store.Directory}
	if _, ok := m.lookUp(name); ok {
		return found, nil
	}
	err := m.List(ctx, path.Dir(name), func(page []store.Entry) error {
		for _, e := range page {
			if e.Path == name {
				found = e
				return fs.SkipAll
			}
		}
		return nil
	})
	switch {
	case errors.Is(err, fs.SkipAll):
		return found, nil
	case err == nil, errors.Is(err, fs.ErrNotExist):
		err = &fs.PathError{Op: "stat", Path: m.URL(name), Err: fs.ErrNotExist}
	}
	return store.Entry{}, err
}

// List implements store.Store.
func (m *Image) List(ctx context.Context, dir string, page func([]store.Entry) error) error {
	number, ok := m.lookUp(dir)
	if !ok {
		return &fs.PathError{Op: "list", Path: m.URL(dir), Err: fs.ErrNotExist}
	}
	records, count, err := m.children(number)
	const pageSize = 4096
	prefix := strings.TrimSuffix(dir, "/") + "/"
	entries := make([]store.Entry, min(count, pageSize))
	for count > 0 && err == nil {
		entries = entries[:min(count, pageSize)]
		clear(entries)
		for i := range entries {
			var n inode
			records = n.decode(records)
			n.describe(&entries[i], prefix, m)
		}
		count -= uint32(len(entries))
		err = cmp.Or(ctx.Err(), page(entries))
	}
	return err
}

// Open implements store.Store, and always fails.
func (m *Image) Open(_ context.Context, e store.Entry) (store.File, error) {
	return nil, fmt.Errorf("%s: an fsimage holds no content: %w", m.URL(e.Path), errors.ErrUnsupported)
}

// Inspect implements store.Store. It adds nothing.
func (*Image) Inspect(context.Context, []*store.Entry, bool) store.Errors { return nil }
