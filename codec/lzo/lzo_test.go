package lzo

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bale/bale/codec/internal/bytelz"
	"github.com/bale/bale/codec/internal/lz/lztest"
)

// decodeBothWays fails the test if the assembly and the portable decoder disagree, or if either
// writes past its buffer.
func decodeBothWays(tb testing.TB, block []byte, room int) ([]byte, error) {
	tb.Helper()
	const fence = 1024
	var results [2][]byte
	var errs [2]error
	for i, assembly := range []bool{false, assemblyDecoder} {
		buf := bytes.Repeat([]byte{0xaa}, fence+room+fence)
		n, err := decode(buf[fence:fence+room], block, assembly)
		if bytes.Count(buf[:fence], []byte{0xaa})+bytes.Count(buf[fence+room:], []byte{0xaa}) != 2*fence {
			tb.Fatalf("assembly %v wrote outside its buffer", assembly)
		}
		results[i], errs[i] = buf[fence:fence+n], err
	}
	if !errors.Is(errs[0], errs[1]) || !bytes.Equal(results[0], results[1]) {
		tb.Fatalf("the decoders disagree: %d bytes and %v, against %d and %v", len(results[0]), errs[0], len(results[1]), errs[1])
	}
	return results[0], errs[0]
}

func checkRoundTrip(tb testing.TB, data []byte) {
	tb.Helper()
	block := Encode([]byte("kept"), data)
	if !bytes.Equal(block, append(encoder().AppendPortably([]byte("kept"), data), EndMarker...)) {
		tb.Fatalf("the encoders disagree on %d bytes", len(data))
	}
	if block = block[len("kept"):]; len(block) > MaxEncodedLen(len(data)) {
		tb.Fatalf("%d bytes grew to %d", len(data), len(block))
	}
	if got, err := decodeBothWays(tb, block, len(data)); err != nil || !bytes.Equal(got, data) {
		tb.Fatalf("%d bytes came back as %d, with error %v", len(data), len(got), err)
	}
	if _, err := decodeBothWays(tb, block, max(len(data)-1, 0)); len(data) > 0 && !errors.Is(err, ErrTooLong) {
		tb.Fatalf("with a byte too little room: %v", err)
	}
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := range 1500 {
		checkRoundTrip(t, lztest.Data(r.Uint64(), n))
		checkRoundTrip(t, make([]byte, n))
	}
	for range 50 {
		checkRoundTrip(t, lztest.Data(r.Uint64(), 300_000))
	}
}

func TestRepeatsShrink(t *testing.T) {
	piece := make([]byte, bytelz.MaxDistance)
	_, _ = rand.NewChaCha8([32]byte{}).Read(piece)
	if n := len(Encode(nil, bytes.Repeat(piece, 8))); n > len(piece)+len(piece)/8 {
		t.Errorf("eight copies of %d bytes take %d", len(piece), n)
	}
}

// The blocks were assembled from the format's description, with what Encode never writes.
func TestInstructions(t *testing.T) {
	long := string(lztest.Data(2, 18+255*200+1))
	longRun := "\x00" + strings.Repeat("\x00", 200) + "\x01" + long
	back := func(distance, length int) string { return long[len(long)-distance:][:length] }
	for name, c := range map[string]struct{ block, want string }{
		"empty":                    {"", ""},
		"two bytes after literals": {"\x13ab" + "\x05\x00c", "ababc"},
		"three bytes after a run":  {longRun + "\x04\x01", long + back(2049+1+4, 3)},
		"near, overlapping":        {"\x12a" + "\xe0\x00", "aaaaaaaaa"},
		"middle, at its farthest":  {longRun + "\x21\xfc\xff", long + back(16384, 3)},
		"far, at its nearest":      {longRun + "\x11\x04\x00", long + back(16385, 3)},
		"far, at its farthest":     {longRun + "\x18\x00\x02\xfe\xffxy", long + back(49151, 266) + "xy"},
	} {
		// Literals after the instruction bring it within reach of the assembly.
		tail := "\x00\x00\x00\x00\x01" + long[:18+3*255+1]
		if got, err := decodeBothWays(t, []byte(c.block+EndMarker), len(c.want)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %d bytes and error %v", name, len(got), err)
		} else if len(c.want) > 8 {
			want := c.want + strings.Repeat(c.want[len(c.want)-1:], 3) + tail[5:]
			if got, err = decodeBothWays(t, []byte(c.block+"\x40\x00"+tail+EndMarker), len(want)); string(got) != want {
				t.Errorf("%s, with more after it: got %d bytes and error %v", name, len(got), err)
			}
		}
	}
}

func TestDamage(t *testing.T) {
	for name, block := range map[string]string{
		"match before the start": "\x12a\x44\x00" + EndMarker,
		"bytes after the end":    "\x12a" + EndMarker + "x",
		"endless length":         "\x12a\x20" + strings.Repeat("\x00", 5000),
	} {
		if _, err := decodeBothWays(t, []byte(block), 1<<16); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: %v", name, err)
		}
	}
	r := rand.New(rand.NewPCG(3, 3))
	data := lztest.Data(r.Uint64(), 6000)
	block := Encode(nil, data)
	for n := range block {
		if _, err := decodeBothWays(t, block[:n:n], len(data)); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d of %d: %v", n, len(block), err)
		}
		changed := slices.Clone(block)
		changed[n] = byte(r.Uint32())
		_, _ = decodeBothWays(t, changed, len(data)) // LZO has no checksum, so this may succeed
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, n := range []int{0, 100, 2000, 5000} {
		f.Add(Encode(nil, lztest.Data(r.Uint64(), n)), uint16(n))
	}
	// A long run first gives far matches something to reach.
	f.Add(Encode(nil, append(make([]byte, 50_000), lztest.Data(r.Uint64(), 2000)...)), uint16(60_000))
	f.Fuzz(func(t *testing.T, block []byte, room uint16) {
		if data, err := decodeBothWays(t, block, int(room)); err == nil {
			checkRoundTrip(t, data)
		}
		checkRoundTrip(t, block)
	})
}
