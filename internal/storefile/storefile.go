// Package storefile presents a store's files to formats, and checks them against their sidecars.
package storefile

import (
	"context"
	"errors"
	"io"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/store"
)

// Content presents the open file that e describes. Its reads fail once ctx has ended, and with
// store.ErrChanged if the file has shrunk, which must not pass for its end.
func Content(ctx context.Context, e store.Entry, f store.File) format.File {
	return format.File{Name: e.Name(), Size: e.Size, ReaderAt: sized{store.Interruptible(ctx, f), e.Size}}
}

type sized struct {
	file io.ReaderAt
	size int64
}

func (s sized) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	switch {
	case n == len(p):
		return n, nil
	case errors.Is(err, io.EOF) && offset+int64(n) < s.size:
		return n, store.ErrChanged
	}
	return n, err
}

// ReadIndex returns the offsets in index. It fails, wrapping codec.ErrStaleIndex, unless they are
// those of the blocks of the lzop file f.
func ReadIndex(ctx context.Context, s store.Reader, f format.File, index store.Entry, jobs int) ([]int64, error) {
	if index.Size > codec.MaxIndexSize(f.Size) {
		return nil, codec.ErrStaleIndex
	}
	data, err := store.ReadFile(ctx, s, index)
	if err != nil {
		return nil, err
	}
	return codec.ParseIndex(data, f, f.Size, jobs)
}
