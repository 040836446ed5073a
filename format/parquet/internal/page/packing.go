package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/bitpack"
)

// The decoders here are told how many values to expect, and allocate nothing on the input's word.
// Like the reference readers they accept surplus values, and a last run that lacks its padding.

var (
	errShort = errors.New("fewer values than its header says")
	errRange = errors.New("a level or dictionary index is out of range")
	errDelta = errors.New("malformed delta encoding")
)

// unpack fills dst with values of the given width, of which src holds enough.
func unpack[T uint32 | uint64](dst []T, src []byte, width int) {
	if width == 0 {
		clear(dst)
		return
	}
	size := bitpack.ByteCount(uint(len(dst) * width))
	bitpack.Unpack(dst, slices.Grow(src[:size], bitpack.PaddingInt64), uint(width))
}

// decodeHybrid fills dst from the RLE and bit-packing hybrid. Every value must be below limit.
func decodeHybrid[T byte | uint32](dst []T, src []byte, width, limit int, unpack func([]T, []byte, int)) error {
	for len(dst) > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 || header >= 1<<34 {
			return errShort
		}
		src = src[n:]
		count, size, need := int(header>>1), (width+7)/8, (width+7)/8
		if header&1 == 1 {
			count, size = 8*count, width*count
			need = (min(count, len(dst))*width + 7) / 8
		}
		if len(src) < need {
			return errShort
		}
		run, highest := dst[:min(count, len(dst))], 0
		switch {
		case len(run) == 0:
		case header&1 == 0:
			var word [4]byte
			copy(word[:], src[:size])
			highest = int(binary.LittleEndian.Uint32(word[:]))
			fill(run, T(highest))
		default:
			if unpack(run, src, width); limit < 1<<width {
				highest = int(slices.Max(run))
			}
		}
		if highest >= limit {
			return errRange
		}
		dst, src = dst[len(run):], src[min(size, len(src)):]
	}
	return nil
}

// appendHybrid appends values in the RLE and bit-packing hybrid. Unlike the library it leaves short
// runs packed: switching for every eight levels makes a column with some nulls twice as slow to read.
func appendHybrid[T byte | uint32](dst []byte, values []T, width int) []byte {
	const group, worthARun = 8, 64 // values, bits
	pack := func(literals []T) {
		var words [64 * group]uint32
		for part := range slices.Chunk(literals, len(words)) {
			for i, v := range part {
				words[i] = uint32(v)
			}
			groups := (len(part) + group - 1) / group
			clear(words[len(part) : groups*group])
			dst = binary.AppendUvarint(dst, uint64(groups<<1|1))
			dst = append(dst, make([]byte, groups*width)...)
			bitpack.Pack(dst[len(dst)-groups*width:], words[:groups*group], uint(width))
		}
	}
	start := 0
	for i := 0; i < len(values); {
		run := 1
		for i+run < len(values) && values[i+run] == values[i] {
			run++
		}
		if (run < group || run*width < worthARun) && i+run < len(values) {
			i += max(group, run-run%group)
			continue
		}
		pack(values[start:i])
		dst = binary.LittleEndian.AppendUint32(binary.AppendUvarint(dst, uint64(run<<1)), uint32(values[i]))
		dst = dst[:len(dst)-4+(width+7)/8]
		i += run
		start = i
	}
	pack(values[start:])
	return dst
}

func fill[T any](dst []T, v T) {
	head := min(len(dst), 16)
	for i := range head {
		dst[i] = v
	}
	for n := head; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// unpackBytes is unpack for widths up to 8.
func unpackBytes(dst, src []byte, width int) {
	l := &layouts[width]
	for len(dst) >= 8 && len(src) >= 8 {
		binary.LittleEndian.PutUint64(dst, l.spread(binary.LittleEndian.Uint64(src)))
		dst, src = dst[8:], src[width:]
	}
	var word [8]byte
	copy(word[:], src)
	for rest := binary.LittleEndian.Uint64(word[:]); len(dst) > 0; rest >>= 8 * width {
		binary.LittleEndian.PutUint64(word[:], l.spread(rest))
		dst = dst[copy(dst, word[:]):]
	}
}

// A layout moves eight packed values to a byte each, by halves, then quarters, then one by one.
type layout struct {
	width                    uint
	halves, quarters, single uint64
}

var layouts = func() (all [9]layout) {
	for w := range uint(len(all)) {
		all[w] = layout{w, 1<<(4*w) - 1, (1<<(2*w) - 1) * (1<<32 + 1), (1<<w - 1) * 0x0001_0001_0001_0001}
	}
	return all
}()

func (l *layout) spread(v uint64) uint64 {
	v = v&l.halves | v>>(4*l.width&63)&l.halves<<32
	v = v&l.quarters | v>>(2*l.width&63)&l.quarters<<16
	return v&l.single | v>>(l.width&63)&l.single<<8
}

// decodeBitPacked fills dst from the deprecated encoding of levels, which starts at the high bit.
func decodeBitPacked(dst, src []byte, width, limit int) (rest []byte, err error) {
	size := (len(dst)*width + 7) / 8
	if len(src) < size {
		return nil, errShort
	}
	for i := range dst {
		level := 0
		for bit := i * width; bit < (i+1)*width; bit++ {
			level = level<<1 | int(src[bit/8]>>(7-bit%8)&1)
		}
		if level >= limit {
			return nil, errRange
		}
		dst[i] = byte(level)
	}
	return src[size:], nil
}

// decodeDelta fills dst from DELTA_BINARY_PACKED. Narrower integers are the low bits of the result.
func decodeDelta(dst []uint64, src []byte) (rest []byte, err error) {
	if len(dst) == 0 && len(src) == 0 {
		return nil, nil
	}
	r := bytes.NewBuffer(src)
	blockSize, err1 := binary.ReadUvarint(r)
	miniblocks, err2 := binary.ReadUvarint(r)
	count, err3 := binary.ReadUvarint(r)
	last, err4 := binary.ReadVarint(r)
	if errors.Join(err1, err2, err3, err4) != nil || count != uint64(len(dst)) {
		return nil, errDelta
	}
	if count == 0 {
		return r.Bytes(), nil
	}
	if miniblocks == 0 || miniblocks > blockSize || blockSize > 1<<30 || blockSize%(8*miniblocks) != 0 {
		return nil, errDelta
	}
	per := int(blockSize / miniblocks)
	dst[0] = uint64(last)
	for dst = dst[1:]; len(dst) > 0; {
		least, err := binary.ReadVarint(r)
		if err != nil || r.Len() < int(miniblocks) {
			return nil, errShort
		}
		for _, width := range r.Next(int(miniblocks)) {
			run := dst[:min(per, len(dst))]
			if len(run) == 0 {
				break
			}
			packed := r.Next(per / 8 * int(width))
			if width > 64 || 8*len(packed) < len(run)*int(width) {
				return nil, errDelta
			}
			unpack(run, packed, int(width))
			for i, delta := range run {
				last += least + int64(delta)
				run[i] = uint64(last)
			}
			dst = dst[len(run):]
		}
	}
	return r.Bytes(), nil
}
