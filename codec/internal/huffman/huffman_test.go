package huffman

import (
	"math/rand/v2"
	"testing"
)

func TestCodesAreCompleteAndWithinTheirLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		counts, limit := make([]uint32, 2+r.IntN(MaxSymbols-1)), 9+r.IntN(maxLength-8)
		for i := range counts {
			counts[i] = r.Uint32N(1 << r.IntN(23))
		}
		lengths, room := make([]uint8, len(counts)), 1<<limit
		Lengths(lengths, counts, limit)
		for i, length := range lengths {
			if int(length) > limit || length == 0 && counts[i] > 0 {
				t.Fatalf("a count of %d got %d bits, with a limit of %d", counts[i], length, limit)
			} else if length > 0 {
				room -= 1 << (limit - int(length))
			}
		}
		if room != 0 {
			t.Fatalf("%d places are left over by %v", room, lengths)
		}
	}
}
