package advise

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

const (
	pieceSize = 1 << 20 // stored bytes; no less than a block of any codec
	maxPieces = 32
	maxParts  = 256 // of a piece
	// maxContent bounds what is measured of a piece whose files are compressed.
	maxContent = 2 * pieceSize
	// maxDecoded bounds what is decoded of them to learn their ratio.
	maxDecoded = 64 * pieceSize
	readers    = 8
)

// A sampler lays all files end to end, and takes a piece at every stride. Since it does not know the
// total beforehand, it doubles the stride and drops every other piece whenever it has too many.
type sampler struct {
	files, bytes int64
	stride       int64
	pieces       []*piece
	sampled      map[string]bool
	skipped      []work.Skip
}

type piece struct {
	parts []part
	size  int64
}

// A part is a range of one file.
type part struct {
	store        store.Store
	file         store.Entry
	offset, size int64
}

func newSampler() *sampler {
	return &sampler{stride: pieceSize, sampled: map[string]bool{}, skipped: []work.Skip{}}
}

func (s *sampler) list(ctx context.Context, paths []store.Location, filter store.Filter) error {
	for _, at := range paths {
		root, err := at.Store.Stat(ctx, at.Path)
		if err != nil {
			return err
		}
		err = store.Walk(ctx, at.Store, root, func(e store.Entry, err error) error {
			rel := store.Rel(at.Path, e.Path)
			switch {
			case err != nil:
				s.skip(at.Store.URL(e.Path), err)
			case rel != "" && (!plan.IsData(e.Name()) || filter.Excludes(rel)):
				return fs.SkipDir
			case e.Type != store.Regular:
			case rel == "" || filter.Selects(rel):
				s.add(at.Store, e)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler) add(on store.Store, file store.Entry) {
	start, end := s.bytes, s.bytes+file.Size
	s.files, s.bytes = s.files+1, end
	for end > s.stride*maxPieces {
		s.stride *= 2
		for i := 0; i < len(s.pieces); i += 2 {
			s.pieces[i/2] = s.pieces[i]
		}
		s.pieces = s.pieces[:(len(s.pieces)+1)/2]
	}
	for i := start / s.stride; i*s.stride < end; i++ {
		if i == int64(len(s.pieces)) {
			s.pieces = append(s.pieces, new(piece))
		}
		from, to := max(i*s.stride, start), min(i*s.stride+pieceSize, end)
		if p := s.pieces[i]; from < to && len(p.parts) < maxParts {
			p.parts, p.size = append(p.parts, part{on, file, from - start, to - from}), p.size+to-from
		}
	}
}

func (s *sampler) skip(path string, err error) {
	skip := format.Skip(path, err)
	if !slices.Contains(s.skipped, skip) {
		s.skipped = append(s.skipped, skip)
	}
}

// A sample is the content of a piece, and what that stands for.
type sample struct {
	data    []byte
	covered int64   // the piece's size
	stored  int64   // the part of that which could be read
	content float64 // the size of that part when decompressed
}

func (s *sampler) read(ctx context.Context, p *piece) sample {
	type outcome struct {
		data      []byte
		expansion float64
		err       error
	}
	outcomes := make([]outcome, len(p.parts))
	pipeline.For(len(p.parts), readers, func(i int) {
		o := &outcomes[i]
		o.data, o.expansion, o.err = p.parts[i].read(ctx, p.size)
	})
	result := sample{covered: p.size}
	for i, part := range p.parts {
		o, url := outcomes[i], part.store.URL(part.file.Path)
		if o.err != nil {
			s.skip(url, o.err)
			continue
		}
		s.sampled[url] = true
		result.data = append(result.data, o.data...)
		result.stored += part.size
		result.content += float64(part.size) * o.expansion
	}
	return result
}

// read returns the part's content, and how many bytes of content a byte of its file holds. Of a
// compressed file it reads the start instead, and no more than the part's share of its piece.
func (p part) read(ctx context.Context, pieceTotal int64) (data []byte, expansion float64, err error) {
	opened, err := p.store.Open(ctx, p.file)
	if err != nil {
		return nil, 0, err
	}
	defer opened.Close()
	f := storefile.Content(ctx, p.file, opened)
	start, err := f.Slice(0, min(f.Size, pieceSize))
	if err != nil {
		return nil, 0, err
	}
	if f.Size <= pieceSize {
		f = format.InMemory(f.Name, start)
	}
	if found, err := formats.Detect(f); err != nil {
		return nil, 0, err
	} else if _, isText := found.(text.Format); !isText {
		return nil, 0, format.Refuse("%s compresses its own pages or blocks, so trials on the whole file would mislead", found.Name())
	}
	c := codec.Detect(f.Name, start)
	if c == codec.None {
		data, err = f.Slice(p.offset, p.size)
		return data, 1, err
	}
	if f.Size > pieceSize { // it takes several blocks to show the ratio, since the last is cut off
		if start, err = f.Slice(0, min(f.Size, 4*pieceSize)); err != nil {
			return nil, 0, err
		}
	}
	source, keep := bytes.NewReader(start), max(maxContent*p.size/pieceTotal, 16<<10)
	r := c.NewReader(source, work.Limits{Jobs: 1})
	defer r.Close()
	data, err = io.ReadAll(io.LimitReader(r, keep))
	var rest int64
	if err == nil {
		rest, err = io.Copy(io.Discard, io.LimitReader(r, keep*(maxDecoded/maxContent)))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && int64(len(start)) < f.Size && len(data) > 0 {
		err = nil
	}
	return data, float64(int64(len(data))+rest) / float64(len(start)-source.Len()), err
}
