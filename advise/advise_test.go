package advise

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func events(r *rand.Rand, size int) []byte {
	var p []byte
	for len(p) < size {
		p = fmt.Appendf(p, "user%d\tGET /item/%d\t200\n", r.IntN(50), r.IntN(1000))
	}
	return p
}

func encoded(tb testing.TB, c codec.Codec, data []byte) []byte {
	tb.Helper()
	stream, err := c.Encode(nil, data)
	if err != nil {
		tb.Fatal(err)
	}
	return stream
}

func measure(tb testing.TB, budget time.Duration, files map[string][]byte) (*Advice, error) {
	tb.Helper()
	dir := store.Location{Store: storetest.NewDisk(), Path: "/data"}
	for name, content := range files {
		storetest.Put(tb, dir.Join(name), string(content))
	}
	return Measure(tb.Context(), []store.Location{dir}, Options{Budget: budget})
}

func wantNear(tb testing.TB, what string, got int64, want int) {
	tb.Helper()
	if math.Abs(float64(got)/float64(want)-1) > 0.05 {
		tb.Errorf("%s: got %d, want about %d", what, got, want)
	}
}

func TestProjectsSizesOfMixedFiles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	plain, packed := events(r, 100_000), events(r, 200_000)
	files := map[string][]byte{
		"a.log": plain, "b.log.gz": encoded(t, codec.Gzip, packed), "_SUCCESS": nil, ".hidden/c": plain,
		"d.seq": []byte("SEQ\x06" + strings.Repeat("x", 50_000)), "cut.gz": encoded(t, codec.Gzip, packed)[:900],
	}
	advice, err := measure(t, 0, files)
	if err != nil || advice.Files != 4 || advice.SampleFiles != 2 || len(advice.Skipped) != 2 || !advice.Skipped[0].Failed || advice.Skipped[1].Failed {
		t.Fatalf("got %+v and error %v", advice, err)
	}
	wantNear(t, "stored", advice.StoredBytes, len(plain)+len(files["b.log.gz"]))
	for _, trial := range advice.Trials {
		wantNear(t, trial.Codec.String(), trial.ProjectedBytes, len(encoded(t, trial.Codec, slices.Concat(plain, packed))))
	}
}

func TestTheBudgetEndsTheSampleButNotTheProjection(t *testing.T) {
	data := events(rand.New(rand.NewPCG(2, 2)), 3*pieceSize)[:3*pieceSize]
	advice, err := measure(t, time.Nanosecond, map[string][]byte{"a": data})
	if err != nil || advice.SampleBytes != pieceSize {
		t.Fatalf("sampled %d bytes, with error %v", advice.SampleBytes, err)
	}
	wantNear(t, "snappy", advice.Trials[1].ProjectedBytes, len(encoded(t, codec.Snappy, data)))
}

func TestPiecesAreSpreadEvenly(t *testing.T) {
	s := newSampler()
	starts := map[string]int64{}
	r := rand.New(rand.NewPCG(3, 3))
	for i := range 20_000 {
		file := store.Entry{Path: fmt.Sprint(i), Size: r.Int64N(1 << r.IntN(27))}
		starts[file.Path] = s.bytes
		s.add(nil, file)
	}
	if len(s.pieces) < maxPieces/2 || len(s.pieces) > maxPieces || int64(len(s.pieces))*s.stride < s.bytes {
		t.Fatalf("%d pieces at a stride of %d, in %d bytes", len(s.pieces), s.stride, s.bytes)
	}
	for i, p := range s.pieces {
		if at := starts[p.parts[0].file.Path] + p.parts[0].offset; at != int64(i)*s.stride || p.size != pieceSize {
			t.Errorf("piece %d has %d bytes at %d", i, p.size, at)
		}
	}
}

func TestNoData(t *testing.T) {
	if _, err := measure(t, 0, map[string][]byte{"empty": nil, "empty.gz": encoded(t, codec.Gzip, nil)}); !errors.Is(err, ErrNoData) {
		t.Errorf("got error %v", err)
	}
}

func TestRecommendations(t *testing.T) {
	// Speeds in MB/s, and the ratio on text.
	measured := map[string][3]float64{
		"none": {0, 0, 1}, "snappy": {400, 1000, 2}, "lz4:1": {700, 3000, 2}, "lzop": {800, 2500, 2.1},
		"gzip:6": {100, 400, 3.6}, "zstd:3": {150, 1200, 3.8}, "zstd:19": {10, 1200, 4.45}, "bzip2": {20, 60, 4.5},
	}
	for want, ratio := range map[string]func(onText float64) float64{
		"zstd:3 lzop lz4:1 zstd:19": func(onText float64) float64 { return onText },
		"none none none none":       func(float64) float64 { return 1 },
	} {
		var trials []Trial
		for name, m := range measured {
			c, err := codec.Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			trials = append(trials, Trial{Codec: c, CompressSpeed: m[0] * 1e6, DecompressSpeed: m[1] * 1e6, Ratio: ratio(m[2])})
		}
		var got []string
		for _, r := range recommend(trials) {
			got = append(got, r.Codec.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
