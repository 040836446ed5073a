package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/format"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

func (d *directory) formatOptions() format.Options {
	return format.Options{Limits: d.limits, RunMemory: d.opts.Memory, Codec: d.opts.Codec, TargetSize: d.rules.TargetSize, HeaderLines: d.opts.HeaderLines}
}

// readers is how many files are read at once.
func (d *directory) readers() int { return max(d.parallel, d.limits.Jobs) }

// A cache keeps the small files of a remote store from probing until merging, so that each is
// fetched once.
type cache struct {
	files sync.Map // *store.Entry to []byte
	size  atomic.Int64
}

func (c *cache) clear() {
	c.files.Clear()
	c.size.Store(0)
}

func (c *cache) take(e *store.Entry) ([]byte, bool) {
	cached, _ := c.files.LoadAndDelete(e)
	data, ok := cached.([]byte)
	return data, ok
}

// probe sets the format and kind of each file, or its Err.
func (d *directory) probe(ctx context.Context, files []*plan.File) {
	type variant struct {
		format, key, caution string
		naming               format.Naming
		recode, cut          bool
	}
	var mu sync.Mutex
	shared := map[variant]*format.Kind{}
	pipeline.For(len(files), d.readers(), func(i int) {
		f := files[i]
		var kind format.Kind
		if f.Err = ctx.Err(); f.Err == nil {
			kind, f.Err = d.probeFile(ctx, f)
		}
		if f.Err != nil {
			return
		}
		d.opts.Progress.Done(0, f.Size/2)
		v := variant{f.Format.Name(), kind.Key, kind.Caution, kind.Naming, kind.Recode, kind.Cut}
		mu.Lock()
		defer mu.Unlock()
		if shared[v] == nil {
			shared[v] = new(kind)
		}
		f.Kind = shared[v]
	})
}

// unread returns the bytes of f that progress has yet to count. Probing counts for half, since on a
// remote store it is most of the work.
func unread(f *plan.File) int64 {
	if f.Kind == nil {
		return f.Size
	}
	return f.Size - f.Size/2
}

// headSize is what one read fetches of a file that is only being probed.
const headSize = 4 << 10

var heads = sync.Pool{New: func() any { return new([headSize]byte) }}

// A headReader answers the first reads of a file from memory.
type headReader struct {
	head []byte
	file io.ReaderAt
}

func (r headReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= 0 && offset+int64(len(p)) <= int64(len(r.head)) {
		return copy(p, r.head[offset:]), nil
	}
	return r.file.ReadAt(p, offset)
}

func (d *directory) probeFile(ctx context.Context, f *plan.File) (format.Kind, error) {
	const worthFetching = 1 << 20
	if d.parallel > 0 && f.Size <= min(worthFetching, d.limits.Memory/int64(4*d.parallel)) {
		data, err := store.ReadFile(ctx, d.Dir.Store, *f.Entry)
		if err != nil {
			return format.Kind{}, err
		}
		if !d.opts.DryRun && d.cache.size.Add(f.Size) <= d.limits.Memory/2 {
			d.cache.files.Store(f.Entry, data)
		}
		return d.probeContent(f, format.InMemory(f.Name(), data))
	}
	file, err := d.Dir.Store.Open(ctx, *f.Entry)
	if err != nil {
		return format.Kind{}, err
	}
	defer file.Close()
	head, _ := heads.Get().(*[headSize]byte)
	defer heads.Put(head)
	n, err := file.ReadAt(head[:min(f.Size, headSize)], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return format.Kind{}, err
	}
	return d.probeContent(f, format.File{Name: f.Name(), Size: f.Size, ReaderAt: headReader{head[:n], file}})
}

func (d *directory) probeContent(f *plan.File, content format.File) (format.Kind, error) {
	detected, err := formats.Detect(content)
	if err != nil {
		return format.Kind{}, err
	}
	var ok bool
	if f.Format, ok = detected.(format.Mergeable); !ok {
		return format.Kind{}, format.Refuse("files in the %s format cannot be merged; bale pack can archive them", detected.Name())
	}
	return f.Format.Probe(content, d.formatOptions())
}

// A batch is consecutive inputs that one goroutine loads.
type batch struct {
	files  []*plan.File
	loaded []loaded
	held   int64 // bytes of files that are read into memory
	weight int64 // the most memory that it can take, with its parts
	slab   *[]byte
}

