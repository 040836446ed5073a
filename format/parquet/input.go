package parquet

import (
	"cmp"
	"io"
	"sync"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
	"github.com/bale/bale/internal/pipeline"
)

// pageLimit returns the size of the largest buffer that a page may need.
func pageLimit(o format.Options) int {
	return int(min(max(o.OrDefault().Memory/2, o.RunMemory/2, 8<<20), 1<<30))
}

// An input is a row group of a file.
type input struct {
	page.Source
	// jobs is how many of its columns may be read at once.
	jobs int
	// oversize is set if one of its pages may need more than its share of memory.
	oversize bool
}

// oversizeTurn lets one oversize row group be read at a time.
var oversizeTurn sync.Mutex

// prefetchLimit is the size up to which a row group is fetched in one read.
const prefetchLimit = page.DefaultStep

func newInput(f format.File, footer *meta.Footer, group int, o format.Options) input {
	limits := o.OrDefault()
	in := input{File: f, Footer: footer, Group: &footer.Groups[group], Limit: pageLimit(o)}
	largest := int64(1)
	for i := range in.Group.Chunks {
		largest = max(largest, in.Group.Chunks[i].UncompressedSize)
	}
	// A chunk may be a single page.
	in.jobs = int(max(min(int64(limits.Jobs), limits.Memory/4/largest), 1))
	in.oversize = largest > limits.Memory/2
	return in
}

// eachColumn calls do for each chunk of the group, on up to jobs goroutines.
func (in input) eachColumn(jobs int, do func(page.Source) error) error {
	if in.oversize {
		oversizeTurn.Lock()
		defer oversizeTurn.Unlock()
	}
	if err := in.prefetch(); err != nil {
		return err
	}
	return each(len(in.Group.Chunks), jobs, func(i int) error {
		s := in.Source
		s.Index = i
		return do(s)
	})
}

// prefetch saves a small row group of a remote file from costing a request for each column.
func (in *input) prefetch() error {
	if _, ok := in.File.Bytes(); ok {
		return nil
	}
	start, end := in.File.Size, int64(0)
	for i := range in.Group.Chunks {
		c := &in.Group.Chunks[i]
		start, end = min(start, c.Start()), max(end, c.Start()+c.Size)
	}
	if end-start > prefetchLimit {
		return nil
	}
	data, err := in.File.Slice(start, end-start)
	in.File.ReaderAt = &cached{in.File.ReaderAt, start, data}
	return err
}

// cached is a file of which one range is in memory.
type cached struct {
	io.ReaderAt
	start int64
	data  []byte
}

func (c *cached) ReadAt(p []byte, offset int64) (int, error) {
	if at := offset - c.start; at >= 0 && at+int64(len(p)) <= int64(len(c.data)) {
		return copy(p, c.data[at:]), nil
	}
	return c.ReaderAt.ReadAt(p, offset)
}

// each calls do(0) to do(n-1) on up to jobs goroutines, and returns the first one's error.
func each(n, jobs int, do func(i int) error) error {
	errs := make([]error, n)
	pipeline.For(n, jobs, func(i int) { errs[i] = do(i) })
	return cmp.Or(errs...)
}
