package zstdblock

import (
	"math/bits"
	"slices"

	"github.com/bale/bale/codec/internal/lz"
)

const minMatch = 3

// The distributions of section 3.1.1.3.2.2 of the RFC.
var (
	literalsField = newField(9, 6,
		4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1,
		-1, -1, -1, -1)
	offsetField = newField(8, 5,
		1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1)
	lengthField = newField(9, 6,
		1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
		1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1)
)

// A mark is a count as a symbol and extra bits, which are the count's low bits.
type mark struct {
	symbol, bits uint8
	extra        uint16
}

// A scale maps counts to marks.
type scale struct {
	small [512]mark
	large uint8 // plus the number of extra bits is the symbol of a larger count
}

// newScale returns the scale whose first plain symbols have no extra bits, and whose next have these.
func newScale(plain int, extraBits ...uint8) (s scale) {
	marks := s.small[:0]
	for symbol, n := range append(make([]uint8, plain), extraBits...) {
		for extra := range uint16(1) << n {
			marks = append(marks, mark{uint8(symbol), n, extra})
		}
		s.large = uint8(symbol) - n
	}
	return s
}

var (
	literalsScale = newScale(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8)
	lengthScale   = newScale(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8)
)

func (s *scale) code(count uint32) mark {
	if count < uint32(len(s.small)) {
		return s.small[count]
	}
	n := uint8(bits.Len32(count) - 1)
	return mark{s.large + n, n, uint16(count - 1<<n)}
}

// A coded sequence is three symbols and all their extra bits, in the order of writing.
type coded struct {
	extra                    uint64
	extraBits                uint8
	literals, offset, length uint8
}

// sequenceCounts has room for any byte, which saves checking the index.
type sequenceCounts struct{ literals, offset, length [256]uint32 }

// useRecentDistances turns each distance into an offset: 1 to 3 for a recent one, else 3 more than
// it. The recent ones start unknown, so that a block never depends on those before it. Each
// condition here compiles to a conditional move, which it would not in the loop of code.
func useRecentDistances(sequences []lz.Sequence) {
	var first, second, third uint32
	for i := range sequences {
		s := &sequences[i]
		// Without literals the first is out of reach, and the others move up.
		distance, reachable := s.Distance, min(s.Literals, 1)
		offset, newSecond, newThird, repeat := distance+3, first, second, first*reachable
		if distance == third {
			offset = 2 + reachable
		}
		if distance == second {
			offset, newThird = 1+reachable, third
		}
		if distance == repeat {
			offset = 1
		}
		if distance == repeat {
			newSecond, newThird = second, third
		}
		s.Distance, first, second, third = offset, distance, newSecond, newThird
	}
}

// code fills e.coded and e.counts from sequences that hold offsets.
func (e *encoder) code(sequences []lz.Sequence) {
	e.coded = slices.Grow(e.coded[:0], len(sequences))[:len(sequences)]
	e.counts = sequenceCounts{}
	all := e.coded
	for i := range sequences {
		s := &sequences[i]
		literals, length := literalsScale.code(s.Literals), lengthScale.code(s.Length-minMatch)
		offset := uint8(bits.Len32(s.Distance|1) - 1)
		extra := uint64(s.Distance^1<<(offset&31))<<(length.bits&63) | uint64(length.extra)
		c := &all[i] // a composite literal would be built on the stack, and copying it stalls
		c.extra, c.extraBits = extra<<(literals.bits&63)|uint64(literals.extra), literals.bits+length.bits+offset
		c.literals, c.offset, c.length = literals.symbol, offset, length.symbol
		e.counts.literals[literals.symbol]++
		e.counts.offset[offset]++
		e.counts.length[length.symbol]++
	}
}

func lowBits(value uint32, n uint8) uint64 { return uint64(value &^ (^uint32(0) << (n & 31))) }

// appendSequences appends a block's sequences section. It overwrites their distances.
func (e *encoder) appendSequences(dst []byte, sequences []lz.Sequence) []byte {
	n := len(sequences)
	switch {
	case n == 0:
		return append(dst, 0)
	case n < 0x80:
		dst = append(dst, byte(n))
	case n < 0x7f00:
		dst = append(dst, 0x80+byte(n>>8), byte(n))
	default:
		dst = append(dst, 0xff, byte(n-0x7f00), byte((n-0x7f00)>>8))
	}
	const tablesBound, sequenceBound = 512, 11
	out := slices.Grow(dst, tablesBound+sequenceBound*n)
	out = out[:cap(out)]

	useRecentDistances(sequences)
	e.code(sequences)
	literalsMode, w := literalsField.choose(&e.literals, e.counts.literals[:maxSymbols], n, out, lz.Bits{End: len(dst) + 1})
	offsetMode, w := offsetField.choose(&e.offset, e.counts.offset[:maxSymbols], n, out, w)
	lengthMode, w := lengthField.choose(&e.length, e.counts.length[:maxSymbols], n, out, w)
	out[len(dst)] = literalsMode<<6 | offsetMode<<4 | lengthMode<<2
	return out[:e.writeCoded(out, w).End]
}

// writeCoded writes the last sequence first, since a decoder reads the bits backwards.
func (e *encoder) writeCoded(out []byte, w lz.Bits) lz.Bits {
	all := e.coded
	s := all[len(all)-1]
	literals, offset, length := e.literals.start(s.literals), e.offset.start(s.offset), e.length.start(s.length)
	w = w.Add(s.extra, uint(s.extraBits)).Flush(out)
	for i := len(all) - 2; i >= 0; i-- {
		s := &all[i]
		var code uint64
		var n uint
		code, n, offset = e.offset.encode(offset, s.offset)
		w = w.Add(code, n)
		code, n, length = e.length.encode(length, s.length)
		w = w.Add(code, n)
		code, n, literals = e.literals.encode(literals, s.literals)
		w = w.Add(code, n)
		if s.extraBits > 56-3*maxTableLog {
			w = w.Flush(out)
		}
		w = w.Add(s.extra, uint(s.extraBits)).Flush(out)
	}
	w = w.Add(lowBits(length, uint8(e.length.log)), e.length.log)
	w = w.Add(lowBits(offset, uint8(e.offset.log)), e.offset.log)
	w = w.Add(lowBits(literals, uint8(e.literals.log)), e.literals.log)
	return w.Add(1, 1).Align(out)
}
