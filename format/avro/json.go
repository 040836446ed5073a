package avro

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/bale/bale/internal/jsonvalue"
)

var errLongRow = errors.New("a record is too long to print; raise --memory")

// A printer turns values into JSON. Its input has passed cursor.skip.
type printer struct {
	cursor
	out   []byte
	limit int // on len(out), since values such as null take no bytes of input
}

func (p *printer) value(t *schema, depth int) {
	switch {
	case len(p.out) > p.limit:
		p.fail(errLongRow)
	case depth > maxDepth:
		p.fail(errTooDeep)
	}
	if p.err != nil {
		return
	}
	switch t.kind {
	case kindNull:
		p.out = append(p.out, "null"...)
	case kindBoolean:
		p.out = strconv.AppendBool(p.out, p.boolean())
	case kindInt, kindLong:
		p.out = appendInteger(p.out, p.long(), t.logical)
	case kindFloat:
		p.out = jsonvalue.Float(p.out, float64(math.Float32frombits(binary.LittleEndian.Uint32(p.take(4)))), 32)
	case kindDouble:
		p.out = jsonvalue.Float(p.out, math.Float64frombits(binary.LittleEndian.Uint64(p.take(8))), 64)
	case kindString:
		p.out = jsonvalue.String(p.out, p.bytes())
	case kindBytes:
		p.out = appendBinary(p.out, p.bytes(), t)
	case kindFixed:
		p.out = appendBinary(p.out, p.take(t.width), t)
	case kindEnum:
		p.out = jsonvalue.String(p.out, []byte(t.names[p.long()]))
	case kindUnion:
		p.value(t.children[p.long()], depth+1)
	case kindRecord:
		p.record(t, depth+1)
	case kindArray:
		p.collection(t, '[', ']', depth+1)
	case kindMap:
		p.collection(t, '{', '}', depth+1)
	}
}

func (p *printer) record(t *schema, depth int) {
	p.out = append(p.out, '{')
	for i := 0; i < len(t.children) && p.err == nil; i++ {
		if i > 0 {
			p.out = append(p.out, ',')
		}
		p.out = append(jsonvalue.String(p.out, []byte(t.names[i])), ':')
		p.value(t.children[i], depth)
	}
	p.out = append(p.out, '}')
}

func (p *printer) collection(t *schema, opener, closer byte, depth int) {
	p.out = append(p.out, opener)
	start := len(p.out)
	for count, _ := p.items(); count > 0; count, _ = p.items() {
		for ; count > 0 && p.err == nil; count-- {
			if len(p.out) > start {
				p.out = append(p.out, ',')
			}
			if t.kind == kindMap {
				p.out = append(jsonvalue.String(p.out, p.bytes()), ':')
			}
			p.value(t.children[0], depth)
		}
	}
	p.out = append(p.out, closer)
}

func appendBinary(dst, data []byte, t *schema) []byte {
	switch {
	case t.logical == "decimal":
		return jsonvalue.Decimal(dst, data, t.scale)
	case t.logical == "uuid" && len(data) == jsonvalue.UUIDSize:
		return jsonvalue.UUID(dst, data)
	case t.logical == "duration" && len(data) == jsonvalue.DurationSize:
		return jsonvalue.Duration(dst, data)
	}
	return jsonvalue.Bytes(dst, data)
}

// ticksPerSecond has the logical types that count time from the epoch or from midnight.
var ticksPerSecond = map[string]int64{
	"time-millis": 1e3, "time-micros": 1e6,
	"timestamp-millis": 1e3, "timestamp-micros": 1e6, "timestamp-nanos": 1e9,
	"local-timestamp-millis": 1e3, "local-timestamp-micros": 1e6, "local-timestamp-nanos": 1e9,
}

func appendInteger(dst []byte, n int64, logical string) []byte {
	switch perSecond := ticksPerSecond[logical]; {
	case logical == "date":
		return jsonvalue.Date(dst, n)
	case perSecond == 0:
		return strconv.AppendInt(dst, n, 10)
	case strings.HasPrefix(logical, "time-"):
		return jsonvalue.TimeOfDay(dst, n, perSecond)
	default:
		return jsonvalue.Timestamp(dst, jsonvalue.Unix(n, perSecond), strings.HasPrefix(logical, "local-"))
	}
}
