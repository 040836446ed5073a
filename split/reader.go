package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// smallFile is the size up to which a file is fetched in one read.
const smallFile = 512 << 10

// ReadOptions tune a Reader.
type ReadOptions struct {
	work.Limits
	// Format opens each chunk; nil means Auto with Hadoop's line ends.
	Format InputFormat
	// Resolver finds the files of a split that was not planned from List in this process.
	Resolver Resolver
	Progress work.Progress
}

// A Record is a record and the file it came from. Its bytes are valid until the next is read.
type Record struct {
	format.Record
	Path string
}

// A Reader yields the records of a split, chunk after chunk.
type Reader struct {
	ctx context.Context //nolint:containedctx // Next is too hot for a parameter.
	o   ReadOptions

	unopened []Chunk
	ahead    *pipeline.Queue[fetched] // small files of a remote store are fetched in advance
	window   int
	buf      []byte // holds the current small file of a local store

	current fetched
	records format.Records
	err     error
}

// A fetched chunk is ready to be read, or has failed.
type fetched struct {
	Input
	parallel int
	file     io.Closer // nil if the content is in memory
	err      error
}

// Open returns a reader of s. The caller must Close it.
func Open(ctx context.Context, s Split, o ReadOptions) *Reader {
	o.Limits, o.Progress = o.OrDefault(), work.OrSilent(o.Progress)
	if o.Format == nil {
		o.Format = Auto(lines.Options{})
	}
	window := int(min(max(o.Memory/4/smallFile, 1), 32))
	return &Reader{ctx: ctx, o: o, unopened: s.Chunks, window: window, ahead: pipeline.NewQueue[fetched](window)}
}

// Next returns the next record, or io.EOF after the last. Other errors name the file.
func (r *Reader) Next() (Record, error) {
	for r.err == nil {
		if r.records == nil {
			r.err = r.openChunk()
			continue
		}
		record, err := r.records.Next()
		if err == nil {
			return Record{record, r.current.Path}, nil
		}
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is damage, not the end.
			err = r.finishChunk()
		}
		r.err = r.named(err)
	}
	return Record{}, r.err
}

func (r *Reader) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading %s: %w", r.current.Path, err)
}

func (r *Reader) openChunk() error {
	switch {
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case r.ahead.Len() > 0:
		r.current = r.ahead.Next()
	case len(r.unopened) > 0:
		r.current, r.unopened = r.fetch(r.unopened[0], &r.buf), r.unopened[1:]
	default:
		return io.EOF
	}
	for len(r.unopened) > 0 && r.ahead.Len() < min(r.current.parallel, r.window) {
		c := r.unopened[0]
		r.unopened = r.unopened[1:]
		r.ahead.Submit(func() fetched { return r.fetch(c, new([]byte)) })
	}
	if r.current.err != nil {
		return r.current.err
	}
	records, err := r.o.Format(r.current.Input)
	if err == nil {
		r.records = records
	}
	return r.named(err)
}

func (r *Reader) finishChunk() error {
	var files int64
	if c := r.current; c.Offset+c.Length == c.FileSize {
		files = 1
	}
	r.o.Progress.Done(files, r.current.Length)
	return r.closeChunk()
}

func (r *Reader) closeChunk() (err error) {
	if r.records != nil {
		err = r.records.Close()
	}
	if r.current.file != nil {
		err = errors.Join(err, r.current.file.Close())
	}
	r.records, r.current.file = nil, nil
	return err
}

// Close releases the files that are open.
func (r *Reader) Close() error {
	err := r.closeChunk()
	for r.ahead.Len() > 0 {
		r.current = r.ahead.Next()
		err = errors.Join(err, r.closeChunk())
	}
	r.err = cmp.Or(r.err, io.ErrClosedPipe)
	return err
}

// fetch opens the file of c, or reads it into buf if it is small.
func (r *Reader) fetch(c Chunk, buf *[]byte) fetched {
	src, err := r.locate(c)
	if err != nil {
		return fetched{err: err}
	}
	f := fetched{Chunk: c, Limits: r.o.Limits, parallel: src.parallel}
	name, size := path.Base(c.Path), src.entry.Size
	if size <= smallFile {
		if int64(cap(*buf)) < size {
			*buf = make([]byte, min(2*size, smallFile))
		}
		f.File, f.err = format.InMemory(name, (*buf)[:size]), store.ReadInto(r.ctx, src.store, src.entry, (*buf)[:size])
		return f
	}
	file, err := src.store.Open(r.ctx, src.entry)
	if err != nil {
		return fetched{err: err}
	}
	f.File, f.file = storefile.Content(r.ctx, src.entry, file), file
	f.File.Name = name // a link's own, and not its target's
	return f
}

func (r *Reader) locate(c Chunk) (*source, error) {
	if c.source != nil {
		return c.source, nil
	}
	if r.o.Resolver == nil {
		return nil, fmt.Errorf("%s: the split was not listed in this process, so ReadOptions needs a Resolver", c.Path)
	}
	s, e, err := stat(r.ctx, r.o.Resolver, c.Path)
	if err != nil {
		return nil, err
	}
	if e.Type != store.Regular || e.Size != c.FileSize {
		return nil, fmt.Errorf("%s: %w", c.Path, store.ErrChanged)
	}
	traits, err := s.Traits(r.ctx, path.Dir(e.Path))
	return &source{store: s, entry: e, parallel: traits.Parallel}, err
}
