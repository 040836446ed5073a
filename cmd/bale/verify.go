package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/bale/bale/inspect"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/work"
)

func newVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Decode everything; name each damaged file or stale index",
		Long: `Decode each file, and the data files below each directory, to the end. Check their .crc and
.lzo.index files too, and name whatever is damaged or stale. An archive is checked as a whole,
against its indexes.`,
		Example: `  bale verify /data/logs
  bale verify --json s3://lake/events`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.globMembers(cmd.Context(), args)
			if err != nil {
				return err
			}
			r, err := inspect.Verify(cmd.Context(), paths, inspect.Options{Limits: a.limits, Progress: a.progress("Verifying")})
			if err != nil {
				return err
			}
			return a.report(r, r.Skipped, func(w io.Writer) error {
				report.Skips(w, r.Skipped, false)
				sound := fmt.Sprintf("Found %s (%s) sound", report.Count(r.Files, "file"), report.Size(r.Bytes))
				switch {
				case work.AnyFailed(r.Skipped):
					fmt.Fprintln(w, sound+"; those that failed are above.")
				case r.Files == 0 && len(r.Skipped) == 0:
					fmt.Fprintln(w, "Nothing was verified: "+noDataFiles+".")
				default:
					fmt.Fprintln(w, sound+".")
				}
				return nil
			})
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
