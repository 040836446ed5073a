package codec

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strconv"
	"testing"
	"testing/iotest"
	"time"

	"github.com/bale/bale/work"
)

var parallel = work.Limits{Jobs: 3}

// manyBlocks returns text of a little over n blocks of c, which it first makes quick.
func manyBlocks(c Codec, n int) (Codec, []byte) {
	if quick, err := c.WithLevel(1); err == nil {
		c = quick
	}
	return c, logLines(n*blockSize(c) + 100)
}

func TestOutputDependsOnlyOnInput(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		c, data := manyBlocks(c, 2)
		want := write(t, c, data, Options{Limits: parallel})
		for _, limits := range []work.Limits{{Jobs: 1}, {Jobs: 8, Memory: 1}} {
			var out bytes.Buffer
			w := c.NewWriter(&out, Options{Limits: limits, Verify: true})
			_, writeErr := w.Write(data[:7])
			n, readErr := w.ReadFrom(iotest.HalfReader(bytes.NewReader(data[7:])))
			err := errors.Join(writeErr, readErr, w.Close())
			wantBytes(t, "output", out.Bytes(), err, want)
			if raw, stored := w.Sizes(); n != int64(len(data)-7) || raw != int64(len(data)) || stored != int64(len(want)) {
				t.Errorf("ReadFrom took %d; sizes are %d and %d", n, raw, stored)
			}
			if (w.Index() != nil) != (c == Lzop) {
				t.Errorf("index: %v", w.Index())
			}
		}
	})
}

func TestEveryLevel(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		data := append(logLines(30_000), noise(3000)...)
		for level := 1; level <= c.MaxLevel(); level++ {
			c, _ := c.WithLevel(level)
			got, err := read(c, write(t, c, data, Options{Verify: true}))
			wantBytes(t, c.String(), got, err, data)
		}
	})
}

// The library's encoders are spliced too. Runs at the start of a piece tempt them to use the recent
// distances that a frame starts with.
func TestThoroughLevelsSplice(t *testing.T) {
	for _, name := range []string{"gzip:6", "gzip:9", "zstd:6", "zstd:19"} {
		c, _ := Parse(name)
		var out bytes.Buffer
		var data []byte
		w := c.NewWriter(&out, Options{Verify: true})
		for _, period := range []string{"a", "abcd", "abcdefgh", "a"} {
			piece := append(bytes.Repeat([]byte(period), 50), logLines(3000)...)
			data = append(data, piece...)
			if _, err := w.Write(piece); err != nil {
				t.Fatal(err)
			}
			w.flush()
		}
		if err := w.Close(); err != nil {
			t.Fatal(name, err)
		}
		got, err := read(c, out.Bytes())
		wantBytes(t, name, got, err, data)
	}
}

func TestFitsLandsNearTheLimit(t *testing.T) {
	const record = 100
	eachCodec(t, func(t *testing.T, c Codec) {
		c, text := manyBlocks(c, 6)
		for _, data := range [][]byte{text, noise(len(text))} {
			for _, limit := range []int64{4 << 10, int64(blockSize(c) + 1000)} {
				var out bytes.Buffer
				w := c.NewWriter(&out, Options{Limits: parallel, Verify: true})
				n := 0
				for ; n+record <= len(data); n += record {
					if fits, err := w.Fits(record, limit); err != nil || !fits {
						break
					}
					_, _ = w.Write(data[n : n+record])
				}
				if err := w.Close(); err != nil {
					t.Fatal(err)
				}
				got, err := read(c, out.Bytes())
				wantBytes(t, "content", got, err, data[:n])
				if size := int64(out.Len()); size > limit || n+record <= len(data) && size < limit-2500 {
					t.Errorf("wrote %d bytes for a limit of %d", size, limit)
				}
			}
		}
	})
}

func TestFitsFarFromTheLimitChangesNothing(t *testing.T) {
	data := logLines(1 << 20)
	var out bytes.Buffer
	w := Gzip.NewWriter(&out, Options{})
	for line := range bytes.Lines(data) {
		if fits, err := w.Fits(len(line), 2<<20); !fits {
			t.Fatal(err)
		}
		_, _ = w.Write(line)
	}
	err := w.Close()
	wantBytes(t, "output", out.Bytes(), err, write(t, Gzip, data, Options{}))
}

// A faultyEncoder spoils one step of an encoder.
type faultyEncoder struct {
	encoder
	step string
}

