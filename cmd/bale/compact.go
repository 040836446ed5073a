package main

import (
	"cmp"
	"io"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// compactFlags are the flags of compact that need converting.
type compactFlags struct {
	treeFlags
	engine engineFlags
	output string
	header int
}

func newCompactCommand(a *app) *cobra.Command {
	var given compactFlags
	o := compact.Options{MinAge: compact.DefaultMinAge, Keep: compact.DefaultKeep}
	cmd := &cobra.Command{
		Use:   "compact PATH",
		Short: "Merge each directory's small files into block-sized ones",
		Long: `Merge the small files of PATH, and of each directory below it, into block-sized ones.

Only like is merged with like: one directory, format, schema or header, codec, owner and mode. Each
output is read back and verified before its inputs leave, and 'bale undo' brings them back for as
long as --keep says. A run that is killed is finished by the next.`,
		Example: `  bale compact --dry-run /data/logs
  bale compact hdfs:///warehouse/events --on-change ./refresh-partition
  bale compact /data/logs --output /data/logs-zstd --codec zstd
  bale compact hdfs:///warehouse --engine yarn --queue etl`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, err := given.apply(cmd, a, args[0], &o)
			if err != nil {
				return err
			}
			result, err := compact.Run(cmd.Context(), root, o)
			if result == nil || err != nil && result.FilesMerged == 0 && !work.AnyFailed(result.Skipped) {
				return adviseOnGlob(cmd, args[0], err)
			}
			return cmp.Or(err, a.report(result, result.Skipped, func(w io.Writer) error {
				printCompaction(w, result, o, howToUndo(o.Keep, given.attic, args[0]))
				return nil
			}))
		},
	}
	f := cmd.Flags()
	f.BoolVarP(&o.DryRun, "dry-run", "n", false, "show what would merge and what would be left; change nothing")
	f.StringVarP(&given.output, "output", "o", "", "leave PATH alone and write a complete, compacted copy to `DIR`")
	f.Var(codecFlag(&o.Codec), "codec", "codec of the outputs; large files are recompressed too (default the inputs' own)")
	f.Var((*sizeFlag)(&o.TargetSize), "target-size", "size of outputs on disk (default the store's block size, else 128MiB)")
	f.Var((*durationFlag)(&o.MinAge), "min-age", "in place, leave younger files")
	f.Var((*durationFlag)(&o.Keep), "keep", "how long originals stay restorable; 0 deletes them once verified")
	f.Var(countFlag(&given.header, 0), "header", "header lines in delimited text (default decided from the data)")
	f.Var(regexpFlag(func(r *regexp.Regexp) { o.GroupBy = r }), "group-by", "merge the text files whose names give equal captures")
	f.Var(bucketsFlag(&o.Buckets), "buckets", "the table is unbucketed, or bucketed and unsorted")
	filterFlags(cmd, &o.Filter)
	f.Var((*sizeFlag)(&o.MaxBytes), "max-bytes", "rewrite at most this much, best directories first")
	f.Var((*durationFlag)(&o.MaxTime), "max-time", "start no directory after this long, best directories first")
	f.BoolVar(&o.AssumeClosed, "assume-closed", false, "take files even where bale cannot tell whether they are being written")
	f.BoolVar(&o.AllowOwnerChange, "allow-owner-change", false, "accept outputs that belong to you instead of their inputs' owner")
	f.BoolVarP(&o.Yes, "yes", "y", false, "in place, accept a conversion to or from LZO, or a first .lzo.index")
	given.register(cmd, a)
	given.engine.register(cmd)
	return cmd
}

// apply checks the flags, completes the options and returns the root.
func (f *compactFlags) apply(cmd *cobra.Command, a *app, path string, o *compact.Options) (root store.Location, err error) {
	changed := cmd.Flags().Changed
	if changed("header") {
		o.HeaderLines = &f.header
	}
	switch {
	case changed("target-size") && o.TargetSize == 0, changed("max-bytes") && o.MaxBytes == 0, changed("max-time") && o.MaxTime == 0:
		return root, usagef("--target-size, --max-bytes and --max-time must be more than 0")
	case changed("output") && (changed("max-bytes") || changed("max-time")):
		return root, usagef("--output writes a complete copy, so it takes no --max-bytes or --max-time")
	}
	o.MinAge, o.Keep = cmp.Or(o.MinAge, compact.None), cmp.Or(o.Keep, compact.None)
	if o.Engine, err = f.engine.open(cmd, a); err != nil {
		return root, err
	}
	if changed("output") {
		dest, err := a.stores.Resolve(cmd.Context(), f.output)
		if err != nil {
			return root, err
		}
		o.Output = &dest
	}
	root, o.Common, err = f.resolve(cmd.Context(), a, path, "Compacting")
	return root, err
}
