package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/store"
)

// A Group is files to be merged, in order, into as few outputs as their size allows.
type Group []*File

// Size returns the bytes of all the files.
func (g Group) Size() (bytes int64) {
	for _, f := range g {
		bytes += f.Size
	}
	return bytes
}

// Namesake returns the file that an output is named after if it starts with first: an empty file
// gives way to the next one that has records.
func (g Group) Namesake(first *File) *File {
	if first == g[0] {
		return g[max(slices.IndexFunc(g, func(f *File) bool { return f.Size > 0 }), 0)]
	}
	return first
}

// Caution returns a consequence of merging the group that the user must accept in place, or "".
func (g Group) Caution() string {
	indexed := false
	for _, f := range g {
		if f.Kind.Caution != "" {
			return f.Kind.Caution
		}
		indexed = indexed || f.Fresh || slices.ContainsFunc(f.Sidecars, func(e store.Entry) bool { return strings.HasSuffix(e.Path, codec.IndexSuffix) })
	}
	if !indexed && g[0].Format == (text.Format{}) && g[0].Kind.Codec == codec.Lzop.Name() {
		return "these .lzo files have no index and the output will, which a table must then read with an LZO input format: plain TextInputFormat takes an index for data"
	}
	return ""
}

type groupKey struct {
	format, kind string
	names        string
	bucket       bucket
	access       store.Access
}

// Groups divides the probed files that have no Err into groups, and sets the Err of those that end
// up in none.
func (r *Rules) Groups(files []*File) []Group {
	settle(files)
	groups := r.divide(files)
	for i, g := range groups {
		g.leaveLargeOutputs(int64(len(g)), g.Size())
		groups[i] = slices.DeleteFunc(g, func(f *File) bool { return f.Err != nil })
	}
	return slices.DeleteFunc(groups, func(g Group) bool {
		if len(g) == 1 && !g[0].rewriteAlone() {
			g[0].Err = g[0].whyAlone()
			return true
		}
		return false
	})
}

func (r *Rules) keyOf(f *File) (groupKey, error) {
	if !r.Small(f.Size) && !f.rewriteAlone() {
		return groupKey{}, ErrLarge
	}
	names, err := r.nameKey(f)
	return groupKey{f.Format.Name(), f.Kind.Key, names, r.keptBucket(f.Name()), f.Access}, err
}

func (r *Rules) keptBucket(name string) bucket {
	if r.Buckets != KeepBuckets {
		return bucket{}
	}
	return bucketOf(name)
}

// settle lets each format look at all of its files together.
func settle(files []*File) {
	probed := map[format.Settler][]*format.Probed{}
	for _, f := range files {
		if settler, ok := f.Format.(format.Settler); ok && f.Err == nil {
			probed[settler] = append(probed[settler], &f.Probed)
		}
	}
	for settler, files := range probed {
		settler.Settle(files)
	}
}

func (r *Rules) nameKey(f *File) (string, error) {
	name, _ := untag(f.Name())
	switch naming := f.Kind.Naming; {
	case naming == format.NamesIgnored:
		return "", nil
	case r.GroupBy != nil:
		captures := r.GroupBy.FindStringSubmatch(name)
		if captures == nil {
			return "", errUnmatched
		}
		return strings.Join(captures[1:], "/"), nil
	case naming == format.NamesRequired:
		return "", errNoSuffix
	case isRotation(name):
		return "", errRotation
	case naming == format.NamesOptional:
		return "", nil
	}
	return r.family(f), nil
}

// family treats all of an engine's names for buckets, and the names of their outputs, as alike.
func (r *Rules) family(f *File) string {
	if r.Buckets == UnknownBuckets {
		return f.Family
	}
	const hive, spark = `0[_-]0(_copy_\w+|_0_0_0_0_\w+)?`, `part-0-0(_0)?\.c0`
	switch stem, _ := text.SplitSuffix(f.Family); {
	case bucketOf(f.Name()).engine != "", patterns(hive).MatchString(stem), patterns(spark).MatchString(stem):
		return "bucket"
	default:
		return f.Family
	}
}

func (r *Rules) divide(files []*File) []Group {
	var groups []Group
	index, last, at := map[groupKey]int{}, groupKey{}, 0
	for _, f := range files {
		if f.Err != nil {
			continue
		}
		var key groupKey
		if key, f.Err = r.keyOf(f); f.Err != nil {
			continue
		}
		if key != last || groups == nil { // most files are like the one before
			var ok bool
			if at, ok = index[key]; !ok {
				at, index[key], groups = len(groups), len(groups), append(groups, nil)
				if at == 0 { // which is often the only one
					groups[0] = make(Group, 0, len(files))
				}
			}
			last = key
		}
		groups[at] = append(groups[at], f)
	}
	return groups
}

func (f *File) rewriteAlone() bool { return f.Kind != nil && (f.Kind.Recode || f.Kind.Cut) }

// whyAlone returns the reason to give for a file that has nothing to merge with.
func (f *File) whyAlone() error {
	if f.Kind.Naming == format.NamesAlike {
		return errAloneByName
	}
	return ErrAlone
}

// IsOutput reports whether an earlier compaction wrote the file.
func (f *File) IsOutput() bool {
	name := f.Name()
	_, tagged := untag(name)
	return tagged || isHiveCopy(name)
}

// leaveLargeOutputs leaves an earlier output until the smaller files add up to a fair share of it.
// Each rewrite of a byte thus multiplies the size of its file, and daily runs do not rewrite the
// same bytes daily. g need hold only the outputs of a group of so many files and bytes.
func (g Group) leaveLargeOutputs(files, bytes int64) {
	var outputs []*File
	for _, f := range g {
		if f.IsOutput() && !f.Fresh && !f.rewriteAlone() {
			outputs = append(outputs, f)
		}
	}
	slices.SortFunc(outputs, func(a, b *File) int { return cmp.Compare(b.Size, a.Size) })
	ratio := 2.0
	if int64(len(outputs)) == files { // nothing is new, so a slight change of size must not tip the scale
		ratio = 1.5
	}
	for _, f := range outputs[:min(int64(len(outputs)), files-1)] {
		if bytes -= f.Size; float64(f.Size) <= ratio*float64(bytes) {
			break
		}
		f.Err = errTier
	}
}

// Outputs estimates how many files the group becomes, taking its size to stay the same.
func (r *Rules) Outputs(g Group) (n int64) {
	room := int64(-1)
	for _, f := range g {
		if f.Kind != nil && f.Kind.Cut {
			n, room = n+f.Size/r.TargetSize+1, r.TargetSize-f.Size%r.TargetSize
		} else if room -= f.Size; room < 0 {
			n, room = n+1, r.TargetSize-f.Size
		}
	}
	return n
}
