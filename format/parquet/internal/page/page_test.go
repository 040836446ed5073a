package page

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"

	"github.com/bale/bale/format/parquet/internal/meta"
)

func column(t meta.Type, maxRep, maxDef uint8) *meta.Node {
	return &meta.Node{Type: t, Width: []int{1, 4, 8, 12, 4, 8, 0, 3}[t], MaxRep: maxRep, MaxDef: maxDef}
}

func TestLevelsOfEveryWidthDecode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 8; width++ {
		want := make([]byte, 1003)
		for i := range 600 {
			want[i] = byte(r.IntN(1 << width))
		}
		encoded, _ := (&rle.Encoding{BitWidth: width}).EncodeLevels(nil, want)
		for _, n := range []int{0, 1, 13, 600, len(want)} {
			got := bytes.Repeat([]byte{0xff}, n)
			if err := decodeHybrid(got, encoded, width, 1<<width, unpackBytes); err != nil || !bytes.Equal(got, want[:n]) {
				t.Errorf("width %d, %d levels: wrong result; error %v", width, n, err)
			}
		}
		if err := decodeHybrid(make([]byte, 1004), encoded, width, 1<<width, unpackBytes); !errors.Is(err, errShort) {
			t.Errorf("width %d: a missing level gave %v", width, err)
		}
		if err := decodeHybrid(make([]byte, 600), encoded, width, int(slices.Max(want)), unpackBytes); !errors.Is(err, errRange) {
			t.Errorf("width %d: a level out of range gave %v", width, err)
		}
	}
}

func TestTheLibraryReadsIndicesOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 31; width++ {
		var want []uint32
		for range 400 {
			want = append(want, slices.Repeat([]uint32{r.Uint32N(1 << width)}, 1+r.IntN(1<<r.IntN(8)))...)
		}
		got, err := (&rle.Encoding{BitWidth: width}).DecodeInt32(nil, appendHybrid(nil, want, width))
		if err != nil || len(got) < len(want) || !slices.Equal(unsafecast.Slice[uint32](got)[:len(want)], want) {
			t.Errorf("width %d: wrong result; error %v", width, err)
		}
	}
}

func TestBitPackedLevelsAsInTheSpecification(t *testing.T) {
	got := make([]byte, 8)
	rest, err := decodeBitPacked(got, []byte{0b00000101, 0b00111001, 0b01110111, 9}, 3, 8)
	if err != nil || !bytes.Equal(got, []byte{0, 1, 2, 3, 4, 5, 6, 7}) || len(rest) != 1 {
		t.Errorf("levels = %v, rest = %v, error = %v", got, rest, err)
	}
}

func TestAPrefixMayComeFromThePageBefore(t *testing.T) {
	page := func(prefix int32, suffix string) []byte {
		var e delta.BinaryPackedEncoding
		prefixes, _ := e.EncodeInt32(nil, []int32{prefix})
		lengths, _ := e.EncodeInt32(nil, []int32{int32(len(suffix))})
		return slices.Concat(prefixes, lengths, []byte(suffix))
	}
	d := decoder{column: column(meta.ByteArray, 0, 0), limit: 1000}
	if _, err := d.decodeValues(meta.DeltaByteArray, page(0, "hadoop"), 1); err != nil || d.dependent {
		t.Fatalf("dependent = %v, error = %v", d.dependent, err)
	}
	if v, err := d.decodeValues(meta.DeltaByteArray, page(3, "ron"), 1); err != nil || string(v.At(0)) != "hadron" || !d.dependent {
		t.Errorf("values = %+v, dependent = %v, error = %v", v, d.dependent, err)
	}
}

func TestEncodeNoticesWrongIndices(t *testing.T) {
	for _, width := range []int{2, 4, 8} {
		values := &Values{Width: width, Data: append(make([]byte, 2*width-1), 1)}
		e := Encoder{Column: &meta.Node{Type: meta.FixedLenByteArray, Width: width}}
		draft := Draft{Parts: []Page{{Count: 3, N: 3, Values: values, Indices: []uint32{1, 0, 1}}}, Encoding: meta.PlainDictionary, Dictionary: values}
		for _, positions := range [][]uint32{{0, 1}, {1, 0}, {1, 1}, {0, 2}} {
			draft.Positions = [][]uint32{positions}
			_, err := e.Encode(draft, func(*Page) {})
			if right := slices.Equal(positions, []uint32{0, 1}); errors.Is(err, ErrMismatch) == right {
				t.Errorf("width %d, positions %v: error = %v", width, positions, err)
			}
		}
	}
}

// FuzzPage decodes a page of any type and encoding. What decodes must be possible to encode again.
func FuzzPage(f *testing.F) {
	for t := range uint8(meta.FixedLenByteArray + 1) {
		c := column(meta.Type(t), 0, 0)
		values := &Values{Width: c.Width, Data: bytes.Repeat([]byte{1}, 9*c.Width)}
		for i := range 9 * (1 - min(c.Width, 1)) {
			values.Append(&Values{Data: []byte{2, 0, 0, 0, 'a', byte(i)}, Offsets: []uint32{0, 6}}, 0)
		}
		for encoding := range meta.ALP + 1 {
			for _, id := range []meta.Codec{meta.Uncompressed, meta.Codec(encoding % 8)} {
				s, err := Encoder{c, CompressionOf(id)}.Encode(Draft{Parts: []Page{{Count: 9, N: 9, Values: values}}, Encoding: encoding}, func(*Page) {})
				if err == nil {
					f.Add(s.Body, t, uint8(encoding), uint8(id), uint8(0), uint16(9), uint16(s.UncompressedSize))
				}
			}
		}
	}
	f.Add([]byte{2, 0, 0, 0, 3, 0xaa, 2, 0, 0, 0, 16, 1, 2, 3, 0x1b, 0}, uint8(meta.Int32), uint8(meta.RLEDictionary), uint8(0), uint8(5), uint16(8), uint16(16))
	f.Fuzz(func(t *testing.T, body []byte, physical, encoding, id, shape uint8, count, size uint16) {
		c := column(meta.Type(physical%8), shape&3, shape>>2&7)
		s := Stored{Body: body, Header: meta.Header{
			Count: int(count), UncompressedSize: int(size), Encoding: meta.Encoding(encoding), RepEncoding: meta.RLE, DefEncoding: meta.RLE + meta.Encoding(shape>>5&1),
		}}
		if shape>>6 == 1 {
			s.Type, s.RepSize, s.DefSize = meta.DataPageV2, 2, 2
		}
		d := decoder{column: c, codec: meta.Codec(id % 8), limit: 1 << 20}
		d.dictionary, _ = d.decodePlain(nil, make([]byte, 48), 4)
		p, err := d.decodeData(&s)
		if err != nil {
			return
		}
		if p.N == 0 || s.Encoding.Indexed() || s.Encoding == meta.RLE {
			s.Encoding = meta.Plain
		}
		if _, err := (Encoder{Column: c}).Encode(Draft{Parts: []Page{p, p}, Encoding: s.Encoding}, func(*Page) {}); err != nil {
			t.Fatal(err)
		}
	})
}
