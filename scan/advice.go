package scan

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// advice is what could be done in one directory.
type advice struct {
	merged, packed Totals // the files that would go, with their sidecars in the case of merged
	inputs         int64
	outputs        int64
	exact          bool // outputs comes from a dry run
	young          int64
	left           map[string]int64 // small files, by the reason why they would stay
	index          []string         // the command, if indexes are wanted
	gain           Gain             // of compacting
}

func (a *advice) leave(reason string) {
	if a.left == nil {
		a.left = map[string]int64{}
	}
	a.left[reason]++
}

// probed is what a dry run of compaction has found out.
type probed struct {
	merges  map[string][]compact.Merge // by the URL of their directory
	reasons map[string]string          // by the URL of a file that would be left
}

func (r *root) probe(ctx context.Context) (*probed, error) {
	result, err := compact.Run(ctx, r.dir, compact.Options{
		Common: compact.Common{Limits: r.opts.Limits}, DryRun: true, MinAge: compact.None, AssumeClosed: true,
		TargetSize: r.opts.TargetSize, Buckets: r.opts.Buckets, Filter: r.opts.Filter,
	})
	if err != nil {
		return nil, err
	}
	p, listed := &probed{map[string][]compact.Merge{}, map[string]string{}}, int64(0)
	for _, m := range result.Merges {
		p.merges[m.Dir], listed = append(p.merges[m.Dir], m), listed+int64(len(m.Inputs))
	}
	for _, s := range result.Skipped {
		p.reasons[s.Path] = s.Reason
	}
	r.record(func(l *ledger) { l.inexact = l.inexact || listed != result.FilesMerged })
	return p, nil
}

// verdicts returns the names that the dry run merged in a directory, and how many files they became.
// It reports false if the run had no memory left to name them all.
func (p *probed) verdicts(dir store.Location) (merged map[string]bool, outputs int64, ok bool) {
	merged = map[string]bool{}
	for _, m := range p.merges[dir.String()] {
		if len(m.Inputs) == 0 {
			return nil, 0, false
		}
		for _, name := range m.Inputs {
			merged[name] = true
		}
		for _, name := range m.Outputs {
			if outputs++; codec.BySuffix(name) == codec.Lzop {
				outputs++ // its index
			}
		}
	}
	return merged, outputs, true
}

const packAdvice = "bale pack"

var errNoRecords = errors.New("it is a document or a binary file; " + packAdvice + " can archive it")

// forecast adds what compacting some files of the directory would do.
func (c *census) forecast(files []*plan.File) {
	a, s := &c.advice, c.place.dir.Store
	suffix, foreign := "", false
	for _, f := range files {
		if next := path.Ext(f.Path); next != suffix { // most files are like the one before
			suffix, foreign = next, holdsNoRecords(f.Name())
		}
		if f.Err == nil && foreign {
			f.Err = errNoRecords
		}
	}
	bound := c.rules.Forecast(files)
	var merged map[string]bool
	if c.probed != nil {
		merged, a.outputs, a.exact = c.probed.verdicts(c.place.dir)
	}
	before := a.inputs
	for _, f := range files {
		switch {
		case a.exact && merged[f.Name()], !a.exact && f.Err == nil:
			a.inputs++
			c.count(&a.merged, f.Entry)
			for i := range f.Sidecars {
				if c.opts.Filter.Selects(store.Rel(c.rules.Root, f.Sidecars[i].Path)) {
					c.count(&a.merged, &f.Sidecars[i])
				}
			}
			if c.now.Sub(f.ModTime) < compact.DefaultMinAge {
				a.young++
			}
		case f.Type == store.Regular && c.rules.Small(f.Size) && f.Err != plan.ErrExcluded: //nolint:errorlint // Never wrapped.
			reason := ""
			if a.exact {
				reason = c.probed.reasons[s.URL(f.Path)]
			}
			if reason == "" && f.Err != nil {
				reason = f.Err.Error()
			}
			if strings.Contains(reason, packAdvice) {
				c.count(&a.packed, f.Entry)
			}
			if reason != "" {
				a.leave(reason)
			}
		}
	}
	if !a.exact {
		a.outputs += a.inputs - before - bound.Removed
	}
}

func (c *census) count(t *Totals, e *store.Entry) {
	t.add(Totals{Files: 1, Bytes: e.Size, Blocks: ceilDiv(e.Size, c.blockSizeOf(e))})
}

