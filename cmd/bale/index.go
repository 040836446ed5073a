package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compress"
	"github.com/bale/bale/internal/report"
)

func newIndexCommand(a *app) *cobra.Command {
	var options compress.Options
	var cluster engineFlags
	cmd := &cobra.Command{
		Use:   "index PATH...",
		Short: "Write the .lzo.index files that make lzop splittable",
		Long: `Write FILE.lzo.index for each .lzo file, and for each below a directory, as hadoop-lzo's LzoIndexer
does. An index that exists is checked against its file, and replaced if it is stale.`,
		Example: `  bale index hdfs:///warehouse/clicks
  bale index 'logs/2026-03-*/*.lzo'`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Engine, err = cluster.open(cmd, a); err != nil {
				return err
			}
			paths, err := a.stores.Glob(cmd.Context(), args...)
			if err != nil {
				return err
			}
			options.Limits, options.Progress = a.limits, a.progress("Indexing")
			result, err := compress.Index(cmd.Context(), paths, options)
			if err != nil {
				return err
			}
			return a.report(result, result.Skipped, func(w io.Writer) error {
				report.Skips(w, result.Skipped, false)
				if result.Files+result.UpToDate == 0 && len(result.Skipped) == 0 {
					fmt.Fprintln(w, "Found no .lzo files; 'bale compress --codec lzop' writes them.")
					return nil
				}
				fmt.Fprintf(w, "Wrote %s, replaced %s stale and found %s up to date.\n",
					report.Count(result.Files-result.Replaced, "new index"), report.Number(result.Replaced), report.Number(result.UpToDate))
				return nil
			})
		},
	}
	filterFlags(cmd, &options.Filter)
	a.jsonFlag(cmd)
	cluster.register(cmd)
	return cmd
}
