// Package wire builds and reads protocol buffer messages by field number, for Hadoop's protocols,
// whose generated Go types no module exports.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrMalformed reports bytes that are not a protocol buffer message.
var ErrMalformed = errors.New("malformed protocol buffer")

// A Builder is an encoded message. Its methods append a field, like append.
type Builder []byte

// Int appends a varint: any of int32, int64, uint32, uint64 and enum.
func (b Builder) Int(n protowire.Number, v int64) Builder {
	return protowire.AppendVarint(protowire.AppendTag(b, n, protowire.VarintType), uint64(v))
}

// Sint appends a sint32 or sint64.
func (b Builder) Sint(n protowire.Number, v int64) Builder {
	return b.Int(n, int64(protowire.EncodeZigZag(v)))
}

// Bool appends a bool.
func (b Builder) Bool(n protowire.Number, v bool) Builder {
	return b.Int(n, int64(protowire.EncodeBool(v)))
}

// Fixed32 appends a fixed32 or sfixed32.
func (b Builder) Fixed32(n protowire.Number, v int32) Builder {
	return protowire.AppendFixed32(protowire.AppendTag(b, n, protowire.Fixed32Type), uint32(v))
}

// Fixed64 appends a fixed64 or sfixed64.
func (b Builder) Fixed64(n protowire.Number, v int64) Builder {
	return protowire.AppendFixed64(protowire.AppendTag(b, n, protowire.Fixed64Type), uint64(v))
}

// Bytes appends bytes or an encoded message.
func (b Builder) Bytes(n protowire.Number, v []byte) Builder {
	return protowire.AppendBytes(protowire.AppendTag(b, n, protowire.BytesType), v)
}

// Text appends a string.
func (b Builder) Text(n protowire.Number, v string) Builder {
	return protowire.AppendString(protowire.AppendTag(b, n, protowire.BytesType), v)
}

// AppendDelimited appends each message to dst after its length, as a varint.
func AppendDelimited(dst []byte, messages ...Builder) []byte {
	for _, m := range messages {
		dst = protowire.AppendBytes(dst, m)
	}
	return dst
}

// A Message is a decoded message. It refers to the bytes it was parsed from. An absent field reads
// as zero, and so does a malformed nested message, which Err then reports.
type Message struct {
	raw    []byte
	fields []field
	err    *error
}

// A field is small and has no pointer, since a listing has hundreds for each file.
type field struct {
	scalar     uint64
	start, end uint32 // of its bytes in the message
	number     protowire.Number
}

func (m Message) bytesOf(f field) []byte {
	if f.end == 0 {
		return nil
	}
	return m.raw[f.start:f.end]
}

// Parse decodes one level of a message.
func Parse(raw []byte) Message { return parse(raw, new(error)) }

// CutDelimited decodes the length-prefixed message at the start of b and returns what follows it.
func CutDelimited(b []byte) (m Message, rest []byte) {
	raw, n := protowire.ConsumeBytes(b)
	if n < 0 {
		err := ErrMalformed
		return Message{err: &err}, nil
	}
	return Parse(raw), b[n:]
}

// ReadDelimited reads a length-prefixed message of at most limit bytes.
func ReadDelimited(r *bufio.Reader, limit int) (Message, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return Message{}, err
	}
	if size > uint64(limit) {
		return Message{}, fmt.Errorf("%w: %d bytes long", ErrMalformed, size)
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(r, raw); err != nil {
		return Message{}, err
	}
	m := Parse(raw)
	return m, m.Err()
}

func parse(raw []byte, err *error) Message {
	m := Message{raw: raw, err: err, fields: make([]field, 0, min(len(raw)/2, 16))}
	for len(raw) > 0 {
		number, kind, n := protowire.ConsumeTag(raw)
		f, size := field{number: number}, -1
		switch {
		case n < 0:
		case kind == protowire.VarintType:
			f.scalar, size = protowire.ConsumeVarint(raw[n:])
		case kind == protowire.BytesType:
			var v []byte
			v, size = protowire.ConsumeBytes(raw[n:])
			f.end = uint32(len(m.raw) - len(raw) + n + size)
			f.start = f.end - uint32(len(v))
		case kind == protowire.Fixed64Type:
			f.scalar, size = protowire.ConsumeFixed64(raw[n:])
		case kind == protowire.Fixed32Type:
			var v uint32
			v, size = protowire.ConsumeFixed32(raw[n:])
			f.scalar = uint64(v)
		}
		if size < 0 {
			*err = ErrMalformed
			return Message{err: err}
		}
		m.fields, raw = append(m.fields, f), raw[n+size:]
	}
	return m
}

// Err reports whether this message, or any reached from the same Parse so far, was malformed.
func (m Message) Err() error {
	if m.err == nil {
		return nil
	}
	return *m.err
}

// Raw returns the encoded message.
func (m Message) Raw() []byte { return m.raw }

func (m Message) last(n protowire.Number) field {
	for i := len(m.fields) - 1; i >= 0; i-- {
		if m.fields[i].number == n {
			return m.fields[i]
		}
	}
	return field{}
}

// Has reports whether a field is present.
func (m Message) Has(n protowire.Number) bool { return m.last(n).number == n }

// Int returns a varint or fixed-size integer.
func (m Message) Int(n protowire.Number) int64 { return int64(m.last(n).scalar) }

// Sint returns a sint32 or sint64.
func (m Message) Sint(n protowire.Number) int64 { return protowire.DecodeZigZag(m.last(n).scalar) }

// Bool returns a bool.
func (m Message) Bool(n protowire.Number) bool { return m.last(n).scalar != 0 }

// Bytes returns a field of bytes.
func (m Message) Bytes(n protowire.Number) []byte { return m.bytesOf(m.last(n)) }

// Text returns a string.
func (m Message) Text(n protowire.Number) string { return string(m.Bytes(n)) }

// Message returns a nested message.
func (m Message) Message(n protowire.Number) Message { return parse(m.Bytes(n), m.err) }

// Messages returns the elements of a repeated message.
func (m Message) Messages(n protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for _, f := range m.fields {
			if f.number == n && !yield(parse(m.bytesOf(f), m.err)) {
				return
			}
		}
	}
}

// Texts returns the elements of a repeated string.
func (m Message) Texts(n protowire.Number) []string {
	var all []string
	for _, f := range m.fields {
		if f.number == n {
			all = append(all, string(m.bytesOf(f)))
		}
	}
	return all
}

// Ints returns the elements of a repeated varint that is not packed.
func (m Message) Ints(n protowire.Number) []int64 {
	var all []int64
	for _, f := range m.fields {
		if f.number == n {
			all = append(all, int64(f.scalar))
		}
	}
	return all
}
