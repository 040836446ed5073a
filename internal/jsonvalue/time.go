package jsonvalue

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"time"
)

// SecondsPerDay knows no leap seconds, like the formats.
const SecondsPerDay = 24 * 60 * 60

// Date appends the day so many after the epoch, or the number if it is beyond 32 bits. Like the
// other times, it is in ISO 8601 and the proleptic Gregorian calendar.
func Date(dst []byte, days int64) []byte {
	if int64(int32(days)) != days {
		return strconv.AppendInt(dst, days, 10)
	}
	return time.Unix(days*SecondsPerDay, 0).UTC().AppendFormat(dst, `"2006-01-02"`)
}

// TimeOfDay appends the time so many ticks after midnight, or the number if it lies outside the day.
func TimeOfDay(dst []byte, ticks, perSecond int64) []byte {
	if ticks < 0 || ticks >= SecondsPerDay*perSecond {
		return strconv.AppendInt(dst, ticks, 10)
	}
	return Unix(ticks, perSecond).UTC().AppendFormat(dst, `"15:04:05.999999999"`)
}

// Timestamp appends t as it reads in UTC, with a Z unless it stands for a local time.
func Timestamp(dst []byte, t time.Time, local bool) []byte {
	dst = t.UTC().AppendFormat(dst, `"2006-01-02T15:04:05.999999999`)
	if !local {
		dst = append(dst, 'Z')
	}
	return append(dst, '"')
}

// Unix returns the time so many ticks after the epoch. perSecond must divide a billion.
func Unix(ticks, perSecond int64) time.Time {
	return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond))
}

// DurationSize is the size of Avro's duration and Parquet's interval.
const DurationSize = 12

// Duration appends three little-endian counts of months, days and milliseconds as an object.
func Duration(dst, data []byte) []byte {
	u := binary.LittleEndian.Uint32
	return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, u(data), u(data[4:]), u(data[8:]))
}
