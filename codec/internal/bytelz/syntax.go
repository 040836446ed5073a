package bytelz

import "encoding/binary"

const (
	// LongestMatch is the most that Syntax.LongestMatch can be.
	LongestMatch    = 264
	longestLiterals = 256
)

// A Syntax is how a format writes literals and matches.
type Syntax struct {
	// Literals appends a run, which may be empty, to a block that is empty or ends with a match. For
	// up to 256 literals it adds at most two bytes before them, and may set bits in the last byte but one.
	Literals func(block, literals []byte) []byte
	// Match appends a match, in fewer bytes than it stands for.
	Match func(block []byte, length, distance int) []byte

	// Matches of up to LongestMatch bytes take at most four. Their form changes only with their
	// length, and after the distances Near and Mid.
	LongestMatch, Near, Mid int
	// The distance, less one and plus Bias, is written whole or is cut after its LowBits.
	Bias, LowBits int
}

// An Encoder writes one syntax. It may be used concurrently.
type Encoder struct {
	syntax   Syntax
	literals [longestLiterals + 1]literalCode
	matches  [LongestMatch + 1][4]matchCode // by length, then near, mid or far
}

// A literalCode announces a run of literals.
type literalCode struct {
	header [2]byte
	size   uint8 // of the header
	patch  uint8 // bits to set in the match before
}

// A matchCode gives the bytes of a match as base + back*step + (back+Bias)>>LowBits*highStep, where
// back is the distance less one.
type matchCode struct{ base, step, highStep, size uint32 }

// New reads the assembly's tables off the syntax, so that the two cannot disagree.
func New(s Syntax) *Encoder {
	e := &Encoder{syntax: s}
	var zeros, scratch [longestLiterals + 4]byte
	for n := range e.literals {
		block := s.Literals(append(scratch[:0], 0, 0), zeros[:n])
		e.literals[n] = literalCode{[2]byte(scratch[2:]), uint8(len(block) - 2 - n), block[0]}
	}
	unit := 1 << s.LowBits
	for length := minMatch; length <= s.LongestMatch; length++ {
		for kind, first := range [...]int{0, s.Near, s.Mid} {
			code := &e.matches[length][kind]
			word := func(back int) uint32 {
				clear(scratch[:4])
				code.size = uint32(len(s.Match(scratch[:0], length, back+1)))
				return binary.LittleEndian.Uint32(scratch[:])
			}
			high := (first+s.Bias)/unit + 1
			back := high*unit - s.Bias
			code.step = word(back+1) - word(back)
			code.highStep = word(back+unit) - word(back) - uint32(unit)*code.step
			code.base = word(back) - uint32(back)*code.step - uint32(high)*code.highStep
		}
	}
	return e
}
