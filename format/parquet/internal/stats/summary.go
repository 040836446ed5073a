package stats

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/format/parquet/internal/page"
)

// Longer bounds are shortened where that is possible, and else left out.
const (
	maxChunkBound = 256
	maxIndexBound = 64
	maxFixedBound = 4096
)

// A Summary describes a page, or several in a row.
type Summary struct {
	meta.Statistics
	Levels, Rows int64
}

func (s *Summary) empty() bool { return s.Nulls == s.Levels }

// Of describes a page.
//
// Values among which there is a NaN get no bounds. The specification would have the bounds of the
// others, but engines that rank NaN above every number would then skip rows that match.
func Of(column *meta.Node, p *page.Page) Summary {
	s := Summary{Levels: int64(p.Count), Rows: int64(p.Rows())}
	s.Nulls = int64(p.Count - p.N)
	if column.MaxRep > 0 {
		s.RepCounts = histogram(p.Rep, column.MaxRep)
	}
	if column.MaxDef > 1 {
		s.DefCounts = histogram(p.Def, column.MaxDef)
	}
	if column.Type == meta.ByteArray {
		s.ByteArrayBytes = int64(p.PlainSize() - 4*p.N)
	}
	o := orderOf(column)
	if p.N == 0 || o == undefined && !column.IsFloat() {
		return s
	}
	var least, greatest []byte
	switch {
	case column.IsFloat():
		if least, greatest = numericRange(p, floating); isNaN(least) || isNaN(greatest) {
			s.NaNs = countNaNs(p)
		}
	case column.Type == meta.Boolean && p.Indices == nil:
		least, greatest = booleanRange(p.Values.Plain(p.First, p.First+p.N))
	case o == signed || o == unsigned:
		least, greatest = numericRange(p, o)
	default:
		least, greatest = arrayRange(p, o)
	}
	if s.NaNs > 0 || o == undefined {
		return s
	}
	s.Min, s.Max, s.Bounded, s.MinExact, s.MaxExact = least, greatest, true, true, true
	s.Legacy = o == signed || column.Type == meta.Float || column.Type == meta.Double || column.Type == meta.Boolean
	s.Statistics = shorten(column, s.Statistics, maxChunkBound)
	s.Min, s.Max = bytes.Clone(s.Min), bytes.Clone(s.Max)
	if o == floating && column.Order == meta.TypeOrder {
		// The two zeros are equal in this order, so a bound of zero must cover both.
		if word(s.Min) == 0 {
			s.Min[len(s.Min)-1] = 0x80
		}
		if word(s.Max) == signBit {
			clear(s.Max)
		}
	}
	return s
}

func histogram(levels []byte, highest uint8) []int64 {
	counts := make([]int64, int(highest)+1)
	for level := range counts {
		counts[level] = int64(bytes.Count(levels, []byte{byte(level)}))
	}
	return counts
}

func isNaN(v []byte) bool {
	infinity := [...]uint64{2: 0x7c00 << 48, 4: 0x7f80 << 48, 8: 0x7ff0 << 48}[len(v)]
	return word(v)&^signBit > infinity
}

func countNaNs(p *page.Page) (count int64) {
	for i := range p.N {
		if isNaN(p.At(i)) {
			count++
		}
	}
	return count
}

func booleanRange(values []byte) (least, greatest []byte) {
	find := func(v byte) []byte { return values[max(bytes.IndexByte(values, v), 0):][:1] }
	return find(0), find(1)
}

func numericRange(p *page.Page, o order) (least, greatest []byte) {
	switch p.Values.Width {
	case 2:
		return wordRange[int16](p, o)
	case 4:
		return wordRange[int32](p, o)
	}
	return wordRange[int64](p, o)
}

// wordRange finds the extremes by mapping each value to a signed integer that sorts like it. The
// mapping is its own inverse.
func wordRange[T int16 | int32 | int64](p *page.Page, o order) (least, greatest []byte) {
	top := T(int64(math.MaxInt64) >> (64 - 8*p.Values.Width))
	var always, ifNegative T
	switch o {
	case unsigned:
		always = ^top
	case floating:
		ifNegative = top
	}
	key := func(v T) T { return v ^ always ^ T(int64(v)>>63)&ifNegative }
	values, low, high := unsafecast.Slice[T](p.Values.Data), top, ^top
	if p.Indices == nil {
		for _, v := range values[p.First:][:p.N] {
			low, high = min(low, key(v)), max(high, key(v))
		}
	}
	for _, i := range p.Indices {
		low, high = min(low, key(values[i])), max(high, key(values[i]))
	}
	return unsafecast.Slice[byte]([]T{key(low)}), unsafecast.Slice[byte]([]T{key(high)})
}

