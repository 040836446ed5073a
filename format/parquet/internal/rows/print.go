package rows

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/bale/bale/format/parquet/internal/meta"
	"github.com/bale/bale/internal/jsonvalue"
)

// A printer appends a value as JSON.
type printer func(dst, v []byte) []byte

func printerFor(c *meta.Node) printer {
	switch {
	case c.Type == meta.Boolean:
		return func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }
	case c.IsFloat():
		return appendFloat
	case c.Type == meta.Int96:
		return appendInt96
	case c.Type == meta.Int32 || c.Type == meta.Int64:
		return integerPrinter(c.Annotation)
	case c.Logical == meta.Decimal:
		return func(dst, v []byte) []byte { return jsonvalue.Decimal(dst, v, c.Scale) }
	case c.Logical == meta.String || c.Logical == meta.Enum || c.Logical == meta.JSON:
		return jsonvalue.String
	case c.Logical == meta.UUID && c.Width == jsonvalue.UUIDSize:
		return jsonvalue.UUID
	case c.Logical == meta.Interval && c.Width == jsonvalue.DurationSize:
		return jsonvalue.Duration
	}
	return jsonvalue.Bytes
}

func integer(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(v)))
	}
	return int64(binary.LittleEndian.Uint64(v))
}

func integerPrinter(a meta.Annotation) printer {
	switch {
	case a.Logical == meta.Decimal:
		return func(dst, v []byte) []byte { return jsonvalue.SmallDecimal(dst, integer(v), a.Scale) }
	case a.Logical == meta.Date:
		return func(dst, v []byte) []byte { return jsonvalue.Date(dst, integer(v)) }
	case a.Unsigned:
		return func(dst, v []byte) []byte {
			return strconv.AppendUint(dst, uint64(integer(v))&(math.MaxUint64>>(64-8*len(v))), 10)
		}
	case a.Logical != meta.Time && a.Logical != meta.Timestamp, a.Scale < 3, a.Scale > 9:
		return func(dst, v []byte) []byte { return strconv.AppendInt(dst, integer(v), 10) }
	}
	perSecond := int64(math.Pow10(a.Scale))
	if a.Logical == meta.Time {
		return func(dst, v []byte) []byte { return jsonvalue.TimeOfDay(dst, integer(v), perSecond) }
	}
	return func(dst, v []byte) []byte {
		return jsonvalue.Timestamp(dst, jsonvalue.Unix(integer(v), perSecond), !a.UTC)
	}
}

// appendInt96 prints the nanoseconds of a day, followed by its Julian day number.
func appendInt96(dst, v []byte) []byte {
	const julianDayOfEpoch = 2440588
	days := integer(v[8:]) - julianDayOfEpoch
	return jsonvalue.Timestamp(dst, time.Unix(days*jsonvalue.SecondsPerDay, integer(v[:8])), true)
}

func appendFloat(dst, v []byte) []byte {
	switch len(v) {
	case 2:
		return jsonvalue.Float(dst, half(binary.LittleEndian.Uint16(v)), 32)
	case 4:
		return jsonvalue.Float(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(v))), 32)
	}
	return jsonvalue.Float(dst, math.Float64frombits(binary.LittleEndian.Uint64(v)), 64)
}

// half converts IEEE 754's 16-bit format.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}
