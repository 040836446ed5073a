// Package page decodes and encodes the pages of a column, without assembling rows.
package page

import (
	"bytes"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/bale/bale/format/parquet/internal/meta"
)

// lengthSize is the size of the length before a byte array, and before the levels of a page.
const lengthSize = 4

// Values is a list of values in the PLAIN encoding, except that a Boolean takes a whole byte.
type Values struct {
	Data []byte
	// Width is the size of each value, or 0 for byte arrays.
	Width int
	// Offsets locates the length of each byte array in Data, and then the end of the last.
	Offsets []uint32
	// Snappy, if set, is a Snappy block that decodes to Data.
	Snappy []byte
}

// Len returns the number of values.
func (v *Values) Len() int {
	if v.Width == 0 {
		return max(len(v.Offsets)-1, 0)
	}
	return len(v.Data) / v.Width
}

// At returns value i, without a length.
func (v *Values) At(i int) []byte {
	if v.Width == 0 {
		return v.Data[v.Offsets[i]+lengthSize : v.Offsets[i+1]]
	}
	return v.Data[i*v.Width:][:v.Width]
}

// Plain returns the PLAIN form of values i to j-1.
func (v *Values) Plain(i, j int) []byte {
	switch {
	case i == j:
		return nil
	case v.Width == 0:
		return v.Data[v.Offsets[i]:v.Offsets[j]]
	}
	return v.Data[i*v.Width : j*v.Width]
}

// Append adds value i of from.
func (v *Values) Append(from *Values, i int) {
	v.Data = append(doubled(v.Data, len(from.Plain(i, i+1))), from.Plain(i, i+1)...)
	if v.Width == 0 {
		if v.Offsets == nil {
			v.Offsets = []uint32{0}
		}
		v.Offsets = append(doubled(v.Offsets, 1), uint32(len(v.Data)))
	}
}

// doubled makes room for n more elements. append's smaller steps would leave four times the garbage.
func doubled[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return slices.Grow(s, len(s)+n)
}

// Memory returns the number of bytes that the list holds.
func (v *Values) Memory() int { return len(v.Data) + 4*len(v.Offsets) + len(v.Snappy) }

// A Page is a decoded data page, or a part of one.
type Page struct {
	// Count is the number of levels: one for each value, null or empty list.
	Count int
	// Rep and Def are nil if the column has no such levels.
	Rep, Def []byte
	// N is the number of values. They are those of Values that Indices names or, if Indices is
	// nil, those from First on.
	N       int
	Values  *Values
	Indices []uint32
	First   int
}

// Index returns the position in p.Values of the page's value i.
func (p *Page) Index(i int) int {
	if p.Indices == nil {
		return p.First + i
	}
	return int(p.Indices[i])
}

// At returns the page's value i.
func (p *Page) At(i int) []byte { return p.Values.At(p.Index(i)) }

// Rows returns the number of rows that start in the page.
func (p *Page) Rows() int {
	if p.Rep == nil {
		return p.Count
	}
	return bytes.Count(p.Rep, []byte{0})
}

// StartsRow reports whether the page starts with a new row.
func (p *Page) StartsRow() bool { return len(p.Rep) == 0 || p.Rep[0] == 0 }

// PlainSize returns the size of the page's values in the PLAIN encoding.
func (p *Page) PlainSize() int {
	switch {
	case p.Values.Width > 0:
		return p.N * p.Values.Width
	case p.Indices == nil:
		return len(p.Values.Plain(p.First, p.First+p.N))
	}
	size, offsets := 0, p.Values.Offsets
	for _, i := range p.Indices {
		size += int(offsets[i+1] - offsets[i])
	}
	return size
}

// Cut divides the page after count levels.
func (p *Page) Cut(column *meta.Node, count int) (head, tail Page) {
	head, tail = *p, *p
	head.Count, head.N = count, count
	if p.Rep != nil {
		head.Rep, tail.Rep = p.Rep[:count], p.Rep[count:]
	}
	if p.Def != nil {
		head.Def, tail.Def = p.Def[:count], p.Def[count:]
		head.N = bytes.Count(head.Def, []byte{column.MaxDef})
	}
	if p.Indices != nil {
		head.Indices, tail.Indices = p.Indices[:head.N], p.Indices[head.N:]
	}
	tail.Count, tail.N, tail.First = p.Count-count, p.N-head.N, p.First+head.N
	return head, tail
}

// appendPlain appends the page's values, laid out like Values.Data.
func (p *Page) appendPlain(dst []byte) []byte {
	switch {
	case p.Indices == nil:
		return append(dst, p.Values.Plain(p.First, p.First+p.N)...)
	case p.Values.Width == 4:
		return gather[uint32](dst, p)
	case p.Values.Width == 8:
		return gather[uint64](dst, p)
	}
	for rest := p.Indices; len(rest) > 0; {
		n := consecutive(rest)
		dst = append(dst, p.Values.Plain(int(rest[0]), int(rest[0])+n)...)
		rest = rest[n:]
	}
	return dst
}

func gather[T uint32 | uint64](dst []byte, p *Page) []byte {
	size := p.N * p.Values.Width
	dst = slices.Grow(dst, size)
	out, values := unsafecast.Slice[T](dst[len(dst):][:size]), unsafecast.Slice[T](p.Values.Data)
	for i, index := range p.Indices {
		out[i] = values[index]
	}
	return dst[:len(dst)+size]
}

// consecutive returns how many of the first indices count up by one.
func consecutive(indices []uint32) int {
	for i, index := range indices {
		if index != indices[0]+uint32(i) {
			return i
		}
	}
	return len(indices)
}

// Equal reports whether two pages have the same levels and, bit for bit, the same values.
func Equal(a, b *Page) bool {
	switch {
	case a.Count != b.Count || a.N != b.N || !bytes.Equal(a.Rep, b.Rep) || !bytes.Equal(a.Def, b.Def):
		return false
	case a.Indices == nil && b.Indices == nil:
		return bytes.Equal(a.Values.Plain(a.First, a.First+a.N), b.Values.Plain(b.First, b.First+b.N))
	case a.Values.Width == 4:
		return equalWords[uint32](a, b)
	case a.Values.Width == 8:
		return equalWords[uint64](a, b)
	}
	// Pairs of entries that were found equal are remembered, as they tend to recur and may be long.
	var known [256]uint64
	for i := range a.N {
		x, y := a.Index(i), b.Index(i)
		if pair := uint64(x+1)<<32 | uint64(y); known[byte(x)] != pair {
			if !bytes.Equal(a.Values.At(x), b.Values.At(y)) {
				return false
			}
			known[byte(x)] = pair
		}
	}
	return true
}

func equalWords[T uint32 | uint64](a, b *Page) bool {
	x, y := unsafecast.Slice[T](a.Values.Data), unsafecast.Slice[T](b.Values.Data)
	for i := range a.N {
		if x[a.Index(i)] != y[b.Index(i)] {
			return false
		}
	}
	return true
}
