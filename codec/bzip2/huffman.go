package bzip2

import (
	"slices"

	"github.com/bale/bale/codec/internal/huffman"
)

// codeLengths gives each symbol's length in bits. Codes are assigned by length, then by symbol.
type codeLengths [maxSymbols]uint8

// fit sets the lengths of a Huffman code for symbols with these counts. Every symbol gets a code.
func (l *codeLengths) fit(counts []uint32) {
	var raised [maxSymbols]uint32
	for s, count := range counts {
		raised[s] = max(count, 1)
	}
	huffman.Lengths(l[:], raised[:len(counts)], maxCodeLength)
}

// assign calls each with the code of each of the first n symbols, which it aligns to
// maxCodeLength bits. It reports false, having called nothing, if there are too many short codes.
func (l *codeLengths) assign(n int, each func(symbol, length int, code uint32)) bool {
	var next [maxCodeLength + 2]uint32
	for _, length := range l[:n] {
		next[length+1] += 1 << (maxCodeLength - length)
	}
	for length := 1; length < len(next); length++ {
		next[length] += next[length-1]
	}
	if next[maxCodeLength+1] > 1<<maxCodeLength {
		return false
	}
	for symbol, length := range l[:n] {
		each(symbol, int(length), next[length])
		next[length] += 1 << (maxCodeLength - length)
	}
	return true
}

const (
	quickBits  = 10
	lengthBits = 5
)

// A codeTable decodes one Huffman code. An entry is a symbol above its length, or zero.
type codeTable struct {
	quick [1 << quickBits]uint16
	long  []uint64 // for each longer code, in order: the code above its entry
}

// load fills the table. An impossible code leaves it empty, which matters only if it is selected.
func (t *codeTable) load(lengths *codeLengths, n int) {
	clear(t.quick[:])
	t.long = t.long[:0]
	lengths.assign(n, func(symbol, length int, code uint32) {
		entry := uint16(symbol<<lengthBits | length)
		if length > quickBits {
			t.long = append(t.long, uint64(code)<<16|uint64(entry))
			return
		}
		span := t.quick[code>>(maxCodeLength-quickBits):][:1<<(quickBits-length)]
		for i := range span {
			span[i] = entry
		}
	})
	slices.Sort(t.long)
}

// lookUpLong returns the entry for the code at the top of word, which is not in quick.
func (t *codeTable) lookUpLong(word uint64) uint16 {
	code := word >> (64 - maxCodeLength)
	after, _ := slices.BinarySearch(t.long, (code+1)<<16)
	if after == 0 {
		return 0
	}
	found := t.long[after-1]
	if (found>>16^code)>>(maxCodeLength-found%(1<<lengthBits)) != 0 {
		return 0
	}
	return uint16(found)
}
