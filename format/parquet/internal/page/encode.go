package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"

	"github.com/bale/bale/format/parquet/internal/meta"
)

// ErrMismatch means that a page that was made does not decode to what it was made from.
var ErrMismatch = errors.New("verification failed: a rebuilt page does not hold its inputs' values")

// An Encoder makes the pages of one column. Data pages are of version 1, which every reader takes.
// It is safe for concurrent use.
type Encoder struct {
	Column      *meta.Node
	Compression Compression
}

// A Draft is the content of a data page.
type Draft struct {
	// Parts are joined in order.
	Parts    []Page
	Encoding meta.Encoding
	// For a dictionary encoding, Positions says for each part where its values are in Dictionary:
	// by the part's Indices if it has any, and else in order.
	Dictionary *Values
	Positions  [][]uint32
}

// indexWidth is never zero, which some readers stumble over.
func (d *Draft) indexWidth() int { return bits.Len(uint(max(d.Dictionary.Len()-1, 1))) }

// indices returns the position in d.Dictionary of each value.
func (d *Draft) indices(a *arena) []uint32 {
	n := 0
	for i := range d.Parts {
		n += d.Parts[i].N
	}
	all := alloc[uint32](a, n)
	rest := all
	for i, positions := range d.Positions {
		p := &d.Parts[i]
		if p.Indices == nil {
			copy(rest, positions[:p.N])
		}
		for j, index := range p.Indices {
			rest[j] = positions[index]
		}
		rest = rest[p.N:]
	}
	return all
}

// Encode makes a data page. Then it decodes the page's bytes and compares the result with the
// draft's parts, and passes it to inspect, which must not keep it.
func (e Encoder) Encode(d Draft, inspect func(*Page)) (Stored, error) {
	s, err := e.encode(d)
	if err != nil {
		return s, err
	}
	return s, e.Decode(&s, d.Dictionary, func(written *Page) error {
		rest := *written
		for i := range d.Parts {
			if rest.Count < d.Parts[i].Count {
				return ErrMismatch
			}
			var head Page
			if head, rest = rest.Cut(e.Column, d.Parts[i].Count); !Equal(&d.Parts[i], &head) {
				return ErrMismatch
			}
		}
		if rest.Count > 0 {
			return ErrMismatch
		}
		inspect(written)
		return nil
	})
}

// EncodeDictionary makes a dictionary page, and checks that it decodes to entries.
func (e Encoder) EncodeDictionary(entries *Values) (Stored, error) {
	body, err := e.Compression.compress(nil, entries.Data)
	if err != nil {
		return Stored{}, err
	}
	h := meta.Header{Type: meta.DictionaryPage, Encoding: meta.PlainDictionary, Count: entries.Len(), UncompressedSize: len(entries.Data)}
	s := seal(h, body)
	return s, e.Decode(&s, nil, func(written *Page) error {
		if !bytes.Equal(written.Values.Data, entries.Data) {
			return ErrMismatch
		}
		return nil
	})
}

// Decode decodes a page of the encoder's column and codec as a reader will meet it, header and all,
// and passes it to visit, which must not keep it.
func (e Encoder) Decode(s *Stored, dictionary *Values, visit func(*Page) error) error {
	a := newArena()
	defer a.release()
	d := decoder{column: e.Column, codec: e.Compression.ID, limit: math.MaxInt32, dictionary: dictionary, keep: a, temp: a}
	var p Page
	h, _, err := meta.ParseHeader(s.Append(nil))
	switch read := (Stored{h, s.Body}); {
	case err != nil || h.Size != len(s.Body):
		return errors.Join(ErrMismatch, err)
	case h.Type == meta.DictionaryPage:
		p.Values, err = d.decodeDictionary(a, &read)
	default:
		p, err = d.decodeData(&read)
	}
	if err != nil {
		return errors.Join(ErrMismatch, err)
	}
	return visit(&p)
}

func seal(h meta.Header, body []byte) Stored {
	h.Size = len(body)
	s := Stored{h, bytes.Clone(body)}
	s.SetCRC()
	return s
}

func (e Encoder) encode(d Draft) (Stored, error) {
	a := newArena()
	defer a.release()
	h := meta.Header{Type: meta.DataPage, Encoding: d.Encoding, DefEncoding: meta.RLE, RepEncoding: meta.RLE}
	size := 0
	for i := range d.Parts {
		h.Count += d.Parts[i].Count
		if d.Dictionary == nil {
			size += d.Parts[i].PlainSize()
		} else {
			size += (d.Parts[i].N*d.indexWidth() + 7) / 8
		}
	}
	levelsSize := h.Count * (bits.Len8(e.Column.MaxRep) + bits.Len8(e.Column.MaxDef)) / 8
	content := alloc[byte](a, (size+levelsSize)*33/32+64)[:0]
	content = appendLevels(a, content, d.Parts, h.Count, e.Column.MaxRep, func(p *Page) []byte { return p.Rep })
	content = appendLevels(a, content, d.Parts, h.Count, e.Column.MaxDef, func(p *Page) []byte { return p.Def })
	body := alloc[byte](a, compressBound(len(content)+size))[:0]
	var err error
	if d.Encoding == meta.Plain && e.Compression.ID == meta.Snappy && e.Column.Type != meta.Boolean {
		h.UncompressedSize = len(content) + size
		body, err = e.splice(body, content, d.Parts, h.UncompressedSize)
	} else if content, err = e.appendValues(a, content, d, size); err == nil {
		h.UncompressedSize = len(content)
		body, err = e.Compression.compress(body, content)
	}
	return seal(h, body), err
}

