// Package formattest drives a format in tests as compaction does, without a store.
package formattest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/bale/bale/format"
	"github.com/bale/bale/work"
)

// ErrAfterLoad marks a failure that came after Load had accepted the inputs. No input, however
// damaged, may cause one.
var ErrAfterLoad = errors.New("failed after Load")

// Stored returns a file that is not known to be in memory, as a large one would be.
func Stored(data []byte) format.File {
	return format.File{Name: "stored", Size: int64(len(data)), ReaderAt: bytes.NewReader(data)}
}

// An Output is a merged file that has passed its check.
type Output struct {
	Data []byte
	format.Merged
}

// Merge merges files of one kind, starting a new output whenever one is full.
func Merge(f format.Mergeable, o format.Options, files ...format.File) ([]Output, error) {
	kind, err := f.Probe(files[0], o)
	if err != nil {
		return nil, err
	}
	run := run{format: f, kind: kind, options: o}
	for _, file := range files {
		part, err := f.Load(file, kind, o)
		if err != nil {
			return nil, err
		}
		err = run.add(part)
		if part.Release(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrAfterLoad, err)
		}
	}
	if err := run.finish(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAfterLoad, err)
	}
	return run.outputs, nil
}

type run struct {
	format  format.Mergeable
	kind    format.Kind
	options format.Options
	merger  format.Merger
	written *bytes.Buffer
	outputs []Output
}

func (r *run) add(part format.Part) (err error) {
	if r.merger == nil {
		r.written = new(bytes.Buffer)
		if r.merger, err = r.format.NewMerger(r.written, r.kind, r.options); err != nil {
			return err
		}
		return r.merger.Add(part)
	}
	fits, err := r.merger.Fits(part)
	if err != nil {
		return err
	}
	if fits {
		return r.merger.Add(part)
	}
	if err := r.finish(); err != nil {
		return err
	}
	return r.add(part)
}

func (r *run) finish() error {
	merged, err := r.merger.Close()
	if err == nil && merged.Check != nil {
		err = merged.Check(Stored(r.written.Bytes()))
	}
	r.merger, r.outputs = nil, append(r.outputs, Output{r.written.Bytes(), merged})
	return err
}

// Values returns the values of a split's first records, up to limit of them.
func Values(f format.Readable, file format.File, offset, length int64, limit int) ([]string, error) {
	records, err := f.Records(file, offset, length, work.Limits{})
	if err != nil {
		return nil, err
	}
	defer records.Close()
	var values []string
	for len(values) < limit {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return values, err
		}
		values = append(values, string(record.Value))
	}
	return values, nil
}
