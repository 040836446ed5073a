// Package lz finds repeats, for the deflate and zstd encoders.
//
// A usual match finder stalls on a mispredicted branch for nearly every match. This one works on a
// span of positions in two steps that have almost none. First it looks up and inserts every
// position in two hash tables, one keyed by a few bytes and one by many. That leaves a distance for
// each position and a bit mask of those worth starting at. Then it hops from bit to bit, measuring
// one candidate a hop.
//
// Both steps have an AVX2 version, which gives the same result as the portable one.
package lz

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// MinLength is the length of the shortest match.
	MinLength = 4
	// MaxInput is the most data that a Finder can be reset to.
	MaxInput = 1 << 30

	span     = 1024
	hashed   = 12 // bytes that are read to hash a position
	vector   = 32 // bytes that are compared or copied at once
	noLength = 1 << 30

	// A match is extended backwards by up to maxBack bytes, and replaces the earlier matches that it
	// then covers but for slack bytes. That wins back most of what a deeper search would find.
	maxBack = 256
	slack   = 2

	prime1, prime2, prime3 = 0x9e3779b1, 0x85ebca77, 0xc2b2ae3d
)

// HasVectors reports whether this processor can run the vector code, which is over twice as fast.
func HasVectors() bool { return hasVectors }

// A Sequence is a run of literals and the match that follows it.
type Sequence struct{ Literals, Length, Distance uint32 }

// Params tunes a Finder.
type Params struct {
	Window    int // the longest distance
	TableBits int
	Short     int // bytes that key the first table: 4 to 8
	Long      int // bytes that key the second: 8 to 12, or 0 to go faster without it
}

// A Finder parses data into sequences. The zero value is ready for Reset.
type Finder struct {
	// What has been parsed since Clear. Literals beyond those of the sequences come after them.
	Sequences []Sequence
	Literals  []byte

	data       []byte
	pos        int // the first position that has not been looked up
	anchor     int // the first position that has not been parsed
	lastLength int // of the last sequence, or noLength

	// A slot holds a position plus the rest of its hash, shifted up. The difference of two such
	// values is their distance if the hashes are equal, and almost surely beyond the window if not.
	short, long         []uint32
	shortMask, longMask uint32 // the bytes that count, of a key's last word
	tableBits, window   uint32

	// For each position of the span. The vector code merges the distances from both tables. The
	// portable code leaves those from the long one in scratch[0].
	distances                 [span]uint32
	shortHit, longHit, starts mask
	scratch                   [4][span]uint32

	portableOnly bool
}

// A mask has a bit for each position of a span, and a word of zeros.
type mask [span/64 + 1]uint64

// Reset prepares to parse data[start:], with data[:start] as history.
func (f *Finder) Reset(data []byte, start int, p Params) {
	size := min(p.TableBits, max(bits.Len(uint(len(data)))+1, 8))
	f.short, f.long = emptyTable(f.short, 1<<size), f.long[:0]
	f.shortMask = 1<<(8*(p.Short-4)) - 1
	if p.Long > 0 {
		f.long = emptyTable(f.long, 1<<size)
		f.longMask = 1<<(8*(p.Long-8)) - 1
	}
	f.tableBits, f.window = uint32(size), uint32(p.Window)
	f.data, f.pos, f.anchor = data, 0, start
	for n := f.nextSpan(start); n > 0; n = f.nextSpan(start) {
		f.lookUp(n)
		f.pos += n
	}
	f.Clear()
}

func emptyTable(table []uint32, n int) []uint32 {
	table = slices.Grow(table[:0], n)[:n]
	clear(table)
	return table
}

// Release drops the reference to the data.
func (f *Finder) Release() { f.data = nil }

// Clear empties Sequences and Literals.
func (f *Finder) Clear() {
	f.Sequences, f.Literals, f.lastLength = f.Sequences[:0], f.Literals[:0], noLength
}

// Parse adds the sequences that start and end before end. Bytes after the last are left pending.
func (f *Finder) Parse(end int) {
	f.Sequences = slices.Grow(f.Sequences, (end-f.anchor)/MinLength+1)
	f.Literals = slices.Grow(f.Literals, end-f.anchor+2*vector)
	for {
		f.pos = max(f.pos, f.anchor)
		n := f.nextSpan(end)
		if n <= 0 {
			return
		}
		f.lookUp(n)
		f.chooseStarts()
		if f.vectorised(n) {
			hopVector(f, n, end)
		} else {
			f.hop(n, end)
		}
		f.pos += n
	}
}

// Pending returns the number of bytes before end that are in neither Sequences nor Literals.
func (f *Finder) Pending(end int) int { return end - f.anchor }

// Finish adds the pending bytes before end to Literals. Clear must come before the next Parse.
func (f *Finder) Finish(end int) {
	f.Literals = append(f.Literals, f.data[f.anchor:end]...)
	f.anchor = end
}

