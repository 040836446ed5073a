package lines

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/bale/bale/format"
)

// The buffer starts small, since most files are, and grows to fullBuffer if reads keep filling it.
const (
	firstBuffer = 16 << 10
	fullBuffer  = 256 << 10
)

const longestMark = 4

var byteOrderMark = []byte("\xef\xbb\xbf")

// A Reader yields the lines of one split. Positions count decoded bytes from the split's start.
type Reader struct {
	delimiter []byte
	// slack is how far back another occurrence of the delimiter may start and still overlap one.
	slack    int
	dropFrom int64
	limit    int64 // of the buffer's size
	origin   int64 // the Offset of position 0

	source io.Reader // runs on past the split; nil once it is used up
	// pastEnd, if set, reports whether the bytes last read lie beyond the split.
	pastEnd func() bool
	decoder io.Closer

	buf            []byte
	base           int64 // the position of buf[0]
	next           int   // where the search for a terminator goes on
	nextCR, nextLF int   // no such byte lies between next and these
	end            int64 // the split's length, once that is known
	err            error

	inMidFile, mayHaveMark bool // what the first call must pass over
	refuseWide             bool
}

// NewReader returns a reader of all the lines of r, which is not decoded. Memory bounds the length
// of a line.
func NewReader(r io.Reader, o Options, memory int64) *Reader {
	lr := &Reader{source: r, delimiter: []byte(o.Delimiter), dropFrom: o.DropFrom, limit: max(memory, fullBuffer), end: math.MaxInt64, mayHaveMark: !o.KeepMark, refuseWide: o.RefuseWide}
	if lr.dropFrom <= 0 {
		lr.dropFrom = math.MaxInt64
	}
	for n := 1; n < len(lr.delimiter); n++ {
		if bytes.HasSuffix(lr.delimiter, lr.delimiter[:n]) {
			lr.slack = len(lr.delimiter) - 1
		}
	}
	return lr
}

// Next returns the next line without its terminator, valid until the following call, or io.EOF.
func (r *Reader) Next() (format.Record, error) {
	if r.inMidFile {
		r.skipToFirstLine()
	}
	for r.err == nil {
		offset := r.base + int64(r.next)
		if r.mayHaveMark {
			r.skipMark()
		}
		if line, ok := r.readLine(true); ok {
			return format.Record{Value: line, Offset: r.origin + offset}, nil
		}
	}
	return format.Record{}, r.err
}

// Close releases the decoder. It does not close the source.
func (r *Reader) Close() error {
	if r.decoder == nil {
		return nil
	}
	return r.decoder.Close()
}

func (r *Reader) skipMark() {
	r.mayHaveMark = false
	for r.err == nil && r.source != nil && len(r.buf) < longestMark {
		r.err = r.fill(0)
	}
	if bytes.HasPrefix(r.buf, byteOrderMark) {
		r.next = len(byteOrderMark)
	} else if r.refuseWide && IsWide(r.buf) {
		r.err = ErrWide
	}
}

// skipToFirstLine passes over what the previous split reads beyond its end.
func (r *Reader) skipToFirstLine() {
	r.inMidFile, r.mayHaveMark = false, false
	for r.err == nil {
		r.readLine(false)
		if r.err == nil && r.handsOverAt(0) {
			return
		}
	}
}

// handsOverAt reports whether the lines after the terminator just read belong to a split that
// starts at cut, or to a later one. The splits on both sides of a cut ask this, and must agree
// without seeing what precedes it. So a delimiter that can overlap itself counts only where it
// does not, because there every search finds it, wherever that search began.
func (r *Reader) handsOverAt(cut int64) bool {
	start := r.next - max(len(r.delimiter), 1)
	if r.base+int64(start-r.slack) < cut {
		return false
	}
	return r.slack == 0 || !bytes.Contains(r.buf[start-r.slack:r.next-1], r.delimiter)
}

// readLine consumes a line and its terminator, and sets r.err if the split has no more. Unless keep
// is set, or if the line is too long, it returns nothing and holds none of it in memory.
func (r *Reader) readLine(keep bool) (line []byte, ok bool) {
	start, wanted := r.base+int64(r.next), keep
	for r.err == nil {
		lineEnd, found := r.findTerminator()
		if !found && r.source == nil {
			lineEnd, r.next = len(r.buf), len(r.buf)
		}
		position := r.base + int64(r.next)
		keep = keep && position-start < r.dropFrom
		if found || r.source == nil {
			if !found || r.handsOverAt(r.end) {
				r.err = io.EOF
			}
			if !keep || position == start {
				return nil, false
			}
			return r.buf[start-r.base : lineEnd : lineEnd], true
		}
		if !wanted && position-int64(r.slack) >= r.end {
			r.err = io.EOF // no line starts in this split
			return nil, false
		}
		from := r.next
		if keep {
			from = int(start - r.base)
		}
		r.err = r.fill(max(from-r.slack, 0))
	}
	return nil, false
}

// findTerminator moves r.next past the next terminator and returns where that starts. If the
// buffer holds none, it moves r.next as far as one certainly does not start.
func (r *Reader) findTerminator() (start int, found bool) {
	if len(r.delimiter) > 0 {
		i := bytes.Index(r.buf[r.next:], r.delimiter)
		if i < 0 {
			r.next = max(r.next, len(r.buf)-len(r.delimiter)+1)
			return 0, false
		}
		start = r.next + i
		r.next = start + len(r.delimiter)
		return start, true
	}
	r.nextLF, r.nextCR = r.seek('\n', r.nextLF), r.seek('\r', r.nextCR)
	start = min(r.nextLF, r.nextCR)
	switch {
	case start == len(r.buf), start == len(r.buf)-1 && start == r.nextCR && r.source != nil:
		r.next = start
		return 0, false
	case r.nextLF == start+1 && r.nextLF < len(r.buf):
		r.next = start + 2
	default:
		r.next = start + 1
	}
	return start, true
}

// seek returns the index of the next c, or the buffer's length. None lies before known.
func (r *Reader) seek(c byte, known int) int {
	known = max(known, r.next)
	if known == len(r.buf) || r.buf[known] == c {
		return known
	}
	if i := bytes.IndexByte(r.buf[known:], c); i >= 0 {
		return known + i
	}
	return len(r.buf)
}

// fill drops the first n bytes of the buffer and reads more.
func (r *Reader) fill(n int) error {
	size, wasFull := int64(cap(r.buf)), len(r.buf) == cap(r.buf)
	if n > 0 {
		r.buf = r.buf[:copy(r.buf, r.buf[n:])]
		r.base += int64(n)
		r.next, r.nextCR, r.nextLF = r.next-n, r.nextCR-n, r.nextLF-n
	}
	if wasFull && (n == 0 || size < fullBuffer) {
		if size >= r.limit {
			return fmt.Errorf("the line at offset %d is longer than the %d bytes that --memory leaves for one", r.origin+r.base, r.limit)
		}
		r.buf = append(make([]byte, 0, min(max(4*size, firstBuffer), r.limit)), r.buf...)
	}
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	if n > 0 && r.pastEnd != nil && r.pastEnd() {
		r.end, r.pastEnd = r.base+int64(len(r.buf)), nil
	}
	r.buf = r.buf[:len(r.buf)+n]
	if err == io.EOF { // A wrapped EOF is damage, not the end.
		r.source, err = nil, nil
	}
	return err
}