func arrayRange(p *page.Page, o order) (least, greatest []byte) {
	least, greatest = p.At(0), p.At(0)
	// A value whose first eight bytes lie strictly between those of the extremes needs no closer look.
	low, high := uint64(math.MaxUint64), uint64(0)
	consider := func(v []byte) {
		if o.compare(v, least) < 0 {
			least = v
		} else if o.compare(v, greatest) > 0 {
			greatest = v
		}
		if o == bytewise {
			low, high = lead(least), lead(greatest)
		}
	}
	values := p.Values
	if p.Indices == nil {
		for i := p.First; i < p.First+p.N; i++ {
			if v := values.At(i); lead(v) <= low || lead(v) >= high {
				consider(v)
			}
		}
		return least, greatest
	}
	used := make([]uint64, values.Len()/64+1)
	for _, i := range p.Indices {
		used[i/64] |= 1 << (i % 64)
	}
	for i, set := range used {
		for ; set != 0; set &= set - 1 {
			if v := values.At(64*i + bits.TrailingZeros64(set)); lead(v) <= low || lead(v) >= high {
				consider(v)
			}
		}
	}
	return least, greatest
}

// lead returns the first eight bytes of v, padded with zeros, as a number that sorts like them.
func lead(v []byte) uint64 {
	if len(v) >= 8 {
		return binary.BigEndian.Uint64(v)
	}
	var padded [8]byte
	copy(padded[:], v)
	return binary.BigEndian.Uint64(padded[:])
}

// shorten replaces bounds longer than limit by looser ones. It does not change their bytes.
func shorten(column *meta.Node, s meta.Statistics, limit int) meta.Statistics {
	if column.Type != meta.ByteArray || orderOf(column) != bytewise {
		s.Bounded = s.Bounded && max(len(s.Min), len(s.Max)) <= maxFixedBound
	} else {
		if len(s.Min) > limit {
			s.Min, s.MinExact = prefix(s.Min, limit), false
		}
		if len(s.Max) > limit {
			s.Max, s.MaxExact = above(prefix(s.Max, limit)), false
			s.Bounded = s.Max != nil
		}
	}
	if !s.Bounded {
		s.Min, s.Max = nil, nil
	}
	return s
}

// prefix returns at most limit bytes of the longer v, without cutting a character in two.
func prefix(v []byte, limit int) []byte {
	for n := limit; n > limit-utf8.UTFMax; n-- {
		if utf8.RuneStart(v[n]) {
			return v[:n]
		}
	}
	return v[:limit]
}

// above returns a value greater than all that start with prefix, which is text if prefix is; or nil.
func above(prefix []byte) []byte {
	text := utf8.Valid(prefix)
	for len(prefix) > 0 {
		r, n := utf8.DecodeLastRune(prefix)
		if !text {
			r, n = rune(prefix[len(prefix)-1]), 1
		}
		prefix = slices.Clip(prefix[:len(prefix)-n])
		switch {
		case text && utf8.ValidRune(r+1):
			return utf8.AppendRune(prefix, r+1)
		case !text && r < math.MaxUint8:
			return append(prefix, byte(r+1))
		}
	}
	return nil
}

// Total describes a run of pages.
func Total(column *meta.Node, pages []Summary) (total Summary) {
	o := orderOf(column)
	for i := range pages {
		s := &pages[i]
		switch {
		case s.empty():
		case total.empty():
			total.Min, total.Max, total.MinExact, total.MaxExact = s.Min, s.Max, s.MinExact, s.MaxExact
			total.Bounded, total.Legacy = s.Bounded, s.Legacy
		case total.Bounded && s.Bounded:
			if o.compare(s.Min, total.Min) < 0 {
				total.Min, total.MinExact = s.Min, s.MinExact
			}
			if o.compare(s.Max, total.Max) > 0 {
				total.Max, total.MaxExact = s.Max, s.MaxExact
			}
		default:
			total.Bounded = false
		}
		total.Levels += s.Levels
		total.Rows += s.Rows
		total.Nulls += s.Nulls
		total.NaNs += s.NaNs
		total.ByteArrayBytes += s.ByteArrayBytes
		total.RepCounts = addCounts(total.RepCounts, s.RepCounts)
		total.DefCounts = addCounts(total.DefCounts, s.DefCounts)
	}
	return total
}

func addCounts(sum, counts []int64) []int64 {
	if sum == nil {
		return slices.Clone(counts)
	}
	for i, n := range counts {
		sum[i] += n
	}
	return sum
}

// ColumnIndex returns the encoded column index of a chunk, or nil if a page has values but no bounds.
func ColumnIndex(column *meta.Node, pages []Summary) []byte {
	o := orderOf(column)
	if o == undefined {
		return nil
	}
	entries := make([]meta.Statistics, len(pages))
	ascending, descending := true, true
	var last *meta.Statistics
	for i := range pages {
		entry := &entries[i]
		if *entry = shorten(column, pages[i].Statistics, maxIndexBound); pages[i].empty() {
			continue
		}
		if !entry.Bounded {
			return nil
		}
		if last != nil {
			low, high := o.compare(last.Min, entry.Min), o.compare(last.Max, entry.Max)
			ascending = ascending && low <= 0 && high <= 0
			descending = descending && low >= 0 && high >= 0
		}
		last = entry
	}
	boundary := meta.Unordered
	if ascending {
		boundary = meta.Ascending
	} else if descending {
		boundary = meta.Descending
	}
	return meta.ColumnIndex(column, entries, boundary)
}