var binarySuffixes = strings.Fields(`.jpg .jpeg .png .gif .webp .bmp .tif .tiff .ico .pdf .doc .docx .xls .xlsx .ppt .pptx
	.mp3 .wav .flac .ogg .mp4 .mov .avi .mkv .zip .jar .tar .tgz .class .pyc .so .dcm .npy .npz .pkl`)

func holdsNoRecords(name string) bool {
	return text.NamesDocument(name) || slices.Contains(binarySuffixes, strings.ToLower(path.Ext(name)))
}

// worthPacking is the fewest files for which an archive is suggested.
const worthPacking = 20

// conclude turns the advice for a directory that has been listed into ranked actions.
func (c *census) conclude() (actions []ranked) {
	a, dir := &c.advice, c.place.dir
	if a.index != nil {
		actions = append(actions, ranked{Action: Action{Path: dir.String(), Command: a.index}})
	}
	if c.table != nil || c.incomplete {
		*a = advice{}
		return actions
	}
	if err := plan.JobInFlight(c.markers, c.now); err != nil {
		*a = advice{left: map[string]int64{"a job may be writing in its directory": a.inputs}}
		return actions
	}
	if c.chunked && !a.exact && a.inputs > 0 { // the chunks' outputs could merge in turn
		a.outputs = max(ceilDiv(a.merged.Bytes, c.rules.TargetSize), 1)
	}
	if removed := a.inputs - a.outputs; removed > 0 {
		a.gain = c.gain(a.merged, a.outputs)
		actions = append(actions, ranked{Action{dir.String(), a.gain, c.compactCommand(dir)}, plan.Forecast{Removed: removed, Rewritten: a.merged.Bytes}})
	}
	if a.packed.Files >= max(worthPacking, c.totals.Files/2) && dir.Path != "/" {
		const archiveFiles = 4 // two indexes, a part and their directory
		gain := c.gain(a.packed, archiveFiles)
		command := []string{"bale", "pack", dir.String(), dir.String() + ".har"}
		actions = append(actions, ranked{Action{dir.String(), gain, command}, plan.Forecast{Removed: gain.FilesRemoved, Rewritten: gain.BytesRewritten}})
	}
	return actions
}

// gain returns what is won when files become so many outputs.
func (r *root) gain(files Totals, outputs int64) Gain {
	blocks := max(min(outputs, files.Blocks), ceilDiv(files.Bytes, r.blockSize))
	return Gain{files.Files - outputs, files.Objects() - outputs - blocks, files.Bytes}
}

// compactCommand returns the command that compacts dir under the scan's rules.
func (r *root) compactCommand(dir store.Location, more ...string) []string {
	words := append([]string{"bale", "compact", dir.String()}, more...)
	if r.opts.TargetSize > 0 {
		words = append(words, "--target-size", strconv.FormatInt(r.opts.TargetSize, 10))
	}
	if r.opts.Buckets != plan.UnknownBuckets {
		words = append(words, "--buckets", string(r.opts.Buckets))
	}
	rel := store.Rel(r.dir.Path, dir.Path)
	if included := (store.Filter{Exclude: r.opts.Filter.Include}); !included.Excludes(rel) {
		for _, pattern := range rebase(r.opts.Filter.Include, rel) {
			words = append(words, "--include="+pattern)
		}
	}
	for _, pattern := range rebase(r.opts.Filter.Exclude, rel) {
		words = append(words, "--exclude="+pattern)
	}
	return words
}

// rebase turns patterns for paths below a root into those for paths below its descendant rel.
func rebase(patterns []string, rel string) (rebased []string) {
	for _, pattern := range patterns {
		if pattern = strings.TrimSuffix(pattern, "/"); rel == "" || !strings.Contains(pattern, "/") {
			rebased = append(rebased, pattern)
			continue
		}
		for _, plain := range store.ExpandBraces(pattern) {
			rebased = append(rebased, remainders(strings.Split(plain, "/"), strings.Split(rel, "/"))...)
		}
	}
	slices.Sort(rebased)
	return slices.Compact(rebased)
}

// remainders returns what is left of a pattern's elements once they have matched dirs.
func remainders(pattern, dirs []string) []string {
	switch {
	case len(pattern) == 0:
		return nil
	case len(dirs) == 0:
		return []string{strings.Join(pattern, "/")}
	case pattern[0] == "**":
		return append(remainders(pattern[1:], dirs), remainders(pattern, dirs[1:])...)
	case doublestar.MatchUnvalidated(pattern[0], dirs[0]):
		return remainders(pattern[1:], dirs[1:])
	}
	return nil
}
