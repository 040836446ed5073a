// Package format is the seam between bale and file formats. A format sees only io interfaces, never
// a store. Its errors give the cause and, if it helps, an offset; callers add the file's name.
package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/work"
)

// A Format recognises and checks files of one kind. It may also be Mergeable and Readable.
type Format interface {
	// Name is short and lower case, such as "parquet".
	Name() string
	// Match reports whether a file that starts with head is of this format. head holds HeadSize
	// bytes, or the whole file if that is shorter.
	Match(head []byte) bool
	// Check decodes all of f and reports any damage.
	Check(f File, limits work.Limits) error
}

// Ambiguous is a format whose magic can also start a text file.
type Ambiguous interface {
	Format
	// Confirm looks further into a file that Match accepted.
	Confirm(f File) (bool, error)
}

// HeadSize is how much of a file Match sees.
const HeadSize = 64

// Mergeable is a format whose files can be compacted. Probe and Load are called concurrently.
type Mergeable interface {
	Format
	// Probe reads as little of f as it can to tell which files it may be merged with. A sound
	// file that must be left gives a *Refusal; any other error means damage.
	Probe(f File, o Options) (Kind, error)
	// Load checks all of f, and does the share of merging that needs no other input, so that Add
	// cannot fail on account of f. kind is that of the group's first file. f stays readable, and
	// its bytes unchanged, until the part is released. A part holds at most o.PartMemory() bytes
	// of its own; Add reads a larger input again.
	Load(f File, kind Kind, o Options) (Part, error)
	// NewMerger starts one output for parts of the given kind.
	NewMerger(w io.Writer, kind Kind, o Options) (Merger, error)
}

// A Kind is a set of files that may be merged.
type Kind struct {
	// Key is equal exactly for files that may be merged: it covers the full schema and all
	// metadata that bears meaning, and the inputs' codec unless Options.Codec replaces it. One is
	// held for each file, so a long description is passed through Digest.
	Key string
	// Label describes the kind to a user, such as "parquet, snappy, 8 columns".
	Label string
	// Recode is set if Options.Codec asks for another codec than the file has, so that the file
	// is worth rewriting even if it is large or alone.
	Recode bool
	// Codec is the name of the output's codec as the format spells it in file names, such as
	// "snappy" in x.snappy.parquet; it is empty if the codec is the inputs' own.
	Codec string
	// Cut is set if the file is too large for one output, and is worth rewriting as several.
	Cut bool
	// Naming says what files' names add to the evidence that they belong together.
	Naming Naming
	// Caution, if not empty, is a consequence that the user must accept before a change in place.
	Caution string
	// Detail is the format's own. It must not refer to the file's bytes.
	Detail any
}

// Naming is the part that names play in grouping files of one kind.
type Naming uint8

// The parts that names can play. A pattern given by the user overrides all but NamesIgnored.
const (
	NamesIgnored  Naming = iota // the content is proof enough
	NamesOptional               // likewise, but a pattern may divide the files
	NamesAlike                  // the names must match apart from numbers
	NamesRequired               // only a pattern can show that the files belong together
)

// A Settler is a Mergeable for which one file is not always evidence enough.
type Settler interface {
	// Settle sees the probed files of one directory, and may give each another kind or an error.
	Settle(files []*Probed)
}

// Probed is the outcome of Probe.
type Probed struct {
	// Family is equal for files whose names match apart from numbers.
	Family string
	// Kind is shared among files, and is replaced instead of changed.
	Kind *Kind
	Err  error
}

// Options are the user's choices that bear on merging.
type Options struct {
	// Limits bound one merger and its parts.
	work.Limits
	// Codec is the output's codec; nil keeps the inputs' own.
	Codec *codec.Codec
	// TargetSize is the size on disk that outputs should approach.
	TargetSize int64
	// HeaderLines is the number of header lines of delimited text; nil decides from the data.
	HeaderLines *int
	// RunMemory, if positive, is the limit of the whole run, of which Limits is a share. Something
	// that cannot be divided, such as one page, is refused by this rather than by the share.
	RunMemory int64
	// MaxPart, if positive, lowers PartMemory for one call of Load.
	MaxPart int64
}

// PartMemory is the most that one loaded part may hold. A few parts per job exist at once.
func (o Options) PartMemory() int64 {
	l := o.OrDefault()
	most := l.Memory / int64(16*l.Jobs)
	if o.MaxPart > 0 {
		return min(most, o.MaxPart)
	}
	return most
}

// A Part is an input that has been checked and is ready to be added to an output.
type Part interface {
	// Release is called once the part has been added or given up. A merger keeps no reference to
	// the part's file or bytes after Add returns.
	Release()
}

// A Merger writes one output from parts, given in order by one goroutine. One that is abandoned
// without Close leaks nothing.
type Merger interface {
	// Fits reports whether p is likely to keep the output within the target size. The first
	// part is added whatever the answer.
	Fits(p Part) (bool, error)
	// Add appends the records of p. A format that can cut an input may return ErrFull; the
	// caller then closes this merger and adds the same part, which remembers its place, to a new one.
	Add(p Part) error
	// Close finishes the output. By the time it returns, or else in Merged.Check, the format has
	// shown that what it wrote holds the inputs' records: copied blocks by checksum, rebuilt data
	// by decoding it. The caller shows that the store holds the bytes written.
	Close() (Merged, error)
}

// ErrFull is returned by Merger.Add when the output filled up in the middle of a part.
var ErrFull = errors.New("output is full")

// Merged describes a finished output.
type Merged struct {
	// Check, if not nil, is given the output as read back from the store.
	Check func(File) error
	// Sidecars maps a suffix, such as ".index", to the content of a file that goes beside the output.
	Sidecars map[string][]byte
	// Notes are sentences for the closing summary, such as what could not be kept.
	Notes []string
}

// A Refusal is the reason why a sound file is not merged.
type Refusal struct { //nolint:errname // It is a verdict on a sound file, which travels as an error.
	// Reason completes "left because ...", and names the flag or command that would help.
	Reason string
	// NeedsDecision is set if the user must choose, as opposed to the file being left by rule.
	NeedsDecision bool
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns the Refusal of a file that is left by rule.
func Refuse(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

// Skip accounts for a path that was left because of err, which is a failure unless it is a Refusal
// by rule.
func Skip(path string, err error) work.Skip {
	skip := work.Failure(path, err)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		skip.Failed = refusal.NeedsDecision
	}
	return skip
}

// Readable is a format whose records can be read.
type Readable interface {
	Format
	// Records reads the records that belong to the split of f that starts at offset and has the
	// given length. Splits that tile the file yield each record exactly once.
	Records(f File, offset, length int64, limits work.Limits) (Records, error)
}

// Records is a sequence of records.
type Records interface {
	// Next returns the next record, valid until the following call, or io.EOF after the last.
	Next() (Record, error)
	io.Closer
}

// A Record is one line, pair or row, in the form in which it is shown.
type Record struct {
	// Key is nil if the format has no keys.
	Key []byte
	// Value is a line without its end, a Writable as Java prints it, or a row as JSON.
	Value []byte
	// Offset is where the record, or the block that holds it, starts in the file.
	Offset int64
}
