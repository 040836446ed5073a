// Package lines reads text as Hadoop's LineRecordReader does, a split at a time.
//
// LF, CRLF and a lone CR end a line, and the last line needs no end. A UTF-8 byte order mark at the
// start of the content is dropped. A split passes over everything up to its first terminator, and
// reads past its own end to finish the line that the next split passes over:
//
//	content   a a a \n b b b \n c c c \n d d d \n
//	splits    |-- 0 ------|-- 1 --------|-- 2 ---|
//	lines      0        0        1        1
//
// Files in bzip2 and lzop are cut between compressed blocks: a block belongs to the split in which
// it starts. With any other codec the split at offset 0 has all the lines.
package lines

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/work"
)

// Options say what a line is. The zero value gives Hadoop's defaults.
type Options struct {
	// Delimiter, if not empty, ends lines instead of CR and LF. Where it could overlap itself, the
	// leftmost occurrence counts, however the file is split.
	Delimiter string
	// DropFrom, if positive, drops the lines that have at least this many bytes, with their ends.
	DropFrom int64
	// KeepMark leaves a byte order mark in the first line.
	KeepMark bool
	// RefuseWide fails with ErrWide where Hadoop would yield garbled lines.
	RefuseWide bool
}

// ErrWide is the refusal of text for which IsWide holds.
var ErrWide = format.Refuse("it is UTF-16 or UTF-32, which Hadoop does not read as lines; convert it to UTF-8")

// IsWide reports whether text starts with the byte order mark of UTF-16 or UTF-32.
func IsWide(text []byte) bool {
	start := string(text[:min(len(text), longestMark)])
	return strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff") || start == "\x00\x00\xfe\xff"
}

// A File is text and what is known of its compression.
type File struct {
	format.File
	Codec codec.Codec
	// AtBlock says that a block of an lzop file starts exactly where the split does, as its index
	// tells. That saves following the blocks from the start of the file.
	AtBlock bool
}

// Open returns the lines of the split of f that starts at offset and has the given length. Splits
// that tile the file yield each line exactly once. A line's Offset is that of the split plus the
// decoded bytes before the line in it; in a plain file that is where the line starts.
func Open(f File, offset, length int64, o Options, limits work.Limits) (*Reader, error) {
	limits = limits.OrDefault()
	r := NewReader(nil, o, limits.Memory/4)
	r.origin, r.inMidFile = offset, offset > 0
	switch {
	case f.Size > 0 && (length <= 0 || offset >= f.Size):
		r.err = io.EOF
	case f.Codec == codec.None:
		r.end = length
		if data, ok := f.Bytes(); ok {
			r.buf = data[min(offset, f.Size):]
		} else {
			r.source = f.From(offset)
		}
	case f.Codec.Splittable() && length < f.Size:
		decoder, err := f.openBlocks(offset, limits.Share(2))
		if err != nil {
			return nil, err
		}
		r.source, r.decoder = blocksFrom{decoder, offset}, decoder
		r.pastEnd = func() bool { return decoder.BlockOffset()-offset >= length }
	case offset > 0:
		r.err = io.EOF
	default:
		decoder := f.Codec.NewReader(f.From(0), limits.Share(2))
		r.source, r.decoder = decoder, decoder
	}
	return r, nil
}

// openBlocks starts decoding with the first block at or after offset, or failing that an earlier one.
func (f File) openBlocks(offset int64, limits work.Limits) (*codec.SplitReader, error) {
	if f.Codec.Base() == codec.Lzop && !f.AtBlock && offset > 0 {
		// A file of several members has no index. If the error is damage, decoding reports it.
		index, _ := codec.BuildIndex(f, f.Size)
		var start int64
		for ; len(index) > 0 && start < offset; index = index[8:] {
			start = int64(binary.BigEndian.Uint64(index))
		}
		offset = start
	}
	return f.Codec.NewSplitReader(f, f.Size, offset, limits)
}

// blocksFrom passes over the blocks that start before an offset.
type blocksFrom struct {
	decoder *codec.SplitReader
	offset  int64
}

func (b blocksFrom) Read(p []byte) (int, error) {
	n, err := b.decoder.Read(p)
	if b.decoder.BlockOffset() < b.offset {
		n = 0
	}
	return n, err
}
