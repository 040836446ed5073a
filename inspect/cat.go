package inspect

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/format/tfile"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Cat writes the decoded content of each file, and of the data files below each directory, to w:
// text as it is, a SequenceFile as tab-separated pairs, Avro and Parquet as JSON Lines, a HAR or TFile
// as its members. A path may lead into an archive, as in x.map/member. It returns
// the files that it could not read to their end; the error is that of w or ctx.
func Cat(ctx context.Context, w io.Writer, paths []store.Location, o Options) (skipped []work.Skip, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	emit := func(t target) error {
		readErr := t.show(ctx, out, o.Limits)
		_, err := out.Write(nil)
		if err = cmp.Or(err, ctx.Err()); err == nil && readErr != nil {
			skipped = append(skipped, work.Failure(t.url(), readErr))
		}
		return err
	}
	if jobs := o.fetchers(ctx, paths); jobs > 0 {
		all := func(yield func(target) bool) { o.targets(ctx, paths, yield) }
		_ = pipeline.Map(ctx, all, jobs, 2*jobs, func(t target) target { return t.fetch(ctx) }, emit) // out and ctx keep their errors
	} else {
		o.targets(ctx, paths, func(t target) bool { return emit(t) == nil })
	}
	return skipped, cmp.Or(out.Flush(), ctx.Err())
}

func (t target) show(ctx context.Context, w *bufio.Writer, limits work.Limits) error {
	if t.archived {
		return t.showArchive(ctx, w, limits)
	}
	return t.read(ctx, func(f format.File) error {
		if detected, _ := formats.Detect(f); detected == (tfile.Format{}) {
			return t.showArchive(ctx, w, limits)
		}
		return show(w, f, limits)
	})
}

func show(w *bufio.Writer, f format.File, limits work.Limits) error {
	detected, err := formats.Detect(f)
	if err != nil {
		return err
	}
	if detected == (text.Format{}) {
		return text.Decode(w, f, limits)
	}
	readable, ok := detected.(format.Readable)
	if !ok {
		return fmt.Errorf("bale can verify and compact %s files, but not print their rows", detected.Name())
	}
	records, err := readable.Records(f, 0, f.Size, limits)
	if err != nil {
		return err
	}
	defer records.Close()
	for {
		r, err := records.Next()
		if err == io.EOF { //nolint:errorlint // A clean end is never wrapped.
			return nil
		} else if err != nil {
			return err
		}
		if r.Key != nil {
			_, _ = w.Write(r.Key)
			_ = w.WriteByte('\t')
		}
		_, _ = w.Write(r.Value)
		if err := w.WriteByte('\n'); err != nil { // a bufio.Writer keeps its first error
			return err
		}
	}
}
