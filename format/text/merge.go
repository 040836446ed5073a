package text

import (
	"cmp"
	"errors"
	"io"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
)

// pieceSize is how much of a body is written at a time when it may have to be cut.
const pieceSize = 1 << 20

// A merger writes one output. Its codec.Writer shows that the bytes written decode to the bodies.
type merger struct {
	w       *codec.Writer
	target  int64
	capped  bool // the output cannot be split, so it must not exceed the target
	started bool
	headed  bool
	written int64 // of bodies
}

// NewMerger implements format.Mergeable.
func (Format) NewMerger(w io.Writer, kind format.Kind, o format.Options) (format.Merger, error) {
	l := layoutOf(&kind)
	return &merger{
		w:      l.output.NewWriter(w, codec.Options{Limits: o.Share(2), Verify: true}),
		target: o.TargetSize,
		capped: !l.output.Splittable(),
	}, nil
}

func asPart(p format.Part) *part {
	own, _ := p.(*part)
	return own
}

// Fits implements format.Merger.
func (m *merger) Fits(p format.Part) (bool, error) {
	size := asPart(p).size
	if certain, err := m.w.Fits(int(size), m.target); certain || err != nil {
		return certain, err
	}
	raw, stored := m.w.Sizes()
	if stored < m.target/2 { // better to cut an input than to leave another small file
		return true, nil
	}
	likely := float64(stored) * (1 + 1.1*float64(size)/float64(max(raw, 1)))
	return size > m.target/64 && likely < 0.97*float64(m.target), nil
}

// Add implements format.Merger.
func (m *merger) Add(added format.Part) error {
	p := asPart(added)
	if err := m.start(p); err != nil {
		return err
	}
	for p.size > 0 {
		n, err := m.nextPiece(p)
		if err != nil {
			return err
		}
		if _, err := m.w.Write(p.buf[:n]); err != nil {
			return err
		}
		p.buf, p.size, m.written = p.buf[n:], p.size-int64(n), m.written+int64(n)
		if p.size > 0 && p.size == int64(len(p.ending)) {
			p.size = 0
			_, err := m.w.Write([]byte(p.ending))
			return err
		}
	}
	return nil
}

// start writes the mark and the header of p, if they would come first.
func (m *merger) start(p *part) error {
	if p.marked && !m.started {
		if _, err := m.w.Write(bom); err != nil {
			return err
		}
	}
	m.started = m.started || p.marked || p.size > 0 || p.header != nil
	if p.header == nil || m.headed {
		return nil
	}
	m.headed = true
	_, err := m.w.Write(p.header)
	return err
}

// nextPiece returns how much of p.buf to write next, or format.ErrFull.
func (m *merger) nextPiece(p *part) (int, error) {
	fits, err := true, error(nil)
	if m.capped && !p.committed {
		fits, err = m.w.Fits(int(p.size), m.target)
	}
	if err == nil {
		err = p.fill(pieceSize)
	}
	if p.committed = fits; fits || err != nil {
		return len(p.buf), err
	}
	for want := pieceSize; ; want /= 2 {
		n, single, err := p.records(want)
		if err != nil {
			return 0, err
		}
		if fits, err := m.w.Fits(n+len(p.ending), m.target); fits || err != nil {
			return n, err
		}
		_, stored := m.w.Sizes()
		if m.written > 0 && (single || m.target-stored < m.target/64) {
			return 0, format.ErrFull
		} else if single {
			return n, nil
		}
	}
}

// records returns the length of the whole records within want bytes, or else of the first record.
func (p *part) records(want int) (n int, single bool, err error) {
	for window := max(want, 1); ; window *= 2 {
		if err := p.fill(window); err != nil {
			return 0, false, err
		}
		seen := p.buf[:min(len(p.buf), window)]
		first, all := p.tracker.recordEnds(seen, p.eol)
		if first == 0 && p.tracker.quoting == unquoted { // lines may end with a lone CR
			first, all = p.tracker.recordEnds(seen[:max(len(seen)-1, 0)], '\r')
		}
		if int64(len(seen)) == p.unread() {
			first, all = cmp.Or(first, len(seen)), len(seen)
		}
		switch {
		case first > 0 && window > want:
			return first, true, nil
		case first > 0:
			return all, all == first, nil
		case p.rest != nil && int64(window) > p.rest.maxRecord:
			return 0, false, errors.New("a record is longer than an eighth of --memory")
		}
	}
}

// unread returns the length of the body that is still to be written, without any added line end.
func (p *part) unread() int64 { return p.size - int64(len(p.ending)) }

// fill makes p.buf hold n bytes, or all that is left.
func (p *part) fill(n int) (err error) {
	if n = int(min(int64(n), p.unread())); len(p.buf) < n {
		p.buf, err = p.rest.fill(p.buf, n, int64(n) == p.unread())
	}
	return err
}

// Close implements format.Merger.
func (m *merger) Close() (format.Merged, error) {
	var merged format.Merged
	err := m.w.Close()
	if index := m.w.Index(); index != nil {
		merged.Sidecars = map[string][]byte{codec.IndexSuffix: index}
	}
	return merged, err
}
