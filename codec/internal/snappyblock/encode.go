package snappyblock

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/bale/bale/codec/internal/bytelz"
	"github.com/bale/bale/codec/internal/lz"
)

const (
	fewBytes     = 8 << 10
	longestCopy  = 64
	nearDistance = 1<<11 - 1
)

var encoder = sync.OnceValue(func() *bytelz.Encoder {
	return bytelz.New(bytelz.Syntax{
		Literals: appendLiterals, Match: appendCopies,
		LongestMatch: longestCopy, Near: nearDistance, Mid: bytelz.MaxDistance, Bias: 1, LowBits: 8,
	})
})

// Encode appends the block for src to dst. It takes at most s2.MaxEncodedLen bytes.
func Encode(dst, src []byte) []byte {
	if len(src) < fewBytes || !lz.HasVectors() { // the library is then the faster
		bound := s2.MaxEncodedLen(len(src))
		dst = slices.Grow(dst, bound)
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):][:bound], src))]
	}
	dst = binary.AppendUvarint(dst, uint64(len(src)))
	start := len(dst)
	if dst = encoder().Append(dst, src); len(dst)-start > len(src) {
		dst = appendLiterals(dst[:start], src)
	}
	return dst
}

func appendLiterals(block, literals []byte) []byte {
	const longestInTag = 60
	switch n := len(literals); {
	case n == 0:
	case n <= longestInTag:
		block = append(block, byte(n-1)<<2)
	default:
		size := (bits.Len(uint(n-1)) + 7) / 8
		block = append(block, byte(longestInTag-1+size)<<2)
		for i := range size {
			block = append(block, byte((n-1)>>(8*i)))
		}
	}
	return append(block, literals...)
}

func appendCopies(block []byte, length, distance int) []byte {
	for length > 0 {
		n := min(length, longestCopy)
		if length -= n; n >= 4 && n <= 11 && distance <= nearDistance {
			block = append(block, byte(distance>>8<<5|(n-4)<<2|1), byte(distance))
		} else {
			block = append(block, byte((n-1)<<2|2), byte(distance), byte(distance>>8))
		}
	}
	return block
}
