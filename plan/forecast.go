package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/store"
)

// A Forecast is what compacting a directory would do.
type Forecast struct {
	// Removed is the fall in the number of files.
	Removed int64
	// Rewritten is the bytes that are read and written again.
	Rewritten int64
}

// Rank orders forecasts by the files removed for each byte rewritten, best first. A directory costs
// something however small it is, so that a few empty files do not outrank everything.
func Rank(a, b Forecast) int {
	const overhead = 1 << 20
	worth := func(f Forecast) float64 { return float64(f.Removed) / float64(f.Rewritten+overhead) }
	return cmp.Compare(worth(b), worth(a))
}

// A Forecaster makes the Forecast of one directory while it is listed, in any order, and holds only
// the few files whose fate depends on those to come. It judges by each file's own metadata, so Removed
// is a bound: files whose suffixes and access rules are equal are taken to be of one kind.
type Forecaster struct {
	rules   *Rules
	verdict func(e *store.Entry, left error)

	kinds map[groupKey]*kind
	// latest is the kind of the last file, which the next most likely shares.
	latest *kind
	newest newestOffsets
}

// A kind is the files that might be merged together.
type kind struct {
	access store.Access
	// suffixes are those of the latest name, if it has any besides a codec's.
	suffixes     string
	files, bytes int64
	// undecided are the earlier outputs, and the first other file until a second one joins it.
	undecided Group
	others    int
}

// Forecaster starts a forecast. verdict, unless nil, is called once for each file, with the reason if
// it would be left. It must not keep the entry.
func (r *Rules) Forecaster(verdict func(e *store.Entry, left error)) *Forecaster {
	if verdict == nil {
		verdict = func(*store.Entry, error) {}
	}
	return &Forecaster{rules: r, verdict: verdict, kinds: map[groupKey]*kind{}, newest: newestOffsets{}}
}

// Add takes a file whose name passes IsData. It does not keep e.
func (f *Forecaster) Add(e *store.Entry) {
	name := e.Name()
	if displaced, held := f.newest.offer(name, func() *File { return detach(e) }); displaced != nil {
		e, name = displaced.Entry, displaced.Name()
	} else if held {
		return
	}
	left := f.rules.screen(&File{Entry: e}, name)
	name, tagged := untag(name)
	if left == nil {
		left = f.findKind(name, e)
	}
	if left != nil {
		f.verdict(e, left)
		return
	}
	k := f.latest
	k.files, k.bytes = k.files+1, k.bytes+e.Size
	if !tagged && !isHiveCopy(name) {
		if k.others++; k.others > 1 {
			f.verdict(e, nil)
			return
		}
	}
	k.undecided = append(k.undecided, detach(e))
}

func detach(e *store.Entry) *File { return &File{Entry: new(*e)} }

var errNoRecords = format.Refuse("it is a document or a binary file; bale pack can archive it")

var binarySuffixes = strings.Fields(`.jpg .jpeg .png .gif .webp .bmp .tif .tiff .ico .pdf .doc .docx .xls .xlsx .ppt .pptx
	.mp3 .wav .flac .ogg .mp4 .mov .avi .mkv .zip .jar .tar .tgz .class .pyc .so .dcm .npy .npz .pkl`)

// findKind sets latest to the kind of a file, whose name has no tag.
func (f *Forecaster) findKind(name string, e *store.Entry) error {
	if k := f.latest; k != nil && k.suffixes != "" && len(name) > len(k.suffixes) && strings.HasSuffix(name, k.suffixes) &&
		e.Access == k.access && f.rules.Buckets != KeepBuckets {
		return nil
	}
	stem, compressed := text.SplitCodecSuffix(name)
	stem, suffix := text.SplitSuffix(stem)
	switch {
	case compressed == "" && (text.NamesDocument(name) || slices.Contains(binarySuffixes, strings.ToLower(suffix))):
		return errNoRecords
	case f.rules.GroupBy == nil && isRotation(name):
		return errRotation
	}
	key := groupKey{kind: strings.ToLower(name[len(stem):]), access: e.Access, bucket: f.rules.keptBucket(e.Name())}
	if f.rules.Recode {
		key.kind = strings.ToLower(suffix)
	}
	if f.kinds[key] == nil {
		f.kinds[key] = &kind{access: e.Access}
	}
	if f.latest = f.kinds[key]; suffix != "" {
		f.latest.suffixes = name[len(stem):]
	}
	return nil
}

// End gives the verdicts that had to wait, and returns the forecast.
func (f *Forecaster) End() (sum Forecast) {
	for _, newest := range f.newest {
		f.verdict(newest.Entry, errOffsets)
	}
	for _, k := range f.kinds {
		k.undecided.leaveLargeOutputs(k.files, k.bytes)
		for _, file := range k.undecided {
			if file.Err != nil {
				k.files, k.bytes = k.files-1, k.bytes-file.Size
			}
		}
		for _, file := range k.undecided {
			if file.Err == nil && k.files == 1 {
				file.Err = ErrAlone
			}
			f.verdict(file.Entry, file.Err)
		}
		if k.files > 1 {
			fewestOutputs := max((k.bytes+f.rules.TargetSize-1)/f.rules.TargetSize, 1)
			sum.Removed += max(k.files-fewestOutputs, 0)
			sum.Rewritten += k.bytes
		}
	}
	return sum
}
