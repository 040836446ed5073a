// Package thrift reads and writes Thrift's compact protocol, in which Parquet keeps its metadata.
//
// Generated decoders drop the fields they do not know and cannot tell an absent field from a zero.
// A merger must do neither, so this package works on the stream, and any value can be kept raw.
package thrift

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
)

// A Type is the wire type of a value.
type Type byte

// The wire types. A Boolean field has its value in its type.
const (
	True Type = iota + 1
	False
	Byte
	I16
	I32
	I64
	Double
	Binary
	List
	Set
	Map
	Struct
	UUID
)

// maxDepth is far above the nesting of Parquet's structs; the schema tree is stored flat.
const maxDepth = 32

// ErrMalformed means that the input is not what the caller asked for, or not Thrift at all.
var ErrMalformed = errors.New("malformed Thrift")

// A Reader decodes values from memory. After a failure it yields zeros, and Err says why.
type Reader struct {
	data  []byte
	pos   int
	next  Type // of the value at pos
	fresh bool // nobody has read that value yet
	depth int
	err   error
}

// NewReader returns a reader of the struct at the start of data.
func NewReader(data []byte) *Reader { return &Reader{data: data, next: Struct, fresh: true} }

// NewListReader returns a reader of the list at the start of data.
func NewListReader(data []byte) *Reader { return &Reader{data: data, next: List, fresh: true} }

// Err returns the first failure: io.ErrUnexpectedEOF if more input might help, else ErrMalformed.
func (r *Reader) Err() error { return r.err }

// Offset returns the number of bytes read.
func (r *Reader) Offset() int { return r.pos }

// Reject stops the reader, for a caller that has found a value it cannot accept.
func (r *Reader) Reject() { r.fail(ErrMalformed) }

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = len(r.data)
}

func (r *Reader) expect(ok bool) {
	r.fresh = false
	if !ok {
		r.Reject()
	}
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.data)-r.pos) {
		r.fail(io.ErrUnexpectedEOF)
		return nil
	}
	start := r.pos
	r.pos += int(n)
	return r.data[start:r.pos:r.pos]
}

func (r *Reader) byte() byte {
	if r.pos == len(r.data) {
		r.fail(io.ErrUnexpectedEOF)
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *Reader) uvarint() uint64 {
	v, n := binary.Uvarint(r.data[r.pos:])
	switch {
	case n == 0:
		r.fail(io.ErrUnexpectedEOF)
	case n < 0:
		r.Reject()
	default:
		r.pos += n
	}
	return v
}

func (r *Reader) varint() int64 {
	v := r.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// Is reports whether the next value has type t.
func (r *Reader) Is(t Type) bool { return r.next == t }

// Bool reads a Boolean field.
func (r *Reader) Bool() bool {
	r.expect(r.next == True || r.next == False)
	return r.next == True
}

// Int reads an integer of any width.
func (r *Reader) Int() int64 {
	r.expect(r.next >= Byte && r.next <= I64)
	if r.next == Byte {
		return int64(int8(r.byte()))
	}
	return r.varint()
}

// Size reads an integer from 0 to math.MaxInt32.
func (r *Reader) Size() int {
	v := r.Int()
	if v < 0 || v > math.MaxInt32 {
		r.Reject()
		return 0
	}
	return int(v)
}

// Float reads a double.
func (r *Reader) Float() float64 {
	r.expect(r.next == Double)
	if b := r.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Bytes reads a string or binary. The result is part of the input.
func (r *Reader) Bytes() []byte {
	r.expect(r.next == Binary)
	return r.take(r.uvarint())
}

// Raw returns the encoded form of the next value, as part of the input.
func (r *Reader) Raw() []byte {
	start := r.pos
	r.skip()
	return r.data[start:r.pos:r.pos]
}

// RawList is Raw for a value that must be a list.
func (r *Reader) RawList() []byte {
	r.expect(r.next == List || r.next == Set)
	return r.Raw()
}

// Fields yields the ids of a struct's fields. A value that the loop does not read is skipped. The
// loop must run to its end.
func (r *Reader) Fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		r.expect(r.next == Struct)
		for id := r.field(0); r.fresh && yield(id); id = r.field(id) {
		}
	}
}

// field passes what is left of the field last, and reads the header of the next one, if any.
func (r *Reader) field(last int) int {
	if r.fresh {
		r.skip()
	}
	header := r.byte()
	r.next, r.fresh = Type(header&15), header != 0
	if header>>4 == 0 && header != 0 {
		return int(int16(r.varint()))
	}
	return last + int(header>>4)
}

// Items yields the positions of a list's elements, under the same rules as Fields.
func (r *Reader) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		n, t := r.listHeader()
		for i := 0; uint64(i) < n && r.err == nil; i++ {
			r.element(t)
			if !yield(i) {
				return
			}
			if r.fresh {
				r.skip()
			}
		}
	}
}

// Claimed returns how many elements the next list says it has, up to limit, without reading it.
func (r *Reader) Claimed(limit int) int {
	ahead := *r
	n, _ := ahead.listHeader()
	return int(min(n, uint64(limit)))
}

func (r *Reader) listHeader() (n uint64, elements Type) {
	r.expect(r.next == List || r.next == Set)
	header := r.byte()
	if n = uint64(header >> 4); n == 15 {
		n = r.uvarint()
	}
	return n, Type(header & 15)
}

// element announces a value in a container, where a Boolean takes a byte like any other.
func (r *Reader) element(t Type) {
	if t == True || t == False {
		t = Byte
	}
	r.next, r.fresh = t, true
}

func (r *Reader) skip() {
	r.fresh = false
	switch r.next {
	case True, False:
	case Byte:
		r.byte()
	case I16, I32, I64:
		r.uvarint()
	case Double:
		r.take(8)
	case UUID:
		r.take(16)
	case Binary:
		r.take(r.uvarint())
	default:
		r.skipContainer()
	}
}

func (r *Reader) skipContainer() {
	r.depth++
	switch {
	case r.depth > maxDepth:
		r.Reject()
	case r.next == Struct:
		for r.field(0); r.fresh; r.field(0) {
		}
	case r.next == Map:
		r.skipMap()
	default:
		for range r.Items() {
		}
	}
	r.depth--
}

func (r *Reader) skipMap() {
	n := r.uvarint()
	if n == 0 {
		return
	}
	for types := Type(r.byte()); n > 0 && r.err == nil; n-- {
		r.element(types >> 4)
		r.skip()
		r.element(types & 15)
		r.skip()
	}
}
