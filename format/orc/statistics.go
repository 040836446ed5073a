package orc

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields that most kinds of statistics share.
const (
	rangeMin = 1
	rangeMax = 2
	rangeSum = 3
)

// sectionMergers merge the part of a column's statistics that depends on its type. They return nil
// if either side lacks a bound: given a section without one, Java's reader would skip every row.
var sectionMergers = map[number]func(a, b message) message{
	statsInteger:    mergeIntegers,
	statsDate:       mergeIntegers,
	statsDouble:     mergeDoubles,
	statsString:     mergeStrings,
	statsBoolean:    mergeBooleans,
	statsDecimal:    mergeDecimals,
	statsBinary:     func(a, b message) message { return withSignedSum(nil, a, b, 1) },
	statsTimestamp:  mergeTimestamps,
	statsCollection: mergeCollections,
}

// mergeStatistics returns the statistics of a column over two files. What is not known of both is
// left out.
func mergeStatistics(a, b message) message {
	merged := withSum(make(message, 0, len(a)+8), a, b, statsValues)
	switch {
	case hasNoValues(a):
		merged = append(merged, b.without(statsValues, statsHasNull, statsBytesOnDisk)...)
	case hasNoValues(b):
		merged = append(merged, a.without(statsValues, statsHasNull, statsBytesOnDisk)...)
	default:
		for ours := range a.fields() {
			if merge := sectionMergers[ours.number]; merge != nil {
				if section := merge(ours.bytes, b.get(ours.number).bytes); section != nil {
					merged = merged.withBytes(ours.number, section)
				}
			}
		}
	}
	// Readers take a missing flag to mean that there may be nulls.
	if x, y := a.get(statsHasNull), b.get(statsHasNull); x.present() || y.present() {
		merged = merged.withNumber(statsHasNull, protowire.EncodeBool(x.value != 0 || y.value != 0 || x.present() != y.present()))
	}
	return withSum(merged, a, b, statsBytesOnDisk)
}

func hasNoValues(statistics message) bool {
	count := statistics.get(statsValues)
	return count.present() && count.value == 0
}

// both returns a field of each message, and whether both have it.
func both(a, b message, n number) (x, y field, ok bool) {
	x, y = a.get(n), b.get(n)
	return x, y, x.present() && y.present()
}

func withSum(dst, a, b message, n number) message {
	if x, y, ok := both(a, b, n); ok && x.value+y.value >= x.value {
		return dst.withNumber(n, x.value+y.value)
	}
	return dst
}

func withSignedSum(dst, a, b message, n number) message {
	x, y, ok := both(a, b, n)
	if sum := x.signed() + y.signed(); ok && (sum < x.signed()) == (y.signed() < 0) {
		return dst.withNumber(n, protowire.EncodeZigZag(sum))
	}
	return dst
}

// pick returns x if order, which compares it with y, is not positive.
func pick[T any](x, y T, order int) T {
	if order <= 0 {
		return x
	}
	return y
}

// mergeRange returns the outer bounds of two ranges, or nil if a bound is missing.
func mergeRange(a, b message, low, high number, compare func(x, y field) int) message {
	lowA, lowB, hasLow := both(a, b, low)
	highA, highB, hasHigh := both(a, b, high)
	if !hasLow || !hasHigh {
		return nil
	}
	return make(message, 0, len(a)+8).with(pick(lowA, lowB, compare(lowA, lowB)), pick(highA, highB, compare(highB, highA)))
}

func compareSigned(x, y field) int { return cmp.Compare(x.signed(), y.signed()) }

func mergeIntegers(a, b message) message {
	if merged := mergeRange(a, b, rangeMin, rangeMax, compareSigned); merged != nil {
		return withSignedSum(merged, a, b, rangeSum)
	}
	return nil
}

// mergeDoubles lets NaN spread. A writer that met one has a NaN sum, and perhaps NaN bounds, and
// that is how readers know not to trust the range.
func mergeDoubles(a, b message) message {
	float := func(f field) float64 { return math.Float64frombits(f.value) }
	with := func(m message, n number, v float64) message {
		return protowire.AppendFixed64(protowire.AppendTag(m, n, protowire.Fixed64Type), math.Float64bits(v))
	}
	lowA, lowB, hasLow := both(a, b, rangeMin)
	highA, highB, hasHigh := both(a, b, rangeMax)
	if !hasLow || !hasHigh {
		return nil
	}
	merged := with(with(nil, rangeMin, min(float(lowA), float(lowB))), rangeMax, max(float(highA), float(highB)))
	if x, y, ok := both(a, b, rangeSum); ok || math.IsNaN(float(x)+float(y)) {
		return with(merged, rangeSum, float(x)+float(y))
	}
	return merged
}

