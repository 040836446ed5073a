// Package jsonvalue appends the values of rows as JSON.
package jsonvalue

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
	"uuid"
)

// String appends text. Control characters are escaped, and bytes that are not UTF-8 become U+FFFD.
func String(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		plain := 0
		for plain < len(text) && text[plain]-' ' < 0x7f-' ' && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if dst, text = append(dst, text[:plain]...), text[plain:]; len(text) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text)
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			dst = append(dst, '\\', `"\nrt`[short])
		case unicode.IsControl(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		text = text[size:]
	}
	return append(dst, '"')
}

// Bytes appends data as a string in base64.
func Bytes(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}

// Float appends a number of 32 or 64 bits, or the string "NaN", "Infinity" or "-Infinity".
func Float(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// maxDecimal bounds the bytes and the scale of a decimal, as printing takes more than linear time.
const maxDecimal = 1000

// Decimal appends the exact number unscaled / 10^scale, where unscaled is big-endian two's
// complement. One too large for any database is appended as Bytes.
func Decimal(dst, unscaled []byte, scale int) []byte {
	if len(unscaled) > maxDecimal || scale < 0 || scale > maxDecimal {
		return Bytes(dst, unscaled)
	}
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return placePoint(n.Append(dst, 10), len(dst), scale)
}

// SmallDecimal is Decimal for an integer, which is appended as it is if the scale is out of range.
func SmallDecimal(dst []byte, unscaled int64, scale int) []byte {
	if scale < 0 || scale > maxDecimal {
		scale = 0
	}
	return placePoint(strconv.AppendInt(dst, unscaled, 10), len(dst), scale)
}

// placePoint divides the integer at dst[start:] by ten to the power of scale.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if missing := scale + 1 - (len(dst) - start); missing > 0 {
		dst = slices.Insert(dst, start, slices.Repeat([]byte{'0'}, missing)...)
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// UUIDSize is the size of a UUID in bytes.
const UUIDSize = len(uuid.UUID{})

// UUID appends UUIDSize bytes as a string in the usual form.
func UUID(dst, data []byte) []byte { return strconv.AppendQuote(dst, uuid.UUID(data).String()) }
