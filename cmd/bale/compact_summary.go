package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/work"
)

func printCompaction(w io.Writer, r *compact.Result, o compact.Options, undo string) {
	printRecovered(w, r.Account)
	if r.DryRun {
		printPlan(w, r.Merges)
	}
	report.Skips(w, r.Skipped, r.DryRun)
	if r.Omitted > 0 {
		fmt.Fprintf(w, "%s more are not listed, to stay within --memory.\n", report.Number(r.Omitted))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s\n", report.Safe(note))
	}
	change := fmt.Sprintf("%s (%s) into %s (%s)", report.Count(r.FilesBefore, "file"), report.Size(r.BytesBefore),
		report.Number(r.FilesAfter), report.Size(r.BytesAfter))
	elapsed := report.Duration(time.Duration(r.Elapsed * float64(time.Second)))
	switch {
	case r.FilesMerged == 0:
		if o.Output != nil && !r.DryRun && r.FilesBefore > 0 {
			fmt.Fprintf(w, "Copied %s to %s.\n", report.Count(r.FilesBefore, "file"), report.Safe(o.Output.String()))
		}
		fmt.Fprintln(w, report.Safe(whyNothing(r.Skipped)))
	case r.DryRun:
		fmt.Fprintf(w, "Would compact %s. Nothing was changed.\n", change)
	case o.Output != nil:
		fmt.Fprintf(w, "Compacted %s in %s. The copy is in %s\n", change, elapsed, report.Safe(o.Output.String()))
	case o.Keep > 0:
		fmt.Fprintf(w, "Compacted %s in %s.\n%s\n", change, elapsed, undo)
	default:
		fmt.Fprintf(w, "Compacted %s in %s.\nThe originals were deleted once the outputs had been verified.\n", change, elapsed)
	}
}

func printPlan(w io.Writer, merges []compact.Merge) {
	dir := ""
	for _, m := range merges {
		if m.Dir != dir {
			dir = m.Dir
			fmt.Fprintln(w, report.Safe(dir))
		}
		inputs := m.First + " ... " + m.Last
		if len(m.Inputs) > 0 && len(m.Inputs) <= 3 {
			inputs = strings.Join(m.Inputs, ", ")
		}
		outputs := m.Outputs[0]
		if len(m.Outputs) > 1 {
			outputs += " and " + report.Number(len(m.Outputs)-1) + " more"
		}
		fmt.Fprintf(w, "  %s, %s, %s\n    %s\n    -> %s\n", report.Count(m.Files, "file"), report.Size(m.Bytes),
			report.Safe(m.Kind), report.Safe(inputs), report.Safe(outputs))
	}
}

// whyNothing gives the commonest reason for leaving files, preferring a failure or one that names a flag.
func whyNothing(skips []work.Skip) string {
	if len(skips) == 0 {
		return "Nothing was merged: " + noDataFiles + "."
	}
	counts := map[string]int{}
	for _, s := range skips {
		counts[s.Reason]++
	}
	weight := func(s work.Skip) int {
		switch {
		case s.Failed:
			return counts[s.Reason] + len(skips) + 1
		case strings.Contains(s.Reason, "--"):
			return counts[s.Reason] + len(skips)
		}
		return counts[s.Reason]
	}
	chief := slices.MaxFunc(skips, func(a, b work.Skip) int { return weight(a) - weight(b) })
	return fmt.Sprintf("Nothing was merged (%s left): %s.", report.Count(counts[chief.Reason], "path"), report.Advised(chief.Reason))
}
