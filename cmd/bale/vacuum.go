package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/report"
)

func newVacuumCommand(a *app) *cobra.Command {
	var given treeFlags
	var o compact.VacuumOptions
	cmd := &cobra.Command{
		Use:   "vacuum PATH",
		Short: "Finish interrupted work and delete originals past their time",
		Long: `Finish any work that was interrupted at or below PATH, and delete the originals whose --keep
time is up. 'bale compact' does both as it goes. PATH need no longer exist.`,
		Example: `  bale vacuum /data/logs
  bale vacuum --all hdfs:///warehouse/events`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, common, err := given.resolve(cmd.Context(), a, args[0], "Vacuuming")
			if o.Common = common; err != nil {
				return err
			}
			r, err := compact.Vacuum(cmd.Context(), root, o)
			if r == nil || err != nil && r.Files == 0 && len(r.Skipped) == 0 {
				return adviseOnGlob(cmd, args[0], err)
			}
			return cmp.Or(err, a.report(r, r.Skipped, func(w io.Writer) error {
				printRecovered(w, r.Account)
				report.Skips(w, r.Skipped, false)
				switch {
				case r.Files > 0 || len(r.Skipped) > 0:
					fmt.Fprintf(w, "Deleted %s (%s).\n", report.Count(r.Files, "original"), report.Size(r.Bytes))
				case o.All:
					fmt.Fprintln(w, "No originals are kept for this path. If it was compacted with --attic, give that here too.")
				default:
					fmt.Fprintln(w, "No originals are past their time; --all deletes the others now.")
				}
				return nil
			}))
		},
	}
	cmd.Flags().BoolVar(&o.All, "all", false, "delete all originals now, which ends the chance to undo")
	cmd.Flags().BoolVar(&o.Force, "force", false, "delete originals even if their output has been damaged or rewritten")
	given.register(cmd, a)
	return cmd
}