// mergeStrings keeps a bound that was shortened apart from a value that is in the column.
func mergeStrings(a, b message) message {
	const lowerBound, upperBound = 4, 5
	var merged message
	for _, side := range []struct {
		exact, bound number
		sign         int
	}{{rangeMin, lowerBound, 1}, {rangeMax, upperBound, -1}} {
		edge := func(m message) field {
			if exact := m.get(side.exact); exact.present() {
				return exact
			}
			return m.get(side.bound)
		}
		x, y := edge(a), edge(b)
		if !x.present() || !y.present() {
			return nil
		}
		merged = merged.with(pick(x, y, cmp.Or(side.sign*bytes.Compare(x.bytes, y.bytes), cmp.Compare(x.number, y.number))))
	}
	return withSignedSum(merged, a, b, rangeSum)
}

func mergeBooleans(a, b message) message {
	const trueCount = 1
	for x := range a.numbers(trueCount) {
		for y := range b.numbers(trueCount) {
			return message{}.withBytes(trueCount, protowire.AppendVarint(nil, x+y))
		}
	}
	return nil
}

var decimalText = sync.OnceValue(func() *regexp.Regexp { // long to compile
	return regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?([eE][-+]?\d\d?)?$`)
})

// parseDecimal returns nil if f is not a decimal number.
func parseDecimal(f field) *big.Rat {
	if !decimalText().Match(f.bytes) {
		return nil
	}
	r, _ := new(big.Rat).SetString(string(f.bytes))
	return r
}

func mergeDecimals(a, b message) message {
	const maxDigits = 38
	valid := true
	merged := mergeRange(a, b, rangeMin, rangeMax, func(x, y field) int {
		if p, q := parseDecimal(x), parseDecimal(y); p != nil && q != nil {
			return p.Cmp(q)
		}
		valid = false
		return 0
	})
	if merged == nil || !valid {
		return nil
	}
	if x, y := parseDecimal(a.get(rangeSum)), parseDecimal(b.get(rangeSum)); x != nil && y != nil {
		scale, _ := x.Add(x, y).FloatPrec()
		sum := x.FloatString(scale)
		if digits := strings.Replace(strings.TrimLeft(sum, "-0"), ".", "", 1); len(digits) <= maxDigits {
			return merged.withBytes(rangeSum, []byte(sum))
		}
	}
	return merged
}

// mergeTimestamps merges the range in local time, which old writers give, and the range in UTC.
func mergeTimestamps(a, b message) message {
	const minUTC, maxUTC, minNanos, maxNanos = 3, 4, 5, 6
	merged := mergeRange(a, b, rangeMin, rangeMax, compareSigned)
	if mergeRange(a, b, minUTC, maxUTC, compareSigned) == nil {
		return merged
	}
	// The nanoseconds are stored plus one. If absent, they are the widest that they can be.
	compare := func(millis, nanos number, absent uint64) int {
		return cmp.Or(compareSigned(a.get(millis), b.get(millis)),
			cmp.Compare(int32(cmp.Or(a.get(nanos).value, absent)), int32(cmp.Or(b.get(nanos).value, absent))))
	}
	low, high := pick(a, b, compare(minUTC, minNanos, 1)), pick(a, b, -compare(maxUTC, maxNanos, 1e6))
	return merged.with(low.get(minUTC), high.get(maxUTC), low.get(minNanos), high.get(maxNanos))
}

func mergeCollections(a, b message) message {
	merged := mergeRange(a, b, rangeMin, rangeMax, func(x, y field) int { return cmp.Compare(x.value, y.value) })
	// Java leaves out a total of zero.
	known := func(m message) bool { return m.get(rangeSum).present() || m.get(rangeMax).value == 0 }
	if merged != nil && known(a) && known(b) {
		return merged.withNumber(rangeSum, a.get(rangeSum).value+b.get(rangeSum).value)
	}
	return merged
}
