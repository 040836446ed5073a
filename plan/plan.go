// Package plan holds the rules of compaction: which directories are protected, which files are left,
// which belong together, what their outputs are called, and which directories are most worth the
// work. Apart from the search for tables, its functions are pure.
package plan

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/store"
)

// DefaultTargetSize is the size of outputs on a store that has no block size.
const DefaultTargetSize = 128 << 20

// The defaults of every operation that takes files away: the age below which they are left, and how
// long they stay restorable.
const (
	DefaultMinAge = 10 * time.Minute
	DefaultKeep   = 24 * time.Hour
)

// Buckets says what the user knows about files that are named like buckets.
type Buckets string

// The answers about buckets.
const (
	UnknownBuckets Buckets = ""     // such files are left
	NoBuckets      Buckets = "none" // the table is not bucketed
	KeepBuckets    Buckets = "keep" // it is bucketed, and not sorted
)

// Rules are the user's choices that bear on a plan.
type Rules struct {
	// TargetSize must be positive. A file of less than half of it is small.
	TargetSize int64
	// InPlace turns on the rules that protect files from being taken too early.
	InPlace bool
	// Files modified after Cutoff are too young to take.
	Cutoff time.Time
	// Recode is set if a codec was given, so that large files are candidates too.
	Recode  bool
	Buckets Buckets
	// GroupBy, if set, groups text files by its captures.
	GroupBy *regexp.Regexp
	// Filter is applied to paths below Root.
	Filter store.Filter
	Root   string
}

// Small reports whether a file of this size is worth merging. Any two small files fit in one output,
// and so at most one output of a group is small: that is why a second run changes nothing.
func (r *Rules) Small(size int64) bool { return size < r.TargetSize/2 }

// A File is a data file of a directory.
type File struct {
	*store.Entry
	// Sidecars are its checksum and index files.
	Sidecars []store.Entry
	// Probed holds its family, and once it has been probed its kind. Err is why it is left, if it is.
	format.Probed
	Format format.Mergeable
	// Fresh marks an output that is not yet published, and so is worth merging whatever its size.
	Fresh bool
}

// IsData reports whether readers take a file, or a directory's files, for data.
func IsData(name string) bool {
	return !store.Hidden(name) && Owner(name) == name && !strings.HasSuffix(name, "_$folder$") &&
		name != "+tmp" && !strings.HasPrefix(name, "-tmp.")
}

// Owner returns the name of the file that a sidecar describes; any other name is returned as it is.
func Owner(name string) string {
	if inner, ok := strings.CutSuffix(name, ".crc"); ok && len(inner) > 1 && inner[0] == '.' {
		name = inner[1:]
	}
	if inner, ok := strings.CutSuffix(name, codec.IndexSuffix); ok && codec.BySuffix(inner) == codec.Lzop {
		return inner
	}
	if inner, ok := strings.CutSuffix(name, validLength); ok && len(inner) > 1 {
		return strings.TrimPrefix(inner, "_")
	}
	return name
}

// SidecarNames returns the names that the checksum and the index of a file would have.
func SidecarNames(name string) []string {
	if codec.BySuffix(name) == codec.Lzop {
		return []string{"." + name + ".crc", name + codec.IndexSuffix}
	}
	return []string{"." + name + ".crc"}
}

const validLength = ".valid-length"

// marksInvalidTail reports whether e is the sidecar by which Flink says that a file's end is invalid.
func marksInvalidTail(e store.Entry) bool { return strings.HasSuffix(e.Path, validLength) }

// The reasons why files are left.
var (
	ErrExcluded = format.Refuse("it is not selected by --include and --exclude")
	ErrLarge    = format.Refuse("it is already at least half of --target-size")
	ErrAlone    = format.Refuse("no other small file here has its format, schema, codec and access rules")

	errYoung       = format.Refuse("it is younger than --min-age")
	errAloneByName = format.Refuse("no other small file here has a name like it; --group-by says which belong together")
	errSymlink     = format.Refuse("it is a symbolic link")
	errSpecial     = format.Refuse("it is a FIFO, socket or device")
	errLinked      = format.Refuse("it has several hard links")
	errOffline     = format.Refuse("it is archived, and cannot be read until it is recalled")
	errUnfinished  = format.Refuse("it is named as a file that is still being written")
	errInvalidTail = format.Refuse("a .valid-length file says that its end is invalid")
	errOffsets     = format.Refuse("Kafka Connect recovers its offset from this name")
	errBucket      = format.Refuse("it is named like a bucket; give --buckets none if the table is not bucketed, or --buckets keep if it is bucketed and not sorted")
	errRotation    = format.Refuse("it is a numbered rotation, which belongs to logrotate; --group-by overrides that")
	errNoSuffix    = format.Refuse("its suffix is not one of records; --group-by merges such text, and bale pack archives it")
	errUnmatched   = format.Refuse("its name does not match --group-by")
	errTier        = format.Refuse("it is an earlier output, much larger than the files that could join it")
)

