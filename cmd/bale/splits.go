package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/split"
	"github.com/bale/bale/work"
)

func newSplitsCommand(a *app) *cobra.Command {
	var (
		options split.Options
		listing = split.ListOptions{Locate: true, Warn: a.warnOfInput}
		all     bool
	)
	cmd := &cobra.Command{
		Use:   "splits PATH...",
		Short: "Show the input splits that a job would get",
		Long: `Plan the map tasks of a job over PATH as Hadoop's FileInputFormat does: at least one for each file.
With --combine, plan as CombineFileInputFormat does, which packs files together node by node, then
rack by rack. Without --max-split-size, that gives one split for everything.`,
		Example: `  bale splits /data/logs
  bale splits hdfs:///logs/2026-03 --combine --max-split-size 256MiB --json`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.Validate(); err != nil {
				return usageError{err}
			}
			files, err := split.List(cmd.Context(), &a.stores, args, listing)
			if err != nil {
				return adviseRecursive(err)
			}
			splits, err := split.Plan(files, options)
			if err != nil {
				return err
			}
			result := splitsResult{split.Summarise(files, splits), splits}
			return a.report(result, nil, func(w io.Writer) error { return result.print(w, all, options.Combine) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Combine, "combine", false, "pack many files into each split")
	flags.Var((*sizeFlag)(&options.MaxSize), "max-split-size", "close a split at this size")
	flags.Var((*sizeFlag)(&options.MinSize), "min-split-size", "without --combine, make splits larger than a block")
	flags.Var((*sizeFlag)(&options.MinPerNode), "min-split-size-per-node", "smallest remainder that makes a split on its node")
	flags.Var((*sizeFlag)(&options.MinPerRack), "min-split-size-per-rack", "smallest remainder that makes a split on its rack")
	flags.Var(regexpFlag(func(r *regexp.Regexp) { options.Pools = append(options.Pools, r.MatchString) }),
		"pool", "combine the paths that match only with each other; may be repeated")
	flags.BoolVar(&options.WholeFiles, "whole-files", false, "never cut a file")
	flags.BoolVar(&listing.Recursive, "recursive", false, "take the files of subdirectories too")
	flags.BoolVar(&all, "all", false, "list every split, and not only the first few")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) warnOfInput(s work.Skip) {
	fmt.Fprintf(a.stderr, "bale: %s\n", report.Safe(s.Path+": "+s.Reason))
}

func adviseRecursive(err error) error {
	if errors.Is(err, split.ErrSubdirectory) {
		return fmt.Errorf("%w; add --recursive to read it too", err)
	}
	return err
}

type splitsResult struct {
	split.Summary
	Splits []split.Split `json:"splits"`
}

func (r splitsResult) print(w io.Writer, all, combined bool) error {
	const few = 10
	if len(r.Splits) == 0 {
		fmt.Fprintln(w, "Found no input files, so there are no splits.")
		return nil
	}
	shown := r.Splits
	if !all {
		shown = shown[:min(len(shown), few)]
	}
	var rows [][]string
	for i, s := range shown {
		first := s.Chunks[0]
		rows = append(rows, []string{
			fmt.Sprint(i), report.Size(s.Length), report.Number(len(s.Chunks)), someHosts(s.Hosts),
			fmt.Sprintf("%s:%d+%d", first.Path, first.Offset, first.Length),
		})
	}
	if err := report.Table(w, []string{">Split", ">Size", ">Chunks", "Hosts", "First chunk"}, rows); err != nil {
		return err
	}
	if more := len(r.Splits) - len(shown); more > 0 {
		fmt.Fprintf(w, "... and %s more; --all lists them.\n", report.Number(more))
	}
	fmt.Fprintf(w, "\n%s (%s) in %s.\n", report.Count(r.Files, "file"), report.Size(r.Bytes), report.Count(len(r.Splits), "split"))
	fmt.Fprintf(w, "Sizes: smallest %s, median %s, largest %s.\n", report.Size(r.Smallest), report.Size(r.Median), report.Size(r.Largest))
	if r.LocatedBytes == 0 {
		fmt.Fprintln(w, "Locality: these files are on no particular host.")
	} else {
		percent := func(n int64) float64 { return 100 * float64(n) / float64(r.LocatedBytes) }
		fmt.Fprintf(w, "Locality: on each split's best host, %.0f%% of the bytes are on the node and %.0f%% in the rack.\n",
			percent(r.NodeLocalBytes), percent(r.RackLocalBytes))
	}
	if !combined && len(r.Splits) > few && r.Median < split.DefaultBlockSize/4 {
		fmt.Fprintln(w, "Most splits are small; --combine packs them together.")
	}
	return nil
}

func someHosts(hosts []string) string {
	const few = 3
	switch {
	case len(hosts) == 0:
		return "any"
	case len(hosts) > few:
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:few], " "), len(hosts)-few)
	}
	return strings.Join(hosts, " ")
}
