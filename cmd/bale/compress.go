package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compress"
	"github.com/bale/bale/internal/report"
)

func newCompressCommand(a *app) *cobra.Command {
	var options compress.Options
	chosen := &codec.Gzip
	cmd := &cobra.Command{
		Use:   "compress PATH...",
		Short: "Compress files, each to FILE.ext beside it",
		Long: `Compress each file, and each file below a directory, to FILE.ext beside it. Sources are kept.
The path - compresses standard input to standard output.

An output is decoded again and read back before it gets its name. With lzop it gets its index too.
To recompress a table in place, use 'bale compact --codec'.`,
		Example: `  bale compress events.log
  bale compress --codec lzop hdfs:///landing/2026-03-01
  pg_dump shop | bale compress --codec zstd:9 - > shop.sql.zst`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *chosen == codec.None {
				return usagef("--codec none does not compress; 'bale codecs' lists the others")
			}
			if piped, err := a.isPipe(cmd.Context(), args); err != nil {
				return err
			} else if piped {
				if f, ok := a.stdout.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
					return usagef("standard output is a terminal; redirect it to a file")
				}
				return compress.Stream(a.stdout, a.stdin, *chosen, a.limits)
			}
			paths, err := a.stores.Glob(cmd.Context(), args...)
			if err != nil {
				return err
			}
			options.Limits, options.Progress = a.limits, a.progress("Compressing")
			result, err := compress.Compress(cmd.Context(), paths, *chosen, options)
			if err != nil {
				return err
			}
			return a.reportOutputs(result, "Compressed")
		},
	}
	cmd.Flags().Var(codecFlag(&chosen), "codec", "codec of the outputs, as 'bale codecs' lists them (default gzip)")
	outputFlags(a, cmd, &options)
	return cmd
}

// outputFlags gives compress and decompress the flags that they share.
func outputFlags(a *app, cmd *cobra.Command, options *compress.Options) {
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "replace outputs that exist")
	filterFlags(cmd, &options.Filter)
	a.jsonFlag(cmd)
}

// isPipe reports whether the paths ask for standard input and output, and if so prepares for that.
func (a *app) isPipe(ctx context.Context, paths []string) (bool, error) {
	switch {
	case !slices.Contains(paths, "-"):
		return false, nil
	case len(paths) > 1:
		return false, usagef("- must be the only path")
	case a.json:
		return false, usagef("--json cannot share standard output with the data")
	}
	return true, dieOnSignals(ctx)
}

func (a *app) reportOutputs(result *compress.Result, verb string) error {
	return a.report(result, result.Skipped, func(w io.Writer) error {
		report.Skips(w, result.Skipped, false)
		if result.UpToDate > 0 {
			fmt.Fprintf(w, "Found %s up to date.\n", report.Count(result.UpToDate, "output"))
		}
		sizes := report.Size(result.BytesBefore) + " to " + report.Size(result.BytesAfter)
		switch {
		case result.Files == 1:
			fmt.Fprintf(w, "%s %s: %s\n", verb, sizes, report.Safe(result.Output))
		case result.Files > 1:
			fmt.Fprintf(w, "%s %s, %s.\n", verb, report.Count(result.Files, "file"), sizes)
			fmt.Fprintln(w, "The sources are still there, so a job that reads their directory sees each record twice.")
		case result.UpToDate == 0 && len(result.Skipped) == 0:
			fmt.Fprintln(w, "Nothing was written: "+noDataFiles+", or none that --include and --exclude select.")
		case result.UpToDate == 0:
			fmt.Fprintln(w, "Nothing was written.")
		}
		return nil
	})
}
