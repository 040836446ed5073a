package compress

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/store"
)

// Index writes FILE.lzo.index for each lzop file among and below paths, reading only the headers of
// their blocks. An index that is right is left as it is, and any other is replaced.
func Index(ctx context.Context, paths []store.Location, o Options) (*Result, error) {
	if o.Engine != nil {
		if err := o.Engine.Check(ctx, paths...); err != nil {
			return nil, err
		}
	}
	return run(ctx, paths, o, operation{only: codec.Lzop, remote: o.Engine != nil, do: func(ctx context.Context, t *task) error {
		if codec.BySuffix(t.source.Name()) != codec.Lzop {
			return format.Refuse("Hadoop uses an index only for a file whose name ends in .lzo")
		}
		return t.index(ctx)
	}})
}

func (t *task) buildIndex() ([]byte, error) {
	if t.built != nil {
		return t.built.Index, t.built.err()
	}
	var src io.ReaderAt = t.file
	if !t.folder.traits.Renames { // on an object store, a request takes as long as many blocks do
		src = &readAhead{file: t.file, size: t.source.Size, buf: make([]byte, 0, t.bufferSize())}
	}
	return codec.BuildIndex(src, t.source.Size)
}

func (t *task) index(ctx context.Context) error {
	index, err := t.buildIndex()
	if err != nil {
		return err
	}
	at := t.folder.at.Join(t.source.Name() + codec.IndexSuffix)
	old, err := at.Store.Stat(ctx, at.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	exists := err == nil
	if exists && old.Type == store.Regular && old.Size == int64(len(index)) {
		if content, err := store.ReadFile(ctx, at.Store, old); err == nil && bytes.Equal(content, index) {
			t.result.UpToDate = 1
			return nil
		}
	}
	name := t.source.Name() + codec.IndexSuffix
	if err := t.stage(ctx, name, index); err != nil {
		return err
	}
	return t.whenDurable(name, func() error { return t.publish(ctx, name, int64(len(index)), exists, true) })
}

// indexOutput gives the task's lzop output the index that came with it, or one read from the output
// if that was there already.
func (t *task) indexOutput(ctx context.Context, index []byte) error {
	name := t.source.Name() + codec.Lzop.Suffix()
	if t.result.UpToDate == 0 {
		name += codec.IndexSuffix
		if err := t.stage(ctx, name, index); err != nil {
			return err
		}
		return t.whenDurable(name, func() error { return t.folder.publish(ctx, name, t.result.Replaced > 0, true) })
	}
	indexing := &task{folder: t.folder, limits: t.limits, progress: t.progress}
	defer func() { t.pending = indexing.pending }()
	var err error
	if indexing.source, err = t.folder.at.Store.Stat(ctx, t.folder.at.Join(name).Path); err != nil {
		return err
	}
	return indexing.perform(ctx, func(ctx context.Context, t *task) error { return t.index(ctx) })
}

// stage writes a small file in the draft.
func (t *task) stage(ctx context.Context, name string, data []byte) error {
	_, err := t.draft(ctx, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	return err
}

// A readAhead serves small reads at rising offsets from few large ones.
type readAhead struct {
	file        io.ReaderAt
	size, start int64
	buf         []byte
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	if offset < r.start || offset+int64(len(p)) > r.start+int64(len(r.buf)) {
		r.start, r.buf = offset, r.buf[:min(int64(cap(r.buf)), r.size-offset)]
		if n, err := r.file.ReadAt(r.buf, offset); n < len(r.buf) {
			r.buf = r.buf[:0]
			return 0, err
		}
	}
	return bytes.NewReader(r.buf).ReadAt(p, offset-r.start)
}
