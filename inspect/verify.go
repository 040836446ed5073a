package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/internal/storefile"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// A Result is the account of a Verify.
type Result struct {
	// Files and Bytes count the files that are sound.
	Files   int64       `json:"files"`
	Bytes   int64       `json:"bytes"`
	Skipped []work.Skip `json:"skipped"`
}

// Verify decodes each file, and the data files below each directory, and checks their checksum and
// index files. Damage is in the result's Skipped; the error is that of ctx.
func Verify(ctx context.Context, paths []store.Location, o Options) (*Result, error) {
	v, progress, jobs := &Result{Skipped: []work.Skip{}}, work.OrSilent(o.Progress), o.OrDefault().Jobs
	limits := o.Share(jobs)
	jobs = max(jobs, o.fetchers(ctx, paths))
	large := make(chan struct{}, limits.Jobs)
	all := func(yield func(target) bool) { o.targets(ctx, paths, yield) }
	err := pipeline.Map(ctx, all, jobs, 16*jobs, func(t target) target {
		if t.Size > smallFile {
			large <- struct{}{}
			defer func() { <-large }()
		}
		if t.archived {
			t.err = t.verifyArchive(ctx, limits)
		} else {
			t.err = t.read(ctx, func(f format.File) error { return t.verify(ctx, f, limits) })
		}
		return t
	}, func(t target) error {
		progress.Done(1, t.Size)
		if t.err == nil {
			v.Files, v.Bytes = v.Files+1, v.Bytes+t.Size
			return nil
		}
		v.Skipped = append(v.Skipped, format.Skip(t.url(), t.err))
		return nil
	})
	return v, err
}

func (t target) verify(ctx context.Context, f format.File, limits work.Limits) error {
	detected, err := formats.Detect(f)
	if err != nil {
		return err
	}
	if err := detected.Check(f, limits); err != nil {
		return err
	}
	for _, e := range t.Sidecars {
		if e.Path == t.Path+codec.IndexSuffix {
			if _, err := storefile.ReadIndex(ctx, t.store, f, e, limits.Jobs); errors.Is(err, codec.ErrStaleIndex) {
				return fmt.Errorf("stale index: %w; bale index replaces it", err)
			} else if err != nil {
				return err
			}
		}
	}
	return storefile.CheckSums(ctx, t.store, f, t.Sidecars)
}
