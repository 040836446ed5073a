package text

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/work"
)

// A part is a checked input. Its body is either all in buf, or is read again through it.
type part struct {
	marked  bool // starts with a byte order mark
	header  []byte
	size    int64  // of the body that is still to be written, with any line end that is added
	ending  string // the line end that is added
	tracker tracker
	eol     byte
	// committed is set once the rest is known to fit, so that pieces need not end with records.
	committed bool

	buf    []byte
	pooled *[]byte
	rest   *rereader
}

var errChanged = errors.New("it changed while it was being read")

var bodyBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Release implements format.Part.
func (p *part) Release() {
	const worthKeeping = 4 << 20
	if p.pooled != nil && cap(*p.pooled) <= worthKeeping {
		bodyBuffers.Put(p.pooled)
	}
	if p.rest != nil && p.rest.r != nil {
		_ = p.rest.r.Close()
	}
	*p = part{}
}

// Load implements format.Mergeable.
func (Format) Load(f format.File, kind format.Kind, o format.Options) (format.Part, error) {
	c, err := Codec(f)
	if err != nil {
		return nil, err
	}
	p, l := &part{}, layoutOf(&kind)
	content, inMemory := f.Bytes()
	if inMemory && c != codec.None {
		p.pooled, _ = bodyBuffers.Get().(*[]byte)
		if content, err = c.Decode((*p.pooled)[:0], content, int(o.PartMemory())); err == nil {
			*p.pooled = content
		} else if inMemory = false; !errors.Is(err, codec.ErrTooLarge) {
			return nil, err
		}
	}
	if inMemory {
		err = p.hold(content, l)
	} else {
		err = p.scan(f, c, l, o)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// hold checks content that is in memory.
func (p *part) hold(content []byte, l *layout) (err error) {
	if p.buf, err = p.takeStart(content, true, l); err != nil {
		return err
	}
	c := newChecker(l, int64(len(content)-len(p.buf)))
	if _, err := c.Write(p.buf); err != nil {
		return err
	}
	return c.finish(p, p.buf, true)
}

// scan checks a file that is too large to hold, and notes how to read it again.
func (p *part) scan(f format.File, input codec.Codec, l *layout, o format.Options) error {
	sample, whole, err := readSample(f, input, make([]byte, l.headerSize+manyBytes))
	if err != nil {
		return err
	}
	body, err := p.takeStart(sample, whole, l)
	if err != nil {
		return err
	}
	p.header = bytes.Clone(p.header) // lets go of the sample
	p.rest = &rereader{file: f, codec: input, skip: int64(len(sample) - len(body)), limits: o.Share(8), maxRecord: o.OrDefault().Memory / 8}
	r, err := p.rest.open()
	if err != nil {
		return err
	}
	defer r.Close()
	c, hash, tail := newChecker(l, p.rest.skip), xxh3.New(), &tailWriter{}
	if _, err := r.WriteTo(io.MultiWriter(c, hash, tail)); err != nil {
		return err
	}
	p.rest.want = hash.Sum128()
	if !l.output.Splittable() && tail.longestLine > p.rest.maxRecord && c.size > o.TargetSize/2 {
		return format.Refuse("it has a line longer than an eighth of --memory")
	}
	return c.finish(p, tail.data, c.size == int64(len(tail.data)))
}

// takeStart notes the byte order mark and the header, and returns what follows them.
func (p *part) takeStart(content []byte, whole bool, l *layout) ([]byte, error) {
	content, p.marked = bytes.CutPrefix(content, bom)
	if l.header == "" {
		return content, nil
	}
	if whole && len(bytes.TrimSpace(content)) == 0 {
		return nil, nil
	}
	if len(content) >= l.headerSize && format.Digest(content[:l.headerSize]) == l.header {
		p.header = content[:l.headerSize]
		return content[l.headerSize:], nil
	}
	header, end, err := l.cutHeader(content, whole)
	if err != nil || format.Digest(header) != l.header {
		return nil, errChanged
	}
	p.header = header
	return content[end:], nil
}

// A tailWriter keeps the last bytes written to it, and the length of the longest line that spans writes.
type tailWriter struct {
	data              []byte
	line, longestLine int64
}

func (t *tailWriter) Write(p []byte) (int, error) {
	t.line += int64(indexFrom(p, 0, '\n'))
	t.longestLine = max(t.longestLine, t.line)
	if last := bytes.LastIndexByte(p, '\n'); last >= 0 {
		t.line = int64(len(p) - last)
	}
	fresh := p[max(len(p)-manyBytes, 0):]
	kept := t.data[max(len(t.data)+len(fresh)-manyBytes, 0):]
	t.data = append(append(t.data[:0], kept...), fresh...)
	return len(p), nil
}

// A rereader reads a large input's body a second time, and fails if it is not what was checked.
type rereader struct {
	file      format.File
	codec     codec.Codec
	skip      int64
	limits    work.Limits
	maxRecord int64
	want      xxh3.Uint128

	r     *codec.Reader
	hash  *xxh3.Hasher
	space []byte
}

func (rr *rereader) open() (*codec.Reader, error) {
	r := rr.codec.NewReader(rr.file.From(0), rr.limits)
	_, err := io.CopyN(io.Discard, r, rr.skip)
	return r, err
}

// fill returns buf extended to n bytes; the body must have that many left.
func (rr *rereader) fill(buf []byte, n int, last bool) (_ []byte, err error) {
	if rr.r == nil {
		rr.hash = xxh3.New()
		if rr.r, err = rr.open(); err != nil {
			return nil, err
		}
	}
	if n > cap(rr.space) {
		rr.space = make([]byte, n)
	}
	have := copy(rr.space, buf)
	if _, err := io.ReadFull(rr.r, rr.space[have:n]); err != nil {
		return nil, err
	}
	_, _ = rr.hash.Write(rr.space[have:n])
	if last && rr.hash.Sum128() != rr.want {
		return nil, errChanged
	}
	return rr.space[:n], nil
}