// A loaded input is ready to be merged, or has failed.
type loaded struct {
	part format.Part
	hash commit.Hash
	file store.File // open, if it is not in memory
	err  error
}

var slabs = sync.Pool{New: func() any { return new([]byte) }}

// batchSize keeps a batch's bytes in the processor's cache until they are merged.
const batchSize = 512 << 10

// allowance is the memory for the part made of a file. One that expands further is read twice.
func allowance(size int64, o format.Options) int64 {
	const usualExpansion, least = 24, 64 << 10
	return min(max(size*usualExpansion, least), o.PartMemory())
}

// nextBatch takes the first batch of files.
func (d *directory) nextBatch(files []*plan.File) *batch {
	o, b, most := d.formatOptions(), &batch{}, 64
	if d.parallel > 0 {
		most = 1
	}
	for i, f := range files {
		if i == most || i > 0 && (b.held+f.Size > batchSize || b.weight > o.PartMemory()) {
			break
		}
		if b.files = files[:i+1]; f.Size <= o.PartMemory() {
			b.held += f.Size
			b.weight += f.Size
		}
		b.weight += allowance(f.Size, o)
	}
	return b
}

func (d *directory) loadBatch(ctx context.Context, b *batch, kind format.Kind) *batch {
	b.loaded = make([]loaded, len(b.files))
	var space []byte
	if d.parallel == 0 && b.held <= batchSize {
		if b.slab, _ = slabs.Get().(*[]byte); *b.slab == nil {
			*b.slab = make([]byte, batchSize)
		}
		space = *b.slab
	}
	for i, f := range b.files {
		var buf []byte
		if f.Size <= int64(len(space)) {
			buf, space = space[:f.Size:f.Size], space[f.Size:]
		}
		if b.loaded[i].err = ctx.Err(); b.loaded[i].err == nil {
			b.loaded[i].err = d.load(ctx, f, kind, buf, &b.loaded[i])
		}
	}
	return b
}

// load reads and checks one input, into buf if that is not nil.
func (d *directory) load(ctx context.Context, f *plan.File, kind format.Kind, buf []byte, l *loaded) (err error) {
	o, s := d.formatOptions(), d.Dir.Store
	var content format.File
	if data, ok := d.cache.take(f.Entry); ok || f.Size <= o.PartMemory() {
		if !ok {
			if data = buf; data == nil {
				data = make([]byte, f.Size)
			}
			err = store.ReadInto(ctx, s, *f.Entry, data)
		}
		content, l.hash = format.InMemory(f.Name(), data), commit.Sum(data)
	} else if l.file, err = s.Open(ctx, *f.Entry); err == nil {
		content = storefile.Content(ctx, *f.Entry, l.file)
		if d.rules.InPlace {
			l.hash, err = commit.HashFile(ctx, s, *f.Entry)
		}
	}
	if err = cmp.Or(err, storefile.CheckSums(ctx, s, content, f.Sidecars)); err != nil {
		return err
	}
	o.MaxPart = allowance(f.Size, o)
	l.part, err = f.Format.Load(content, kind, o)
	return err
}

func (b *batch) release() {
	for _, l := range b.loaded {
		if l.err == nil {
			l.part.Release()
		}
		if l.file != nil {
			_ = l.file.Close()
		}
	}
	if b.slab != nil {
		slabs.Put(b.slab)
	}
}

// loadInOrder loads files ahead, within the memory limit, and passes each to use in turn.
func (d *directory) loadInOrder(ctx context.Context, files []*plan.File, use func(*plan.File, loaded) error) (err error) {
	queue, kind := pipeline.NewQueue[*batch](d.readers()), *files[0].Kind
	var weight int64
	for len(files) > 0 && err == nil || queue.Len() > 0 {
		for len(files) > 0 && err == nil && queue.Len() < 2*d.readers()+2 && (weight < d.limits.Memory/4 || queue.Len() == 0) {
			b := d.nextBatch(files)
			files, weight = files[len(b.files):], weight+b.weight
			queue.Submit(func() *batch { return d.loadBatch(ctx, b, kind) })
		}
		b := queue.Next()
		for i := 0; i < len(b.files) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = use(b.files[i], b.loaded[i])
			}
		}
		b.release()
		weight -= b.weight
	}
	return err
}

// A formatError is a failure to merge that concerns one group, and not the store.
type formatError struct{ error }

func (e formatError) Error() string { return fmt.Sprintf("its group could not be merged: %v", e.error) }
