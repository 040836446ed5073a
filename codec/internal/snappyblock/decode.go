// Package snappyblock encodes and decodes Snappy blocks.
//
// On text, a usual decoder spends half of its time on mispredicted branches, because whether a
// literal or a copy comes next is a toss-up. The assembly here moves both the same way and picks the
// source with a conditional move. Where there is no assembly, the library does the work.
package snappyblock

import (
	"encoding/binary"

	"github.com/klauspost/compress/snappy"
)

// Decode fills dst, whose length is the one that the block starts with, and reports whether the
// block is sound.
func Decode(dst, block []byte) bool {
	size, s := binary.Uvarint(block)
	if s <= 0 || size != uint64(len(dst)) {
		return false
	}
	if !assembly {
		_, err := snappy.Decode(dst, block)
		return err == nil
	}
	d := 0
	for s < len(block) {
		if d >= literalDistance && d <= len(dst)-margin && s <= len(block)-margin {
			d, s = decodeElements(dst, block, d, s)
		}
		// The margin has left at least one element.
		e := &elements[block[s]]
		if s += 1 + int(e.operandSize); s > len(block) {
			return false
		}
		operand := 0
		for i := range int(e.operandSize) {
			operand = operand<<8 | int(block[s-1-i])
		}
		length := int(e.length)
		if e.literal {
			if length += operand; length > min(len(dst)-d, len(block)-s) {
				return false
			}
			s += copy(dst[d:], block[s:s+length])
			d += length
			continue
		}
		from, end := d-operand-int(e.distance), d+length
		if from < 0 || from == d || end > len(dst) {
			return false
		}
		for d < end {
			d += copy(dst[d:end], dst[from:d])
		}
	}
	return d == len(dst)
}

const (
	// margin is more than the assembly reads or writes for one element.
	margin = 80
	// literalDistance lets a literal pass the checks that the assembly makes of a copy.
	literalDistance = 64
)

// An element says what a tag byte means. An operand follows the tag: it adds to the length of a
// literal, or to the distance of a copy.
type element struct {
	distance    uint16
	mask        uint16 // of the operand, if it has at most two bytes
	length      uint8
	operandSize uint8
	literal     bool
	rare        bool // a long literal or a far copy
}

var elements = func() (table [256]element) {
	for tag := range table {
		high := uint8(tag >> 2)
		switch kind := tag & 3; {
		case kind == 0 && high < 60:
			table[tag] = element{literal: true, length: high + 1, distance: literalDistance}
		case kind == 0:
			table[tag] = element{literal: true, length: 1, operandSize: high - 59, rare: true}
		case kind == 1:
			table[tag] = element{length: high&7 + 4, distance: uint16(high>>3) << 8, operandSize: 1, mask: 0xff}
		case kind == 2:
			table[tag] = element{length: high + 1, operandSize: 2, mask: 0xffff}
		default:
			table[tag] = element{length: high + 1, operandSize: 4, rare: true}
		}
	}
	return table
}()
