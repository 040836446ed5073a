package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/window"
	"github.com/bale/bale/work"
)

// A block is as it lies in a file.
type block struct {
	offset int64
	count  int64
	stored []byte
}

func (b block) wrap(err error) error { return fmt.Errorf("block at offset %d: %w", b.offset, err) }

// A blockReader steps through the blocks of a file.
type blockReader struct {
	header
	compression compression
	window      *window.Window
	offset      int64 // of the next block
	end         int64 // no block starts here or later
	fileSize    int64
	limit       int64 // on the size of a block, compressed or not
}

func openBlocks(f format.File, limits work.Limits) (*blockReader, error) {
	r := &blockReader{window: window.New(f), end: f.Size, fileSize: f.Size, limit: max(limits.OrDefault().Memory/4, 64<<20)}
	var err error
	if r.header, err = readHeader(f); err != nil {
		return nil, err
	}
	r.offset = r.size
	r.compression, err = compressionNamed(r.codec)
	return r, err
}

// next returns io.EOF after the last block.
func (r *blockReader) next() (block, error) {
	b := block{offset: r.offset}
	if r.offset >= r.end {
		return b, io.EOF
	}
	head, err := r.window.Peek(r.offset, 2*binary.MaxVarintLen64)
	if err != nil {
		return b, err
	}
	c := cursor{data: head}
	b.count = c.long()
	size, start := c.long(), r.offset+int64(c.at)
	switch {
	case errors.Is(c.err, errShort) || size > r.fileSize-start-syncSize:
		return b, b.wrap(fmt.Errorf("the file ends inside it: %w", io.ErrUnexpectedEOF))
	case c.err != nil || size < 0 || b.count < 0 || b.count > math.MaxInt32:
		return b, b.wrap(errNumber)
	case size > r.limit:
		return b, r.tooLarge(b)
	}
	body, err := r.window.Slice(start, size+syncSize)
	if err != nil {
		return b, err
	}
	if !bytes.Equal(body[size:], r.sync) {
		return b, b.wrap(errors.New("the sync marker does not follow it"))
	}
	b.stored, r.offset = body[:size], start+size+syncSize
	return b, nil
}

func (r *blockReader) tooLarge(b block) error {
	return &format.Refusal{
		Reason:        fmt.Sprintf("its block at offset %d holds more than %s; raise --memory", b.offset, humanize.IBytes(uint64(r.limit))),
		NeedsDecision: true,
	}
}

// decode appends the records of b to dst, having checked that they are b.count whole values.
func (r *blockReader) decode(dst []byte, b block) ([]byte, error) {
	if b.count == 0 && len(b.stored) == 0 {
		return dst, nil
	}
	out, err := r.compression.DecodeBlock(dst, b.stored, int(r.limit))
	if errors.Is(err, codec.ErrTooLarge) {
		return dst, r.tooLarge(b)
	}
	if err != nil {
		return dst, b.wrap(err)
	}
	c := cursor{data: out[len(dst):]}
	if c.skipMany(r.schema, b.count, 0); c.left() > 0 {
		c.fail(fmt.Errorf("%d bytes follow its %d records", c.left(), b.count))
	}
	if c.err != nil {
		return dst, b.wrap(c.err)
	}
	return out, nil
}

// narrow keeps to the blocks whose preceding sync marker starts in the given range, as Java does.
func (r *blockReader) narrow(offset, length int64) error {
	const step = 16 << 10
	end := offset + min(length, r.fileSize-offset)
	r.end = min(end+syncSize, r.fileSize)
	for at := max(offset, r.size-syncSize); at < end; at += step {
		data, err := r.window.Peek(at, step+syncSize-1)
		if err != nil {
			return err
		}
		if i := bytes.Index(data, r.sync); i >= 0 {
			r.offset = at + int64(i) + syncSize
			return nil
		}
	}
	r.offset = r.end
	return nil
}
