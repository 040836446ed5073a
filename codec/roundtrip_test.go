package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/bale/bale/work"
)

// logLines returns n bytes that compress about as well as a log does.
func logLines(n int) []byte {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	paths := []string{"/", "/login", "/api/v1/orders", "/static/app.js", "/search"}
	var p []byte
	for len(p) < n {
		p = fmt.Appendf(p, "10.0.%d.%d GET %s %d\n", r.IntN(4), r.IntN(256), paths[r.IntN(len(paths))], r.IntN(1e5))
	}
	return p[:n]
}

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}

func eachCodec(t *testing.T, test func(t *testing.T, c Codec)) {
	t.Helper()
	for _, c := range All() {
		t.Run(c.Name(), func(t *testing.T) { test(t, c) })
	}
}

func blockSize(c Codec) int { return c.entry().newEncoder(c.Level()).layout().block }

func write(tb testing.TB, c Codec, data []byte, options Options) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := c.NewWriter(&out, options)
	if _, err := w.Write(data); err != nil {
		tb.Fatal(err)
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

func read(c Codec, stream []byte) ([]byte, error) {
	r := c.NewReader(bytes.NewReader(stream), work.Limits{Jobs: 3})
	defer r.Close()
	return io.ReadAll(r)
}

func wantBytes(tb testing.TB, what string, got []byte, err error, want []byte) {
	tb.Helper()
	if err != nil || !bytes.Equal(got, want) {
		tb.Fatalf("%s: got %d bytes and error %v, want %d other bytes", what, len(got), err, len(want))
	}
}

func TestRoundTrip(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		size := blockSize(c)
		for _, data := range [][]byte{nil, {'a'}, noise(70_000), logLines(size), logLines(2*size + 1)} {
			stream := write(t, c, data, Options{Jobs: 3, Verify: true})
			got, err := read(c, stream)
			wantBytes(t, "Reader", got, err, data)
			got, err = c.Encode([]byte("x"), data)
			wantBytes(t, "Encode", got[1:], err, stream)
			got, err = c.Decode([]byte("x"), stream, len(data))
			wantBytes(t, "Decode", got[1:], err, data)
			if found := Detect("f"+c.Suffix(), stream); found != c {
				t.Errorf("%d bytes detected as %v", len(data), found)
			}
		}
	})
}

func TestBlocksAndLimits(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		for _, data := range [][]byte{nil, {'a'}, noise(1000), logLines(300_000)} {
			block, err := c.EncodeBlock(nil, data)
			if err != nil {
				t.Fatal(err)
			}
			for _, room := range []int{0, len(data) / 2, len(data), 2 * len(data)} {
				got, err := c.DecodeBlock(make([]byte, 1, 1+room), block, len(data))
				wantBytes(t, "DecodeBlock", got[1:], err, data)
				if len(data) == 0 {
					continue
				}
				if _, err := c.DecodeBlock(make([]byte, 0, room), block, len(data)-1); !errors.Is(err, ErrTooLarge) {
					t.Errorf("DecodeBlock past the limit: %v", err)
				}
				if _, err := c.Decode(make([]byte, 0, room), write(t, c, data, Options{}), len(data)-1); !errors.Is(err, ErrTooLarge) {
					t.Errorf("Decode past the limit: %v", err)
				}
			}
		}
	})
}

func TestSmallStreamsAllocateLittle(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	data := logLines(12 << 10)
	eachCodec(t, func(t *testing.T, c Codec) {
		stream, buf := write(t, c, data, Options{}), make([]byte, 0, 64<<10)
		for name, use := range map[string]func() error{
			"Decode": func() error {
				_, err := c.Decode(buf, stream, 1<<20)
				return err
			},
			"Reader": func() error {
				r := c.NewReader(bytes.NewReader(stream), parallel)
				defer r.Close()
				_, err := r.WriteTo(io.Discard)
				return err
			},
			"Writer": func() error {
				w := c.NewWriter(io.Discard, Options{Limits: parallel, Verify: true})
				_, _ = w.Write(data)
				return w.Close()
			},
		} {
			least := uint64(math.MaxUint64)
			for range 10 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if err := use(); err != nil {
					t.Fatal(err)
				}
				runtime.ReadMemStats(&after)
				least = min(least, after.TotalAlloc-before.TotalAlloc)
			}
			if least > 1<<10 && (c != Bzip2 || least > 32<<10) {
				t.Errorf("%s allocates %d bytes", name, least)
			}
		}
	})
}
