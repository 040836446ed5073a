// Package advise measures the codecs on a sample of the user's own data, and recommends one for each
// way of using it, with the settings that select it in MapReduce, Hive, Pig and Spark.
package advise

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// DefaultBudget is how long Measure goes on taking new pieces of the sample.
const DefaultBudget = 15 * time.Second

// Options are the choices of Measure.
type Options struct {
	// Filter selects among the files below a directory.
	Filter store.Filter
	// Budget is the time after listing from which no new piece is begun; 0 means DefaultBudget.
	Budget   time.Duration
	Progress work.Progress
}

// Advice is what Measure found.
type Advice struct {
	// Files and Bytes count all that was listed.
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// StoredBytes estimates the part of Bytes that the advice is about, without containers such as
	// Parquet and files that could not be read. RawBytes estimates that part when decompressed.
	StoredBytes int64 `json:"stored_bytes"`
	RawBytes    int64 `json:"raw_bytes"`
	// SampleFiles and SampleBytes count what was measured, after decompressing it.
	SampleFiles     int64            `json:"sample_files"`
	SampleBytes     int64            `json:"sample_bytes"`
	Trials          []Trial          `json:"codecs"`
	Recommendations []Recommendation `json:"recommendations"`
	Skipped         []work.Skip      `json:"skipped"`
}

// A Trial is how one codec did at one level. Speeds are bale's own, in raw bytes a second on one
// core, and zero for codec.None.
type Trial struct {
	Codec codec.Codec `json:"codec"`
	// Ratio is the raw size over the compressed size.
	Ratio           float64 `json:"ratio"`
	ProjectedBytes  int64   `json:"projected_bytes"`
	CompressSpeed   float64 `json:"compress_bytes_per_second"`
	DecompressSpeed float64 `json:"decompress_bytes_per_second"`
}

// ErrNoData reports that there was nothing to measure.
var ErrNoData = errors.New("found no data to measure")

// Measure samples the files among and below paths, decompressing those that are compressed, and
// tries each codec on the sample. Small files are taken together, as compaction would leave them.
// With ErrNoData, Advice.Skipped says what was left out.
func Measure(ctx context.Context, paths []store.Location, o Options) (*Advice, error) {
	if err := o.Filter.Validate(); err != nil {
		return nil, err
	}
	if o.Budget <= 0 {
		o.Budget = DefaultBudget
	}
	progress := work.OrSilent(o.Progress)
	s := newSampler()
	if err := s.list(ctx, paths, o.Filter); err != nil {
		return nil, err
	}
	// Shuffled, the pieces that fit in the budget are still spread over all of the data.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.pieces), func(i, j int) { s.pieces[i], s.pieces[j] = s.pieces[j], s.pieces[i] })
	for _, p := range s.pieces {
		progress.Found(int64(len(p.parts)), p.size)
	}

	b := newBench()
	deadline := time.Now().Add(o.Budget)
	for _, p := range s.pieces {
		if b.raw > 0 && time.Now().After(deadline) {
			break
		}
		if err := b.add(ctx, s.read(ctx, p)); err != nil {
			return nil, err
		}
		progress.Done(int64(len(p.parts)), p.size)
	}
	advice := &Advice{Files: s.files, Bytes: s.bytes, SampleFiles: int64(len(s.sampled)), SampleBytes: b.raw, Skipped: s.skipped}
	if b.raw == 0 {
		return advice, ErrNoData
	}
	scale := float64(s.bytes) / float64(b.covered)
	advice.StoredBytes, advice.RawBytes = rounded(float64(b.stored)*scale), rounded(b.content*scale)
	advice.Trials = b.trials(scale)
	advice.Recommendations = recommend(advice.Trials)
	return advice, nil
}

func rounded(f float64) int64 { return int64(f + 0.5) }
