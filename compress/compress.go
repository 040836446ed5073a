// Package compress compresses, decompresses and indexes files on any store.
//
// Each output goes beside its source, which is kept. It is written under a hidden name, made durable
// and read back before it gets its real name, so an interrupted run leaves nothing partial in sight.
// Running again finishes the job: an output that already holds the right content is left as it is.
package compress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// Options are the choices that all three operations share.
type Options struct {
	work.Limits
	// Filter selects among the files below a directory.
	Filter store.Filter
	// Force lets an output replace a file with other content. An index needs no such leave.
	Force    bool
	Progress work.Progress
	// Engine, if set, reads the files for Index. This process still lists them and writes the indexes.
	Engine engine.Engine
}

// A Result sums up an operation.
type Result struct {
	// Files counts the outputs written. The sizes are theirs and their sources'.
	Files       int64 `json:"files"`
	BytesBefore int64 `json:"bytes_before"`
	BytesAfter  int64 `json:"bytes_after"`
	// Replaced counts those of Files that took the place of another file.
	Replaced int64 `json:"replaced"`
	// UpToDate counts the outputs that were there already, and right.
	UpToDate int64 `json:"up_to_date"`
	// Output is the path of the output, if just one was written.
	Output string `json:"output,omitempty"`
	// Skipped lists the files that have no output. One that was asked for by name is a failure.
	Skipped []work.Skip `json:"skipped"`
}

// Compress writes FILE plus c's suffix for each of paths, and for each file below those that are
// directories. With codec.Lzop it writes the index too. Hidden files, compressed files, containers
// such as Parquet and tables with their own log are left. What goes wrong with one file is in
// Result.Skipped, and does not stop the rest.
func Compress(ctx context.Context, paths []store.Location, c codec.Codec, o Options) (*Result, error) {
	if c == codec.None {
		return nil, errors.New("the codec none does not compress")
	}
	return run(ctx, paths, o, operation{do: func(ctx context.Context, t *task) error { return t.compress(ctx, c) }})
}

// Decompress writes FILE for each compressed FILE.ext among and below paths. It tells the codec by
// the content.
func Decompress(ctx context.Context, paths []store.Location, o Options) (*Result, error) {
	return run(ctx, paths, o, operation{do: func(ctx context.Context, t *task) error { return t.decompress(ctx) }})
}

func (t *task) compress(ctx context.Context, c codec.Codec) error {
	if found := codec.Detect(t.source.Name(), t.head); found != codec.None && t.source.Size > 0 {
		return format.Refuse("it is compressed already; 'bale compact --codec' changes a codec")
	}
	if codec.BySuffix(t.source.Name()) != codec.None {
		return format.Refuse("its suffix says that it is compressed already")
	}
	if f, err := formats.Detect(t.file); err != nil {
		return err
	} else if _, isText := f.(text.Format); !isText {
		return format.Refuse("%s is compressed from within, and unreadable if compressed whole; use 'bale compact --codec'", f.Name())
	}
	var index []byte
	err := t.write(ctx, output{
		name: t.source.Name() + c.Suffix(), from: codec.None, to: c,
		fill: func(w io.Writer) (err error) {
			index, err = encode(w, t.content(), c, t.limits)
			return err
		},
	})
	if err != nil || c != codec.Lzop {
		return err
	}
	return t.indexOutput(ctx, index)
}

func (t *task) decompress(ctx context.Context) error {
	name := t.source.Name()
	c, plainName := codec.Detect(name, t.head), withoutSuffix(name)
	switch {
	case c == codec.None && codec.BySuffix(name) != codec.None:
		return fmt.Errorf("its suffix says %s, but its content does not", codec.BySuffix(name))
	case c == codec.None:
		return format.Refuse("it is not compressed")
	case plainName == "":
		return format.Refuse("its name has no codec's suffix to remove; 'bale cat' prints its content")
	}
	return t.write(ctx, output{
		name: plainName, from: c, to: codec.None,
		fill: func(w io.Writer) error { return decode(w, t.content(), c, t.limits) },
	})
}

// otherSuffixes are those that tools besides Hadoop use, each with what replaces it.
var otherSuffixes = map[string]string{
	".gzip": "", ".zstd": "", ".bzip2": "", ".bz": "", ".zlib": "", ".zz": "", ".sz": "",
	".tgz": ".tar", ".tbz2": ".tar", ".tzo": ".tar", ".tzst": ".tar",
}

// withoutSuffix returns the name for the content of a compressed file, or "" if there is none.
func withoutSuffix(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || strings.Trim(name[:dot], ".") == "" {
		return ""
	}
	if instead, ok := otherSuffixes[strings.ToLower(name[dot:])]; ok || codec.BySuffix(name) != codec.None {
		return name[:dot] + instead
	}
	return ""
}
