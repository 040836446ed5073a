package snappyblock

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"github.com/bale/bale/codec/internal/lz/lztest"
)

func checkEncode(tb testing.TB, data []byte) {
	tb.Helper()
	tokens := encoder().Append(binary.AppendUvarint(nil, uint64(len(data))), data)
	if !bytes.Equal(tokens, encoder().AppendPortably(binary.AppendUvarint(nil, uint64(len(data))), data)) {
		tb.Fatalf("the encoders disagree on %d bytes", len(data))
	}
	block, kept := bytes.CutPrefix(Encode([]byte("kept"), data), []byte("kept"))
	if !kept || len(block) > s2.MaxEncodedLen(len(data)) {
		tb.Fatalf("%d bytes became %d, and what came before was kept: %v", len(data), len(block), kept)
	}
	for _, block := range [][]byte{tokens, block} {
		if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, data) {
			tb.Fatalf("%d bytes came back as %d, with error %v", len(data), len(got), err)
		}
	}
}

func TestTheLibraryReadsWhatEncodeWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := range 1500 {
		checkEncode(t, lztest.Data(r.Uint64(), n))
		checkEncode(t, make([]byte, n))
	}
	for range 50 {
		checkEncode(t, lztest.Data(r.Uint64(), 300_000))
	}
	noise := make([]byte, 1<<24+2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, n := range []int{60, 61, 256, 257, 1 << 16, 1<<16 + 1, 1 << 24, 1<<24 + 1} {
		checkEncode(t, noise[:n])
	}
}

func TestEveryDistance(t *testing.T) {
	data := make([]byte, 40_000)
	for distance := 1; distance < len(data)/2; distance += 1 + distance/2100*97 {
		_, _ = rand.NewChaCha8([32]byte{}).Read(data[:distance+2000])
		for i := distance + 100; i < distance+1000; i++ {
			if i%100 != 0 && i%100 != 9 && i%100 != 30 {
				data[i] = data[i-distance]
			}
		}
		checkEncode(t, data[:distance+2000])
	}
}

func FuzzEncode(f *testing.F) {
	f.Add(lztest.Data(2, 3000))
	f.Fuzz(func(t *testing.T, data []byte) { checkEncode(t, data) })
}
