package deflate

import (
	"math/bits"

	"github.com/bale/bale/codec/internal/huffman"
)

const maxCodeLength = 15

// A code is a symbol's bits, in the order of writing, and their number.
type code struct {
	bits   uint32
	length uint32
}

// buildLengths gives the symbols that occur codes of at most limit bits, but not yet their bits.
func buildLengths(codes []code, counts []uint32, limit int) {
	var lengths [huffman.MaxSymbols]uint8
	huffman.Lengths(lengths[:], counts, limit)
	for i := range codes {
		codes[i] = code{length: uint32(lengths[i])}
	}
}

// assignBits makes the canonical code that has the given lengths.
func assignBits(codes []code) {
	var perLength, next [maxCodeLength + 1]uint16
	for _, c := range codes {
		perLength[c.length]++
	}
	for length := 2; length <= maxCodeLength; length++ {
		next[length] = (next[length-1] + perLength[length-1]) << 1
	}
	for i, c := range codes {
		if c.length > 0 {
			codes[i].bits = uint32(bits.Reverse16(next[c.length]) >> (16 - c.length))
			next[c.length]++
		}
	}
}

// cost returns the bits that the counted symbols take.
func cost(codes []code, counts []uint32) (total int) {
	for symbol, count := range counts {
		total += int(count * codes[symbol].length)
	}
	return total
}
