package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/report"
)

func newUndoCommand(a *app) *cobra.Command {
	var given treeFlags
	cmd := &cobra.Command{
		Use:   "undo PATH",
		Short: "Restore the originals of the latest compaction",
		Long: `Restore the originals of the latest compaction at or below PATH, and remove its outputs.
Run it again to undo the one before.

A group of files comes back whole or not at all, and only if its output is unchanged, its originals
are intact and their names are free.`,
		Example: `  bale undo /data/logs`,
		Args:    operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, o, err := given.resolve(cmd.Context(), a, args[0], "Restoring")
			if err != nil {
				return err
			}
			r, err := compact.Undo(cmd.Context(), root, o)
			if r == nil || err != nil && r.Files == 0 && len(r.Skipped) == 0 {
				return adviseOnGlob(cmd, args[0], err)
			}
			return cmp.Or(err, a.report(r, r.Skipped, func(w io.Writer) error {
				printRecovered(w, r.Account)
				report.Skips(w, r.Skipped, false)
				switch {
				case r.Files > 0:
					fmt.Fprintf(w, "Restored %s (%s) from the compaction of %s.\n", report.Count(r.Files, "file"), report.Size(r.Bytes),
						r.Compacted.Format(time.DateTime+" MST"))
				case r.Compacted.IsZero() && len(r.Skipped) == 0:
					fmt.Fprintln(w, "Nothing to undo: no compaction of this path is on record. If it was given --attic, give that here too.")
				default:
					fmt.Fprintln(w, "Nothing was restored from the attic.")
				}
				return nil
			}))
		},
	}
	given.register(cmd, a)
	return cmd
}
