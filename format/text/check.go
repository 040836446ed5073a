package text

import (
	"bytes"
	"errors"
	"fmt"
)

// A checker looks through a body for whatever would spoil the records after it.
type checker struct {
	layout       *layout
	offset, size int64
	trackers     [2]tracker
}

// newChecker returns the checker of a body that starts at offset.
func newChecker(l *layout, offset int64) *checker {
	return &checker{layout: l, offset: offset, trackers: [2]tracker{
		{quoting: doubled, delimiter: l.delimiter},
		{quoting: backslashed, delimiter: l.delimiter},
	}}
}

func (c *checker) Write(p []byte) (int, error) {
	if i := bytes.IndexByte(p, 0); i >= 0 {
		return 0, fmt.Errorf("it has a NUL byte at offset %d, so it is binary or damaged", c.offset+c.size+int64(i))
	}
	if c.layout.shape == delimited {
		same := c.trackers[0].state == c.trackers[1].state && bytes.IndexByte(p, '\\') < 0
		before := c.trackers[0].oddities
		if c.trackers[0].feed(p, nil); same {
			c.trackers[1].state, c.trackers[1].last = c.trackers[0].state, c.trackers[0].last
			c.trackers[1].oddities += c.trackers[0].oddities - before
		} else {
			c.trackers[1].feed(p, nil)
		}
	}
	c.size += int64(len(p))
	return len(p), nil
}

// finish checks how the body ends, given its tail, and completes the part.
func (c *checker) finish(p *part, tail []byte, whole bool) error {
	l := c.layout
	switch l.shape {
	case jsonLines, jsonRun:
		if endsInsideJSON(tail, whole) {
			return errors.New("it ends in the middle of a JSON value, so it may be truncated")
		}
	case delimited:
		best, other := c.trackers[0], c.trackers[1]
		if best.open() || !other.open() && other.oddities < best.oddities {
			best = other
		}
		if best.open() {
			return errors.New("it ends inside a quoted field, so it may be truncated")
		}
		p.tracker = tracker{quoting: best.quoting, delimiter: best.delimiter}
	default:
	}
	eol := l.eol
	if eol == "" {
		eol = "\n"
		if bytes.Contains(tail[max(len(tail)-firstSample, 0):], []byte("\r\n")) {
			eol = "\r\n"
		}
	}
	p.eol = eol[len(eol)-1]
	switch {
	case len(tail) == 0 || tail[len(tail)-1] == p.eol || tail[len(tail)-1] == '\n':
	case tail[len(tail)-1] == '\r':
		p.ending = "\n"
	default:
		p.ending = eol
	}
	p.size = c.size + int64(len(p.ending))
	return nil
}
