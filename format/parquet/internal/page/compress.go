package page

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/parquet/internal/meta"
)

// A Stored is a page as it lies in a file.
type Stored struct {
	meta.Header
	Body []byte
}

// SetCRC gives the page a checksum, unless it has one.
func (s *Stored) SetCRC() {
	if !s.HasCRC {
		s.CRC, s.HasCRC = crc32.ChecksumIEEE(s.Body), true
	}
}

// CheckCRC checks the page's checksum, if it has one.
func (s *Stored) CheckCRC() error {
	if s.HasCRC && crc32.ChecksumIEEE(s.Body) != s.CRC {
		return errors.New("the page's checksum does not match")
	}
	return nil
}

// A Compression is a Parquet codec at some level.
type Compression struct {
	ID meta.Codec
	// Codec implements ID; Brotli needs none.
	Codec codec.Codec
}

var implementations = [...]codec.Codec{
	meta.Uncompressed: codec.None,
	meta.Snappy:       codec.Snappy,
	meta.Gzip:         codec.Gzip,
	meta.LZO:          codec.LZO,
	meta.HadoopLZ4:    codec.LZ4,
	meta.Zstd:         codec.Zstd,
	meta.LZ4Raw:       codec.LZ4,
}

// CompressionOf returns the codec id at its default level.
func CompressionOf(id meta.Codec) Compression { return Compression{id, implementations[id]} }

// CompressionFor returns the Parquet codec that corresponds to c, if there is one. LZ4 gives
// LZ4_RAW, since the specification deprecates Hadoop's framing.
func CompressionFor(c codec.Codec) (Compression, bool) {
	for _, id := range []meta.Codec{meta.Uncompressed, meta.Snappy, meta.Gzip, meta.LZO, meta.Zstd, meta.LZ4Raw} {
		if implementations[id] == c.Base() {
			return Compression{id, c}, true
		}
	}
	return Compression{}, false
}

// brotliLevel compresses about as fast as gzip's default, and smaller.
const brotliLevel = 4

func (c Compression) compress(dst, src []byte) ([]byte, error) {
	switch c.ID {
	case meta.Uncompressed:
		return append(dst, src...), nil
	case meta.LZO, meta.HadoopLZ4:
		return c.Codec.Encode(dst, src)
	case meta.Brotli:
		out := bytes.NewBuffer(dst)
		w := brotli.NewWriterLevel(out, brotliLevel)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
	return c.Codec.EncodeBlock(dst, src)
}

// decompress returns the size bytes that src holds, in memory from a.
func decompress(a *arena, id meta.Codec, src []byte, size int) (out []byte, err error) {
	if id == meta.Uncompressed || len(src) == 0 && size == 0 {
		return clone(a, src), nil
	}
	// A size that few inputs could live up to is not allocated before it proves true.
	dst := alloc[byte](a, min(size, 1<<20+64*len(src)))[:0]
	switch c := implementations[id]; id {
	case meta.Brotli:
		buf := bytes.NewBuffer(dst)
		_, err = buf.ReadFrom(io.LimitReader(brotli.NewReader(bytes.NewReader(src)), int64(size)+1))
		out = buf.Bytes()
	case meta.LZO, meta.HadoopLZ4:
		// Writers other than Java's have used these ids for bare blocks.
		if out, err = c.Decode(dst, src, size); err != nil || len(out) != size {
			out, err = c.DecodeBlock(dst, src, size)
		}
	case meta.Zstd:
		out, err = decompressZstd(dst, src, size)
	default:
		out, err = c.DecodeBlock(dst, src, size)
	}
	switch {
	case errors.Is(err, codec.ErrTooLarge), err == nil && len(out) != size:
		return nil, fmt.Errorf("it does not decompress to the %d bytes that its header says", size)
	case err != nil:
		return nil, err
	}
	return out, nil
}

// decompressZstd gives a small page the room of a whole block. The library copies byte-exactly, which
// is slower, unless it has that or the frame states its size, and Java's frames do not.
func decompressZstd(dst, src []byte, size int) ([]byte, error) {
	const block = 128 << 10
	if size > block {
		return codec.Zstd.DecodeBlock(dst, src, size)
	}
	a := newArena()
	defer a.release()
	out, err := codec.Zstd.DecodeBlock(alloc[byte](a, 2*block)[:0], src, 2*block)
	return append(dst, out...), err
}

// levelsSize returns how much of the body precedes the part that may be compressed.
func (s *Stored) levelsSize() (int, error) {
	size := s.RepSize + s.DefSize
	if size > min(len(s.Body), s.UncompressedSize) {
		return 0, errors.New("its levels are longer than the page")
	}
	return size, nil
}

// Recompress returns the page in another codec, having checked that it decompresses to the same.
func (s *Stored) Recompress(from meta.Codec, to Compression) (Stored, error) {
	a := newArena()
	defer a.release()
	levels, err := s.levelsSize()
	if err = errors.Join(err, s.CheckCRC()); err != nil {
		return Stored{}, err
	}
	if s.Stored {
		from = meta.Uncompressed
	}
	content, err := decompress(a, from, s.Body[levels:], s.UncompressedSize-levels)
	if err != nil {
		return Stored{}, err
	}
	body, err := to.compress(append(alloc[byte](a, compressBound(s.UncompressedSize))[:0], s.Body[:levels]...), content)
	if err != nil {
		return Stored{}, err
	}
	out := Stored{s.Header, bytes.Clone(body)}
	out.Size, out.UncompressedSize, out.Stored, out.HasCRC = len(body), levels+len(content), false, false
	out.SetCRC()
	back, err := decompress(a, to.ID, out.Body[levels:], len(content))
	if err != nil || !bytes.Equal(back, content) || !bytes.Equal(out.Body[:levels], s.Body[:levels]) {
		return Stored{}, errors.Join(ErrMismatch, err)
	}
	return out, nil
}

// compressBound is enough room for any codec's output; a codec that needs more allocates it.
func compressBound(size int) int { return size + size/5 + 1024 }
