package lzo

import (
	"encoding/binary"
	"sync"

	"github.com/bale/bale/codec/internal/bytelz"
)

// The reach of the two nearer kinds of match.
const (
	nearDistance = 2 << 10
	midDistance  = 16 << 10
)

// EndMarker is the last instruction of every block.
const EndMarker = "\x11\x00\x00"

// MaxEncodedLen returns the most bytes that n bytes can encode to.
func MaxEncodedLen(n int) int { return n + n/16 + 64 + len(EndMarker) }

var encoder = sync.OnceValue(func() *bytelz.Encoder {
	return bytelz.New(bytelz.Syntax{
		Literals: appendLiterals, Match: appendMatch,
		Near: nearDistance, Mid: midDistance, LongestMatch: bytelz.LongestMatch, LowBits: 3,
	})
})

// Encode appends the LZO1X block for src to dst. The result is the same on every platform.
func Encode(dst, src []byte) []byte { return append(encoder().Append(dst, src), EndMarker...) }

// appendLiterals appends a run of literals to a block that is empty or ends with a match.
func appendLiterals(block, literals []byte) []byte {
	switch n := len(literals); {
	case n == 0:
	case len(block) == 0 && n <= 238:
		block = append(block, byte(17+n))
	case n <= 3:
		block[len(block)-2] |= byte(n)
	default:
		block = appendLength(block, 0, 15, n-3)
	}
	return append(block, literals...)
}

func appendMatch(block []byte, length, distance int) []byte {
	back := distance - 1
	switch {
	case distance <= nearDistance && length <= 8:
		return append(block, byte((length-1)<<5|back&7<<2), byte(back>>3))
	case distance <= midDistance:
		block = appendLength(block, 32, 31, length-2)
	default:
		block, back = appendLength(block, 16, 7, length-2), distance-midDistance
	}
	return binary.LittleEndian.AppendUint16(block, uint16(back<<2))
}

// appendLength appends an opcode whose low bits hold a length of up to limit.
func appendLength(block []byte, op byte, limit, length int) []byte {
	if length <= limit {
		return append(block, op|byte(length))
	}
	block = append(block, op)
	for length -= limit; length > 255; length -= 255 {
		block = append(block, 0)
	}
	return append(block, byte(length))
}
