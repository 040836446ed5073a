package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"github.com/bale/bale/codec/internal/snappyblock"
	"github.com/bale/bale/work"
)

const (
	snappyFramedMagic = "\xff\x06\x00\x00sNaPpY"
	xerialMagic       = "\x82SNAPPY\x00"
	// snappyMaxRatio bounds how far a block can expand: three bytes copy at most 64.
	snappyMaxRatio = 22
)

var snappyFormat = &chunkedFormat{
	chunk:    218422,
	bound:    s2.MaxEncodedLen,
	compress: compressSnappy,
	expand:   expandSnappy,
	measure:  measureSnappy,
	foreign:  foreignSnappy,
}

func compressSnappy(dst, src []byte, _ int) ([]byte, error) {
	if s2.MaxEncodedLen(len(src)) < 0 {
		return nil, errors.New("a block cannot hold 4 GiB")
	}
	return snappyblock.Encode(dst, src), nil
}

func measureSnappy(src []byte) (int, error) {
	n, err := snappy.DecodedLen(src)
	if err != nil || n > snappyMaxRatio*len(src) {
		return 0, errCorrupt
	}
	return n, nil
}

func expandSnappy(dst, src []byte, limit int) ([]byte, error) {
	n, err := measureSnappy(src)
	if err != nil {
		return nil, err
	}
	if n > limit {
		return nil, ErrTooLarge
	}
	dst = slices.Grow(dst, n)
	if !snappyblock.Decode(spare(dst, n), src) {
		return nil, errCorrupt
	}
	return dst[:len(dst)+n], nil
}

// foreignSnappy tells a bare block from Hadoop's framing by its first byte. A bare block starts with
// a varint; Hadoop's length starts with zero unless it is 16 MiB or more, and then the stream is
// longer than any bare block whose varint is one byte.
func foreignSnappy(head []byte) func(*input, work.Limits) decoder {
	switch {
	case len(head) == 0 || head[0] == 0:
		return nil
	case startsLike(head, snappyFramedMagic):
		return newFramedSnappyDecoder
	case startsLike(head, xerialMagic):
		return newXerialDecoder
	case head[0] >= 0x80 || len(head) < HeadSize:
		return newBareSnappyDecoder
	}
	return nil
}

var framedSnappyReaders pool[framedSnappyReader]

// A framedSnappyReader tells truncation from damage, which the library does not.
type framedSnappyReader struct {
	chunks *snappy.Reader
	source countingReader
}

func (r *framedSnappyReader) Read(p []byte) (int, error) {
	n, err := r.chunks.Read(p)
	if errors.Is(err, snappy.ErrCorrupt) && r.source.err != nil {
		err = errTruncated
	}
	return n, err
}

func newFramedSnappyDecoder(in *input, _ work.Limits) decoder {
	r := framedSnappyReaders.get()
	if r.chunks == nil {
		r.chunks = snappy.NewReader(nil)
	}
	r.source = countingReader{r: in}
	r.chunks.Reset(&r.source)
	return newReaderDecoder(r, func() { framedSnappyReaders.Put(r) })
}

// newXerialDecoder reads snappy-java's streams: the magic, two version numbers, then blocks that
// each follow their length. Another header may come between blocks.
func newXerialDecoder(in *input, limits work.Limits) decoder {
	split := func(b *block) error {
		for {
			head, err := in.Peek(1)
			if err != nil {
				return err
			}
			if head[0] != xerialMagic[0] {
				break
			}
			if head, err = in.take(len(xerialMagic) + 8); err != nil {
				return err
			}
			if !bytes.HasPrefix(head, []byte(xerialMagic)) {
				return errCorrupt
			}
		}
		n, err := in.length(maxChunk)
		if err != nil {
			return err
		}
		if b.stored, err = in.appendTo(b.stored, n); err != nil {
			return err
		}
		b.size, err = measureSnappy(b.stored)
		return err
	}
	return newBlockDecoder(limits, 32<<10, split, func(b *block) (err error) {
		b.data, err = expandSnappy(b.data, b.stored, maxChunk)
		return chunkError(err)
	})
}

// newBareSnappyDecoder reads a file that is one block, which has to be held in memory.
func newBareSnappyDecoder(in *input, limits work.Limits) decoder {
	split := func(b *block) error {
		if err := in.more(); err != nil {
			return err
		}
		head, _ := in.Peek(HeadSize)
		n, err := snappy.DecodedLen(head)
		if err != nil {
			return errCorrupt
		}
		if need := 2 * int64(n); need > max(limits.Memory, maxChunk) {
			return fmt.Errorf("damaged, or one unframed block that needs a memory limit of %d bytes", need)
		}
		// One byte more than a sound block can have is enough to make it fail.
		stored := bytes.NewBuffer(b.stored)
		_, err = stored.ReadFrom(io.LimitReader(in, int64(n+n/6+HeadSize)))
		b.stored, b.size = stored.Bytes(), n
		return err
	}
	return newBlockDecoder(limits, 32<<10, split, func(b *block) (err error) {
		b.data, err = expandSnappy(b.data, b.stored, b.size)
		return err
	})
}
