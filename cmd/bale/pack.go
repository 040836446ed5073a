package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/report"
)

func newPackCommand(a *app) *cobra.Command {
	var o archive.PackOptions
	var given treeFlags
	var remove bool
	removal := archive.Removal{MinAge: compact.DefaultMinAge, Keep: compact.DefaultKeep}
	cmd := &cobra.Command{
		Use:   "pack SRC DEST",
		Short: "Pack a tree into a HAR, SequenceFile, MapFile or TFile",
		Long: `Pack the tree at SRC into a new archive. The suffix of DEST chooses the format:

  .har    Hadoop Archive: indexed, uncompressed, read by any job through har://
  .seq    SequenceFile of Text path to BytesWritable content: splittable
  .map    MapFile: the same, sorted and indexed
  .tfile  TFile: sorted and indexed, with members of any size

The archive gets its name only after it has been read back and matched to the sources.

--remove-sources follows the rules of compact: files that are young, open or hard-linked, and
tables with their own log, are neither packed nor removed. If it is interrupted, run it again.`,
		Example: `  bale pack /data/images /data/images.har
  bale pack hdfs:///raw/xml hdfs:///raw/xml.seq --codec snappy --include '*.xml'
  bale pack /data/2024 /cold/2024.map --remove-sources`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			if remove {
				_, common, err := given.resolve(cmd.Context(), a, args[0], "Packing")
				if err != nil {
					return err
				}
				removal.MinAge, removal.Keep = cmp.Or(removal.MinAge, compact.None), cmp.Or(removal.Keep, compact.None)
				removal.Attic, o.Remove = common.Attic, &removal
			} else if err := onlyWith(cmd, "remove-sources", "min-age", "keep", "attic", "assume-closed"); err != nil {
				return err
			}
			return adviseOnGlob(cmd, args[0], a.pack(cmd.Context(), args[0], args[1], o))
		},
	}
	f := cmd.Flags()
	f.Var(codecFlag(&o.Codec), "codec", "codec of the archive; not for .har (default deflate)")
	filterFlags(cmd, &o.Filter)
	f.BoolVar(&o.SkipUnsupported, "skip-unsupported", false, "leave out what the format cannot hold, such as symbolic links")
	f.BoolVar(&remove, "remove-sources", false, "take the sources away once the archive holds them; undo restores them")
	f.Var((*durationFlag)(&removal.MinAge), "min-age", "with --remove-sources, leave younger files")
	f.Var((*durationFlag)(&removal.Keep), "keep", "how long removed sources stay restorable; 0 deletes them")
	given.registerAttic(cmd)
	f.BoolVar(&removal.AssumeClosed, "assume-closed", false, "remove files even where bale cannot tell whether they are being written")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) pack(ctx context.Context, source, archiveURL string, o archive.PackOptions) error {
	src, err := a.stores.Resolve(ctx, source)
	if err != nil {
		return err
	}
	dest, err := a.stores.Resolve(ctx, archiveURL)
	if err != nil {
		return err
	}
	kind, err := archive.FormatOf(dest.Path)
	if err == nil {
		err = kind.CheckCodec(o.Codec)
	}
	if err != nil {
		return usageError{err}
	}
	start := time.Now()
	o.Limits, o.Progress = a.limits, a.progress("Packing")
	result, err := archive.Pack(ctx, src, dest, o)
	if err != nil && !errors.Is(err, archive.ErrUnsupported) && result.Archive == "" {
		return err
	}
	reportErr := a.report(result, result.Skipped, func(w io.Writer) error {
		report.Skips(w, result.Skipped, false)
		if result.ArchiveBytes > 0 {
			fmt.Fprintf(w, "Packed %s (%s) into %s (%s) in %s.\n", report.Count(result.Files, "file"), report.Size(result.Bytes),
				report.Safe(result.Archive), report.Size(result.ArchiveBytes), report.Duration(time.Since(start)))
		}
		if result.ArchiveBytes > 0 && result.Files == 0 {
			fmt.Fprintln(w, "It holds no files; check SRC, --include and --exclude.")
		}
		if result.Private {
			fmt.Fprintln(w, "Only its owner can read it, since not all of the sources were open to others.")
		}
		if o.Remove != nil && err == nil {
			printRemoval(w, result, *o.Remove, source)
		}
		return nil
	})
	return cmp.Or(err, reportErr)
}

func printRemoval(w io.Writer, result *archive.PackResult, removal archive.Removal, source string) {
	switch removed := report.Count(result.Removed, "source"); {
	case result.Archive == "":
		fmt.Fprintln(w, "Nothing was packed: no file here may be removed. Without --remove-sources, all are packed.")
	case removal.Keep > 0 && result.Removed > 0:
		fmt.Fprintf(w, "Removed %s.\n%s\n", removed, howToUndo(removal.Keep, removal.Attic, source))
	default:
		fmt.Fprintf(w, "Removed %s.\n", removed)
	}
}