// DataFiles returns the data files among the children of one directory, with their sidecars, in the
// order in which they merge.
func DataFiles(children []*store.Entry) []*File {
	all := make([]File, 0, len(children))
	sidecars := map[string][]store.Entry{}
	for _, e := range children {
		if name := e.Name(); e.Type != store.Directory && IsData(name) {
			all = append(all, File{Entry: e})
		} else if owner := Owner(name); owner != name && e.Type == store.Regular {
			sidecars[owner] = append(sidecars[owner], *e)
		}
	}
	files := make([]*File, len(all))
	for i := range all {
		if files[i] = &all[i]; len(sidecars) > 0 {
			files[i].Sidecars = sidecars[files[i].Name()]
		}
	}
	sortByName(files)
	return files
}

// Files is DataFiles, with Err set for the files that their metadata rules out.
func (r *Rules) Files(children []*store.Entry) []*File {
	files, family, newest := DataFiles(children), "", newestOffsets{}
	for _, f := range files {
		name := f.Name()
		if next := Family(name); next != family { // neighbours share one string
			family = next
		}
		f.Family, f.Err = family, r.screen(f, name)
		newest.offer(name, func() *File { return f })
	}
	for _, f := range newest {
		f.Err = errOffsets
	}
	return files
}

func (r *Rules) screen(f *File, name string) error {
	switch {
	case !r.Filter.Selects(store.Rel(r.Root, f.Path)):
		return ErrExcluded
	case !r.Small(f.Size) && !r.Recode:
		return ErrLarge
	case r.Buckets == UnknownBuckets && bucketOf(name).engine != "":
		return errBucket
	}
	return r.Untouchable(f)
}

var unfinishedSuffixes = []string{"._COPYING_", ".tmp", ".pending", ".in-progress", ".inprogress", ".part", ".partial", ".crdownload"}

// Untouchable returns the reason, if its metadata gives one, why f must not be taken at all.
func (r *Rules) Untouchable(f *File) error {
	name := f.Name()
	switch {
	case f.Type == store.Symlink:
		return errSymlink
	case f.Type != store.Regular:
		return errSpecial
	case f.Offline:
		return errOffline
	case slices.Contains(unfinishedSuffixes, path.Ext(name)) || strings.Contains(name, ".inprogress."):
		return errUnfinished
	case slices.ContainsFunc(f.Sidecars, marksInvalidTail):
		return errInvalidTail
	case r.InPlace && f.Links > 1:
		return errLinked
	case r.InPlace && !r.Cutoff.IsZero() && f.ModTime.After(r.Cutoff):
		return errYoung
	}
	return nil
}

// The reasons why files that are, or may be, open for writing are left.
var (
	ErrBusy      = format.Refuse("it is open for writing")
	errMaybeBusy = &format.Refusal{
		Reason:        "bale cannot tell whether it is being written; run as its owner, or give --assume-closed if nothing writes to such files",
		NeedsDecision: true,
	}
)

// Unclosed returns why an inspected file must be left to its writer, if it must.
func Unclosed(e *store.Entry, assumeClosed bool) error {
	switch {
	case e.Busy == store.BusyYes:
		return ErrBusy
	case e.Busy == store.BusyUnknown && !assumeClosed:
		return errMaybeBusy
	}
	return nil
}

// jobLife is how long a job's scratch directory is taken as a sign that it is still running.
const jobLife = 24 * time.Hour

const scratch = `(_temporary|[_-]tmp\..*|_task_tmp\..*|\.hive-staging.*|\.spark-staging-.*|__magic.*|\.distcp\.tmp\..*|_impala_insert_staging)/?`

// JobInFlight returns why a directory must wait, if one of its children shows a job writing there.
func JobInFlight(children []store.Entry, now time.Time) error {
	for _, e := range children {
		if !IsData(e.Name()) && marked(scratch, e) && (e.ModTime.IsZero() || now.Sub(e.ModTime) < jobLife) {
			return &format.Refusal{Reason: fmt.Sprintf("%s shows that a job may be writing here; remove it if that job has ended", e.Name())}
		}
	}
	return nil
}

// IsPartition reports whether dir is named key=value, so that jobs write to it from the directory above.
func IsPartition(dir string) bool { return strings.Contains(path.Base(dir), "=") }

// JobAbove is JobInFlight for the table of which dir is a partition, if it is one.
func JobAbove(ctx context.Context, dir store.Location, now time.Time) (why, err error) {
	for ; IsPartition(dir.Path) && why == nil && err == nil; dir = dir.Dir() {
		var markers []store.Entry
		markers, err = ancestorMarkers(ctx, dir.Dir())
		why = JobInFlight(markers, now)
	}
	return why, err
}