func (e faultyEncoder) spoil(step string, p []byte) []byte {
	switch {
	case e.step != step:
	case len(p) == 0:
		p = append(p, 1)
	case step == "header" || step == "trailer":
		p[len(p)/4] ^= 0x10
	default:
		p = append(p[:len(p)/2], p[len(p)/2+1:]...)
	}
	return p
}

func (e faultyEncoder) header(dst []byte) []byte  { return e.spoil("header", e.encoder.header(dst)) }
func (e faultyEncoder) trailer(dst []byte) []byte { return e.spoil("trailer", e.encoder.trailer(dst)) }

func (e faultyEncoder) compress(b *block) error {
	if e.step == "history" && b.start > 0 {
		// The block is sound, but for a history that the stream does not have.
		copy(b.data[:b.start], b.raw())
	}
	if e.step == "input" {
		b.raw()[0] ^= 1
		defer func() { b.raw()[0] ^= 1 }()
	}
	err := e.encoder.compress(b)
	b.stored = e.spoil("compress", b.stored)
	return err
}

func (e faultyEncoder) join(b *block, offset int64) {
	e.encoder.join(b, offset)
	if b.stored = e.spoil("join", b.stored); e.step == "drop" && b.last {
		b.stored = b.stored[:0]
	}
}

func TestVerifyCatchesFaults(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		c, data := manyBlocks(c, 1)
		for _, step := range []string{"header", "history", "input", "compress", "join", "drop", "trailer"} {
			e := faultyEncoder{c.entry().newEncoder(c.Level()), step}
			if c == None || step == "history" && e.layout().history == 0 {
				continue
			}
			w := newWriter(c, e, io.Discard, Options{Limits: parallel, Verify: true})
			_, _ = w.Write(data)
			if err := w.Close(); !errors.Is(err, ErrVerify) {
				t.Errorf("with a fault in %s: %v", step, err)
			}
		}
	})
}

// A fullDisk takes so many bytes.
type fullDisk struct{ room int }

var errFull = errors.New("disk full")

func (d *fullDisk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	if d.room -= n; n < len(p) {
		return n, errFull
	}
	return n, nil
}

func TestWriteErrorsSurface(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		c, data := manyBlocks(c, 2)
		stream := write(t, c, data, Options{})
		for _, room := range []int{0, len(stream) / 2, len(stream) - 1} {
			w := c.NewWriter(&fullDisk{room}, Options{Limits: parallel, Verify: true})
			_, _ = w.Write(data)
			if err := w.Close(); !errors.Is(err, errFull) {
				t.Errorf("Writer with room for %d: %v", room, err)
			}
			n, err := c.NewReader(bytes.NewReader(stream), parallel).WriteTo(&fullDisk{room})
			if n != int64(room) || !errors.Is(err, errFull) {
				t.Errorf("WriteTo with room for %d: %d, %v", room, n, err)
			}
		}
	})
}

func TestUseAfterClose(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		w, r := c.NewWriter(io.Discard, Options{}), c.NewReader(bytes.NewReader(nil), parallel)
		if err := errors.Join(w.Close(), w.Close(), r.Close(), r.Close()); err != nil {
			t.Fatal(err)
		}
		_, writeErr := w.Write([]byte{1})
		_, readErr := r.Read(make([]byte, 1))
		if !errors.Is(writeErr, errClosed) || !errors.Is(readErr, errClosed) {
			t.Error(writeErr, readErr)
		}
	})
}

func TestAbandonedStreamsLeakNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	for _, c := range All() {
		c, data := manyBlocks(c, 3)
		_, _ = c.NewWriter(io.Discard, Options{Limits: parallel, Verify: true}).Write(data)
		r := c.NewReader(bytes.NewReader(write(t, c, data, Options{})), parallel)
		if _, err := io.CopyN(io.Discard, r, int64(len(data)/2)); err != nil {
			t.Fatal(err)
		}
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(10 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}

func TestMemoryBoundsBlocksInFlight(t *testing.T) {
	for _, memory := range []int64{1, 8 << 20, 32 << 20} {
		t.Run(strconv.FormatInt(memory, 10), func(t *testing.T) {
			w := Snappy.NewWriter(io.Discard, Options{Jobs: 1000, Memory: memory})
			piece := make([]byte, blockSize(Snappy))
			for n := int64(1); n < 200; n++ {
				_, _ = w.Write(piece)
				if done, _ := w.Sizes(); (n-1)*int64(len(piece))-done > memory/2 {
					t.Fatalf("only %d bytes of %d blocks are done", done, n)
				}
			}
		})
	}
}
