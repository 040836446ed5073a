package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/archive/harfs"
	"github.com/bale/bale/internal/report"
)

func newUnpackCommand(a *app) *cobra.Command {
	var o archive.UnpackOptions
	cmd := &cobra.Command{
		Use:   "unpack ARCHIVE DIR",
		Short: "Restore the files of a HAR, SequenceFile, MapFile or TFile",
		Long: `Write the members of ARCHIVE below DIR. ARCHIVE/member takes one file or directory.

Files get their names only after all have been written and read back. Nothing is written outside
DIR, through a symbolic link, or over an existing file without --force.`,
		Example: `  bale unpack images.har restored
  bale unpack hdfs:///cold/2024.map/03/14 . --include '*.xml'`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, start := cmd.Context(), time.Now()
			at, atErr := a.stores.Resolve(ctx, args[0])
			dir, dirErr := a.stores.Resolve(ctx, args[1])
			if err := errors.Join(atErr, dirErr); err != nil {
				return err
			}
			if inside, ok := at.Store.(*harfs.Store); ok {
				at = inside.Archive().Join(at.Path)
			}
			source, member, err := archive.Find(ctx, at, a.limits)
			if errors.Is(err, archive.ErrNotArchive) {
				return fmt.Errorf("%w; name the archive first, then the directory. For a compressed file, use 'bale decompress'", err)
			} else if err != nil {
				return err
			}
			defer source.Close()
			o.Member, o.Progress = member, a.progress("Unpacking")
			result, err := archive.Unpack(ctx, source, dir, o)
			if err != nil {
				return err
			}
			return a.report(result, result.Skipped, func(w io.Writer) error {
				report.Skips(w, result.Skipped, false)
				if result.Renamed > 0 {
					fmt.Fprintf(w, "Added ~ and a number to %s that an earlier member had.\n", report.Count(result.Renamed, "name"))
				}
				fmt.Fprintf(w, "Unpacked %s (%s) into %s in %s.\n", report.Count(result.Files, "file"),
					report.Size(result.Bytes), report.Safe(dir.String()), report.Duration(time.Since(start)))
				if result.Files == 0 && len(result.Skipped) == 0 {
					fmt.Fprintln(w, "'bale ls' shows what the archive holds; check --include and --exclude.")
				}
				return nil
			})
		},
	}
	filterFlags(cmd, &o.Filter)
	cmd.Flags().BoolVarP(&o.Force, "force", "f", false, "replace files of the same name")
	a.jsonFlag(cmd)
	return cmd
}
