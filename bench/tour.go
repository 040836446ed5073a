//go:build bench

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
)

// A step is one command of the tour, which takes a tree at $SRC through all of them. $WORK is the
// directory above it, on the same store.
type step struct {
	name string
	// paths are the arguments of both bale and bench/api; flags are those of bale alone.
	paths, flags string
	// command replaces "bale NAME PATHS FLAGS".
	command string
	// call replaces NAME in "api NAME PATHS".
	call   string
	before string
	// restores marks a step after which the tree must hold what it did at the start.
	restores bool
}

const compactInPlace = `--min-age 0 --codec zstd`

var steps = []step{
	{name: "unpack", paths: `"$ARCHIVE" "$SRC"`, restores: true},
	{name: "scan", paths: `"$SRC"`},
	{name: "ls", paths: `"$SRC"`, flags: "-R"},
	{name: "splits", paths: `"$SRC"`, flags: "--combine --recursive"},
	{name: "cat", paths: `"$SRC" >/dev/null`},
	{name: "verify", paths: `"$SRC"`},
	{name: "codecs", paths: `"$SRC"`},
	{name: "run", paths: `"$SRC" "$WORK/job"`, command: `bale run -input "$SRC" -output "$WORK/job" -reducer NONE --recursive`},
	{name: "pack", paths: `"$SRC" "$WORK/all.seq"`, flags: "--codec snappy"},
	{name: "compact --output", paths: `"$SRC" "$WORK/copy"`, command: `bale compact "$SRC" --output "$WORK/copy" --codec zstd`},
	{name: "compact", paths: `"$SRC"`, flags: compactInPlace},
	{name: "undo", paths: `"$SRC"`, restores: true},
	{name: "compress", paths: `"$SRC"`, flags: "--codec lzop"},
	{name: "index", paths: `"$SRC"`},
	{name: "decompress", paths: `"$SRC"`, flags: `--force --include '*.lzo'`, restores: true},
	{name: "vacuum", paths: `"$SRC"`, flags: "--all", before: `bale compact "$SRC" --exclude '*.lzo' ` + compactInPlace},
}

// withoutUndo is the tour of a store that retains nothing, on which compacting in place comes last.
var withoutUndo = append(without(steps, "compact", "undo", "vacuum"),
	step{name: "compact", paths: `"$SRC"`, flags: compactInPlace + ` --keep 0 --exclude '*.lzo'`, call: "compact --keep 0"})

func without(all []step, names ...string) []step {
	return slices.DeleteFunc(slices.Clone(all), func(s step) bool { return slices.Contains(names, s.name) })
}

// A tour is one column of the table: a dataset on a store, through the command or the Go API.
type tour struct {
	name string
	data dataset
	// store is a setup that sets $WORK; nil is the local disk.
	store func(*session) error
	// load, if set, fills $SRC in bulk, in place of unpack.
	load func(*session) error
	// steps, if set, are taken in place of all.
	steps []step
	api   bool
}

// run times each step once.
func (t tour) run(base *session) (map[string]sample, error) {
	s := base.child()
	defer s.close()
	in, err := s.dataset(t.data)
	if err != nil {
		return nil, err
	}
	s.setAll([]string{"IN=" + in, "WORK=" + s.vars["OUT"], "ARCHIVE=" + s.scratch + "/tour.tfile"})
	if t.store != nil {
		err = t.store(s)
	}
	if t.api {
		err = errors.Join(err, s.build("./bench/api"))
	}
	if err != nil {
		return nil, err
	}
	s.set("SRC", s.vars["WORK"]+"/tree")
	load := t.load
	if load == nil {
		load = func(s *session) error { return s.run(`rm -f "$ARCHIVE"; bale pack "$IN" "$ARCHIVE" --codec none`) }
	}
	if err := errors.Join(s.run(cleanStart), load(s)); err != nil {
		return nil, err
	}
	samples := map[string]sample{}
	if t.steps == nil {
		t.steps = steps
	}
	for _, next := range t.steps {
		if samples[next.name], err = t.take(s, next); err != nil {
			return samples, fmt.Errorf("%s: %w", next.name, err)
		}
		log.Printf("%s, %s: %s", t.name, next.name, cellOf(samples[next.name]))
	}
	return samples, nil
}

func (t tour) take(s *session, next step) (sample, error) {
	script := next.command
	if t.api {
		script = fmt.Sprintf("api '%s' %s", cmp.Or(next.call, next.name), next.paths)
	} else if script == "" {
		script = fmt.Sprintf("bale %s %s %s", next.name, next.paths, next.flags)
	}
	if err := s.run(next.before); err != nil {
		return sample{}, err
	}
	if t.store == nil { // the kernel may have dropped the files from its cache by now
		if err := s.run(`find "$WORK" -path "$SRC/*" -type f -exec cat {} + >/dev/null`); err != nil {
			return sample{}, err
		}
	}
	taken, err := s.stopwatch(script, false)
	if err == nil && next.restores {
		err = row{
			got:  `rm -rf "$ARCHIVE.har"; bale pack "$SRC" "$ARCHIVE.har" --exclude '*.lzo*' >/dev/null; cat "$ARCHIVE.har"/part-*`,
			want: `cd "$IN"; find . -type f -print0 | sort -z | xargs -0 cat`,
		}.verify(s)
	}
	return taken, err
}

// runTours prints a table with a line for each step and a column for each tour that is wanted.
func runTours(base *session, wanted *regexp.Regexp) (failures error) {
	header, rule := []string{"Command"}, []string{"---"}
	var columns []map[string]sample
	for _, t := range tours {
		if wanted.MatchString(t.name) && base.ctx.Err() == nil {
			samples, err := t.run(base)
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", t.name, err))
			}
			header, rule, columns = append(header, t.name), append(rule, "---:"), append(columns, samples)
		}
	}
	printCells(header...)
	printCells(rule...)
	for _, next := range steps {
		cells := []string{"`" + next.name + "`"}
		for _, samples := range columns {
			cells = append(cells, cellOf(samples[next.name]))
		}
		printCells(cells...)
	}
	return failures
}

func cellOf(taken sample) string {
	if taken.Time == 0 {
		return ""
	}
	return fmt.Sprintf("%s, %d MB", seconds(taken.Time), taken.Memory/1e6)
}
