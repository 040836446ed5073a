package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bale/bale/advise"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/internal/report/codecs"
)

func newCodecsCommand(a *app) *cobra.Command {
	var options advise.Options
	var page string
	cmd := &cobra.Command{
		Use:   "codecs [PATH...]",
		Short: "List the codecs, or measure them on your data and recommend one",
		Long: `Without a path, list the codecs and what a cluster needs to read each.

With paths, sample the files there, measure every codec on the sample for up to about 20 seconds, and
recommend one each for hot, large splittable, intermediate and archival data, with the settings for
MapReduce, Hive, Pig and Spark. Nothing is written to the paths.`,
		Example: `  bale codecs
  bale codecs hdfs:///logs/2026 --html codecs.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && page != "" {
				return usagef("--html charts measurements, so it needs a PATH")
			} else if len(args) == 0 {
				list := codecs.List()
				return a.report(list, nil, list.Text)
			}
			if err := a.needMemory(cmd, 96<<20); err != nil { // for the slowest levels' tables
				return err
			}
			debug.SetMemoryLimit(a.limits.Memory / 2) // one such table is allocated in a single step
			paths, err := a.stores.Glob(cmd.Context(), args...)
			if err != nil {
				return err
			}
			options.Progress = a.progress("Measuring")
			advice, err := advise.Measure(cmd.Context(), paths, options)
			if errors.Is(err, advise.ErrNoData) {
				a.stopProgress()
				report.Skips(a.stderr, advice.Skipped, false)
				return fmt.Errorf("%w; give a path with text files, plain or compressed", err)
			} else if err != nil {
				return err
			}
			var pageErr error
			if page != "" {
				pageErr = writePage(page, func(w io.Writer) error { return codecs.HTML(w, strings.Join(args, " "), advice) })
			}
			return cmp.Or(pageErr, a.report(advice, advice.Skipped, func(w io.Writer) error { return codecs.Text(w, advice) }))
		},
	}
	cmd.Flags().StringVar(&page, "html", "", "also write a chart of size against speed to `FILE`")
	filterFlags(cmd, &options.Filter)
	a.jsonFlag(cmd)
	return cmd
}

// writePage leaves an earlier file alone if the page cannot be made.
func writePage(name string, render func(io.Writer) error) error {
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	err := os.WriteFile(name, page.Bytes(), 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--html %s: its directory does not exist; name a local file", name)
	}
	return err
}
