// Package bytelz is a fast encoder for the formats that write literals and matches as whole bytes,
// LZO1X and Snappy.
//
// It makes two passes over each window of its input. The first looks up every position, and the
// second picks matches from what it found. Unlike a loop that does both, neither has a branch that
// depends on the data, and on text those branches cost most of the time. Both have an AVX2 version,
// which gives the same result as the portable one.
package bytelz

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/bale/bale/codec/internal/lz"
)

// MaxDistance is the reach of a match. The formats go further, but a table that fits the processor's
// cache seldom remembers that far.
const MaxDistance = 32<<10 - 1

const (
	minMatch     = 4
	maxTableBits = 14
	hashPrime    = 0x9e3779b1
	hashPrime2   = 0x85ebca77
	window       = 1024 // positions looked up at a time
	wideStep     = 8    // positions that the assembly takes at a time
	wideMargin   = 320  // bytes that the assembly may read or write past a position
)

// A finder is the state of one call of Append.
type finder struct {
	// table holds, for each hash, the last position that had it plus the hash's lower bits
	// shifted up. Two entries are therefore close only if their hashes are equal.
	table [1 << maxTableBits]uint32
	back  [window]uint32      // distance to the position's candidate, less one
	found [window/8 + 16]byte // bit i is set if back[i] is within reach

	wideState //nolint:unused // The assembly uses it.
}

var finders = sync.Pool{New: func() any { return new(finder) }}

// Append appends to dst the literals and matches that make up src.
func (e *Encoder) Append(dst, src []byte) []byte { return e.append(dst, src, lz.HasVectors()) }

// AppendPortably is Append without the assembly, for tests to compare with.
func (e *Encoder) AppendPortably(dst, src []byte) []byte { return e.append(dst, src, false) }

// A span is a window of n positions. The assembly may be used on one that is wide.
type span struct {
	base, n int
	wide    bool
}

// next returns the following window of an input of the given size. It is empty at the end. It passes
// over what a long match has covered, and where nothing has matched for long it only takes samples.
func (s span) next(size, anchor int, assembly bool) span {
	const longestGap = 16 << 10
	base := max(s.base+s.n, anchor)
	if unmatched := s.base - anchor; unmatched > 2*window {
		base += unmatched / 4 % longestGap // uneven, so that samples of a repeat soon meet
	}
	if room := (size - wideMargin - base) &^ (wideStep - 1); room > 0 {
		return span{base, min(window, room), assembly}
	}
	return span{base, max(size-8-base, 0), false}
}

func (e *Encoder) append(dst, src []byte, assembly bool) []byte {
	f := finders.Get().(*finder)
	defer finders.Put(f)
	tableBits := min(bits.Len(uint(len(src)))+1, maxTableBits)
	clear(f.table[:1<<tableBits])

	dst = slices.Grow(dst, len(src)+len(src)/16+64+wideMargin)
	out := dst[len(dst):]
	anchor := 0 // the first byte that is not yet encoded
	for this := (span{}); ; {
		next := this.next(len(src), anchor, assembly)
		if next.wide {
			startLookUp(f, src, next.base, next.n, 32-tableBits)
		}
		out, anchor = e.pickMatches(f, out, src, this, anchor)
		clear(f.found[:])
		switch this = next; {
		case this.n == 0:
			out = e.syntax.Literals(out, src[anchor:])
			return dst[:len(dst)+len(out)]
		case this.wide:
			finishLookUp(f)
		default:
			f.lookUp(src, this.base, this.n, 32-tableBits)
		}
	}
}

// pickMatches appends the matches that start in s, each with the literals before it.
func (e *Encoder) pickMatches(f *finder, out, src []byte, s span, anchor int) ([]byte, int) {
	for i := max(anchor-s.base, 0); i < s.n; {
		if s.wide && anchor > 0 {
			var written int
			written, anchor, i = encodeTokens(f, out[len(out):cap(out)], src, s.base, s.n, anchor, i, e)
			out = out[:len(out)+written]
		}
		if i = f.nextFound(i, s.n); i >= s.n {
			break
		}
		at, distance := s.base+i, int(f.back[i])+1
		length := 0
		if distance <= at {
			length = lz.CommonPrefix(src[at:], src[at-distance:])
		}
		if length < minMatch {
			i++
			continue
		}
		start := at
		if at-anchor > longestLiterals { // the match may have begun between two samples
			for start > max(anchor, distance) && src[start-1] == src[start-1-distance] {
				start--
			}
		}
		out = e.syntax.Match(e.syntax.Literals(out, src[anchor:start]), at+length-start, distance)
		anchor, i = at+length, i+length
	}
	return out, anchor
}

// lookUp finds a candidate for each of the n positions from base, and enters them in the table.
// Hashing five bytes passes over the shortest matches, which save little and cost as much time as any.
func (f *finder) lookUp(src []byte, base, n, shift int) {
	src = src[base:]
	for i := range f.back[:n] {
		word := binary.LittleEndian.Uint64(src[i:])
		hash := uint32(word)*hashPrime + uint32(word>>8)*hashPrime2
		slot := &f.table[hash>>(shift&31)%uint32(len(f.table))]
		entry := hash<<maxTableBits + uint32(base+i)
		back := entry - *slot - 1
		*slot, f.back[i] = entry, back
		f.found[i>>3] |= byte((uint64(back)-MaxDistance)>>63) << (i & 7)
	}
}

// nextFound returns the first position from i that has a candidate, or at least n.
func (f *finder) nextFound(i, n int) int {
	for ; i < n; i += 56 {
		if found := binary.LittleEndian.Uint64(f.found[i>>3:]) >> (i & 7); found != 0 {
			return i + bits.TrailingZeros64(found)
		}
	}
	return i
}
