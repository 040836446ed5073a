package main

import (
	"github.com/spf13/cobra"

	"github.com/bale/bale/inspect"
	"github.com/bale/bale/internal/report"
)

func newCatCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cat PATH...",
		Short: "Print decoded content, like hadoop fs -text",
		Long: `Print the decoded content of each file, and of the data files below each directory: text as it
is, a SequenceFile as tab-separated pairs, Avro and Parquet as JSON Lines. ARCHIVE/member prints one
member of a HAR, SequenceFile, MapFile or TFile.`,
		Example: `  bale cat /data/logs/part-00000.snappy
  bale cat images.map/2024/logo.png >logo.png
  bale cat 'hdfs:///warehouse/events/day=2026-03-*' | head`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.globMembers(cmd.Context(), args)
			if err != nil {
				return err
			}
			if err := dieOnSignals(cmd.Context()); err != nil {
				return err
			}
			skipped, err := inspect.Cat(cmd.Context(), a.stdout, paths, inspect.Options{Limits: a.limits})
			if report.Skips(a.stderr, skipped, true); err == nil && len(skipped) > 0 {
				return errReported
			}
			return err
		},
	}
}