func appendLevels(a *arena, dst []byte, parts []Page, count int, highest uint8, of func(*Page) []byte) []byte {
	if highest == 0 {
		return dst
	}
	levels := alloc[byte](a, count)[:0]
	for i := range parts {
		levels = append(levels, of(&parts[i])...)
	}
	start := len(dst)
	dst = appendHybrid(append(dst, 0, 0, 0, 0), levels, bits.Len8(highest))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthSize))
	return dst
}

// splice appends a Snappy block of levels and then the parts' PLAIN values, size bytes in all.
//
// A block is a length and then instructions that refer only backwards, so blocks can be joined by
// dropping their lengths. A small file's dictionary in which no value was used twice is that file's
// PLAIN values in order, and its compressed bytes are taken as they are.
func (e Encoder) splice(dst, levels []byte, parts []Page, size int) (_ []byte, err error) {
	dst = binary.AppendUvarint(dst, uint64(size))
	appendBlock := func(block []byte) {
		_, n := binary.Uvarint(block)
		dst = append(dst, block[n:]...)
	}
	pending := levels
	flush := func() {
		if len(pending) > 0 && err == nil {
			var block []byte
			if block, err = e.Compression.compress(dst[len(dst):], pending); err == nil {
				appendBlock(block)
			}
		}
		pending = pending[:0]
	}
	for len(parts) > 0 {
		if n := wholeValues(parts); n > 0 {
			flush()
			appendBlock(parts[0].Values.Snappy)
			parts = parts[n:]
		} else {
			pending, parts = parts[0].appendPlain(pending), parts[1:]
		}
	}
	flush()
	return dst, err
}

// wholeValues returns how many of the first parts are, between them, all of one list of values in
// order whose Snappy block is known; or 0.
func wholeValues(parts []Page) int {
	values, next := parts[0].Values, 0
	if values.Snappy == nil {
		return 0
	}
	for i := range parts {
		p := &parts[i]
		if p.Values != values || p.Indices != nil || p.First != next {
			break
		}
		if next += p.N; next == values.Len() {
			return i + 1
		}
	}
	return 0
}

// appendValues appends the draft's values in its encoding; size is that of their PLAIN form.
func (e Encoder) appendValues(a *arena, dst []byte, d Draft, size int) (_ []byte, err error) {
	if d.Dictionary != nil {
		return appendHybrid(append(dst, byte(d.indexWidth())), d.indices(a), d.indexWidth()), nil
	}
	start := len(dst)
	for i := range d.Parts {
		dst = d.Parts[i].appendPlain(dst)
	}
	if d.Encoding == meta.Plain && e.Column.Type != meta.Boolean {
		return dst, nil
	}
	plain, room := dst[start:], alloc[byte](a, size)[:0]
	switch e.Column.Type {
	case meta.Boolean:
		room = packBooleans(room, plain)
	case meta.ByteArray:
		room, err = encodeArrays(a, room, plain, d.Encoding)
	default:
		room, err = encodeFixed(room, plain, e.Column.Width, d.Encoding)
	}
	return append(dst[:start], room...), err
}

func packBooleans(dst, values []byte) []byte {
	dst = append(dst, make([]byte, (len(values)+7)/8)...)
	for i, v := range values {
		dst[i/8] |= v << (i % 8)
	}
	return dst
}

// encodeArrays encodes byte arrays, overwriting plain.
func encodeArrays(a *arena, dst, plain []byte, e meta.Encoding) ([]byte, error) {
	data, offsets := plain[:0], alloc[uint32](a, len(plain)/lengthSize+1)[:1]
	offsets[0] = 0
	for len(plain) > 0 {
		value, rest, err := cutPrefixed(plain)
		if err != nil {
			return nil, err
		}
		data, plain = append(data, value...), rest
		offsets = append(offsets, uint32(len(data)))
	}
	if e == meta.DeltaByteArray {
		return new(delta.ByteArrayEncoding).EncodeByteArray(dst, data, offsets)
	}
	return new(delta.LengthByteArrayEncoding).EncodeByteArray(dst, data, offsets)
}

func encodeFixed(dst, plain []byte, width int, e meta.Encoding) ([]byte, error) {
	switch {
	case e == meta.DeltaByteArray:
		return new(delta.ByteArrayEncoding).EncodeFixedLenByteArray(dst, plain, width)
	case e == meta.DeltaBinaryPacked && width == 4:
		return new(delta.BinaryPackedEncoding).EncodeInt32(dst, unsafecast.Slice[int32](plain))
	case e == meta.DeltaBinaryPacked:
		return new(delta.BinaryPackedEncoding).EncodeInt64(dst, unsafecast.Slice[int64](plain))
	case e == meta.ALP && width == 4:
		return new(alp.Encoding).EncodeFloat(dst, unsafecast.Slice[float32](plain))
	case e == meta.ALP:
		return new(alp.Encoding).EncodeDouble(dst, unsafecast.Slice[float64](plain))
	case width == 4:
		return new(bytestreamsplit.Encoding).EncodeInt32(dst, unsafecast.Slice[int32](plain))
	case width == 8:
		return new(bytestreamsplit.Encoding).EncodeInt64(dst, unsafecast.Slice[int64](plain))
	}
	return new(bytestreamsplit.Encoding).EncodeFixedLenByteArray(dst, plain, width)
}
