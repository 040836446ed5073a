package scan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// advice is what could be done in one directory.
type advice struct {
	merged, packed Totals // the files that would go, with their sidecars in the case of merged
	inputs         int64
	outputs        int64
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

// worthPacking is the fewest files for which an archive is suggested.
const worthPacking = 20

// conclude turns the advice for a directory that has been listed into ranked actions.
func (c *census) conclude() (actions []ranked) {
	a, dir := &c.advice, c.place.dir
	if a.index != nil {
		actions = append(actions, ranked{Path: dir.String(), Command: a.index})
	}
	if c.table != nil || c.incomplete {
		*a = advice{}
		return actions
	}
	if err := plan.JobInFlight(c.markers.Entries, c.now); err != nil {
		*a = advice{left: map[string]int64{"a job may be writing in its directory": a.inputs}}
		return actions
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