// nextSpan returns how many positions to take next: if possible, a number that suits the vector code.
func (f *Finder) nextSpan(end int) int {
	if n := min(span, end-f.pos, len(f.data)-vector-f.pos); n >= 8 {
		return n &^ 7
	}
	return min(end, len(f.data)-hashed) - f.pos
}

func (f *Finder) vectorised(n int) bool {
	return hasVectors && !f.portableOnly && n%8 == 0 && f.pos+n+vector <= len(f.data)
}

// lookUp enters n positions in the tables, and sets their distances and hit bits.
func (f *Finder) lookUp(n int) {
	clear(f.shortHit[:])
	clear(f.longHit[:])
	if f.vectorised(n) {
		lookUpVector(f, n)
		return
	}
	f.lookUpIn(f.short, n, f.shortMask, 0, &f.distances, &f.shortHit)
	if len(f.long) > 0 {
		f.lookUpIn(f.long, n, ^uint32(0), f.longMask, &f.scratch[0], &f.longHit)
	}
}

// lookUpIn does the work of lookUp for one table, whose key is three words with these masks on the
// last two.
func (f *Finder) lookUpIn(table []uint32, n int, second, third uint32, distances *[span]uint32, hit *mask) {
	keys, hashes := f.data[f.pos:], distances[:n]
	for i := range hashes {
		key := keys[i : i+hashed : i+hashed]
		words := binary.LittleEndian.Uint64(key)
		hashes[i] = uint32(words)*prime1 + uint32(words>>32)&second*prime2 + binary.LittleEndian.Uint32(key[8:])&third*prime3
	}
	exchange(table, hashes, uint32(f.pos), f.tableBits)
	for word := 0; 64*word < n; word++ {
		first := 64 * word
		hit[word] = within(distances[first:min(first+64, n)], uint32(f.pos+first), f.window)
	}
}

// exchange enters the positions from pos on in table. It replaces the hash of each by the distance
// to the entry that it displaced.
func exchange(table, hashes []uint32, pos, tableBits uint32) {
	for i, hash := range hashes {
		// One shift leaves the slot in the upper half and the rest of the hash in the lower.
		wide := uint64(hash) << (tableBits & 63)
		slot, value := &table[wide>>32], uint32(wide)+pos+uint32(i)
		hashes[i], *slot = value-*slot, value
	}
}

// within returns a bit for each of up to 64 distances, from pos on, that is in reach.
func within(distances []uint32, pos, window uint32) (hits uint64) {
	for i := len(distances) - 1; i >= 0; i-- {
		hits = 2*hits + (uint64(distances[i]-1)-uint64(min(pos+uint32(i), window)))>>63
	}
	return hits
}

// chooseStarts passes over a short match if a long one starts within two bytes.
func (f *Finder) chooseStarts() {
	for i := range span / 64 {
		long, next := f.longHit[i], f.longHit[i+1]
		f.starts[i] = long | f.shortHit[i]&^(long>>1|next<<63|long>>2|next<<62)
	}
}

// hop makes sequences of the starts among n positions.
func (f *Finder) hop(n, end int) {
	for i := 0; i < n; {
		ahead := f.starts[i/64] >> (i % 64)
		if ahead == 0 {
			i += 64 - i%64
			continue
		}
		i += bits.TrailingZeros64(ahead)
		candidates := [2]uint32{f.distances[i], f.scratch[0][i]}
		at, distance := f.pos+i, int(candidates[f.longHit[i/64]>>(i%64)&1])
		length := CommonPrefix(f.data[at:end], f.data[at-distance:])
		if length < MinLength {
			i++
			continue
		}
		i += length

		back := 0
		for same := vector; same == vector && back < maxBack && at-distance-back >= vector; back += same {
			same = commonSuffix(f.data[at-back-vector:], f.data[at-distance-back-vector:])
		}
		for back+slack >= at-f.anchor+f.lastLength {
			f.dropLast()
		}
		back = min(back, at-f.anchor)
		f.Literals = append(f.Literals, f.data[f.anchor:at-back]...)
		f.Sequences = append(f.Sequences, Sequence{uint32(at - back - f.anchor), uint32(length + back), uint32(distance)})
		f.anchor, f.lastLength = at+length, length+back
	}
}

// dropLast makes the bytes of the last sequence pending again.
func (f *Finder) dropLast() {
	n := len(f.Sequences) - 1
	last := f.Sequences[n]
	f.Sequences, f.Literals = f.Sequences[:n], f.Literals[:len(f.Literals)-int(last.Literals)]
	f.anchor -= int(last.Literals + last.Length)
	f.lastLength = noLength
	if n > 0 {
		f.lastLength = int(f.Sequences[n-1].Length)
	}
}

// CommonPrefix returns how many bytes a and b, which is no shorter, share at their start.
func CommonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

// commonSuffix returns how many bytes the first vectors of a and b share at their end.
func commonSuffix(a, b []byte) int {
	for i := vector - 8; i >= 0; i -= 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return vector - 8 - i + bits.LeadingZeros64(diff)/8
		}
	}
	return vector
}
