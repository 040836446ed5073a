package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/mapreduce"
)

func newRunCommand(a *app) *cobra.Command {
	var job *mapreduce.Streaming
	var maxSplitSize int64
	var cluster engineFlags
	cmd := &cobra.Command{
		Use:   "run -input PATH -output DIR [options]",
		Short: "Run a Hadoop Streaming job over combined splits",
		Long: `Run a map/reduce job on this machine's cores, with Hadoop Streaming's options and protocol. Small
files are combined into few splits. The output directory appears only once the job has succeeded.

Streaming options:
  -input PATH...          files, directories or globs; may be repeated
  -output DIR             must not exist
  -mapper COMMAND         run without a shell; default: the identity
  -combiner COMMAND
  -reducer COMMAND        or NONE, or aggregate; default: the identity, which sorts
  -numReduceTasks N       default 1; 0 writes the mappers' output unsorted
  -files PATH[#NAME],...  put in the programs' working directory; also -file and -cacheFile
  -cmdenv NAME=VALUE      an environment variable for the programs
  -inputformat CLASS      TextInputFormat, KeyValueTextInputFormat, SequenceFileAsTextInputFormat,
                          AvroAsTextInputFormat or WholeFileInputFormat; default: told from each file
  -outputformat CLASS     TextOutputFormat or SequenceFileOutputFormat
  -partitioner CLASS      HashPartitioner or KeyFieldBasedPartitioner
  -lazyOutput             write no empty parts
  -D NAME=VALUE           a Hadoop property, by its old or new name; also -jobconf`,
		Example: `  bale run -input logs -output counts -mapper 'cut -f4' -reducer 'uniq -c'
  bale run -input 'hdfs:///logs/2026-*' -output hdfs:///out -files map.py,reduce.py \
    -mapper map.py -reducer reduce.py -numReduceTasks 4 \
    -D mapreduce.output.fileoutputformat.compress=true \
    -D mapreduce.output.fileoutputformat.compress.codec=zstd`,
		// Streaming's options have one dash, which cobra would take for runs of letters.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains([]string{"-h", "-help", "--help", "-info"}, arg) }) {
				return pflag.ErrHelp
			}
			if job, args, err = mapreduce.ParseStreaming(args); err != nil {
				return err
			}
			if err := cmd.Flags().Parse(args); err != nil {
				return explainFlagError(cmd, err)
			}
			if cmd.Flags().NArg() > 0 {
				return fmt.Errorf("unexpected argument %q", cmd.Flags().Arg(0))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			for flag, property := range map[string]string{"recursive": mapreduce.PropRecursive, "whole-files": mapreduce.PropWholeFiles} {
				if f := cmd.Flag(flag); f.Changed {
					job.Set(property, f.Value.String())
				}
			}
			if maxSplitSize > 0 {
				job.Set(mapreduce.PropMaxSplitSize, fmt.Sprint(maxSplitSize))
			}
			if _, err := job.Config(); err != nil {
				return usageError{err}
			}
			yarn, err := cluster.openYARN(cmd, a)
			if err != nil {
				return err
			}
			if yarn == nil {
				if err := a.needMemory(cmd, 64<<20); err != nil {
					return err
				}
			}
			start := time.Now()
			result, err := job.Run(cmd.Context(), mapreduce.Runtime{
				YARN: yarn, Limits: a.limits, Resolver: &a.stores, Progress: a.progress, Warn: a.warnOfInput,
				Log: func(task, line string) { fmt.Fprintf(a.stderr, "%s: %s\n", task, report.Safe(line)) },
			})
			if err != nil {
				return adviseRecursive(err)
			}
			return a.report(result, nil, func(w io.Writer) error { return printJob(w, result, time.Since(start)) })
		},
	}
	cmd.Flags().Var((*sizeFlag)(&maxSplitSize), "max-split-size", "close a split at this size (default what keeps every core busy)")
	cmd.Flags().Bool("whole-files", false, "never cut a file")
	cmd.Flags().Bool("recursive", false, "take the files of subdirectories too")
	a.jsonFlag(cmd)
	cluster.registerBasic(cmd, "local", "yarn")
	return cmd
}

func printJob(w io.Writer, r *mapreduce.Result, took time.Duration) error {
	var rows [][]string
	for _, group := range slices.Sorted(maps.Keys(r.Counters)) {
		for _, name := range slices.Sorted(maps.Keys(r.Counters[group])) {
			rows = append(rows, []string{group, name, report.Number(r.Counters[group][name])})
		}
	}
	if rows != nil {
		if err := report.Table(w, []string{"Group", "Counter", ">Value"}, rows); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, report.Safe(note))
	}
	fmt.Fprintf(w, "Read %s from %s (%s) in %s.\n", report.Count(r.InputRecords, "record"),
		report.Count(r.InputFiles, "file"), report.Size(r.InputBytes), report.Count(r.Maps, "split"))
	if r.SpilledBytes > 0 {
		fmt.Fprintf(w, "Sorting spilled %s to disk.\n", report.Size(r.SpilledBytes))
	}
	fmt.Fprintf(w, "Wrote %s in %s (%s) to %s in %s.\n", report.Count(r.OutputRecords, "record"),
		report.Count(r.OutputFiles, "part"), report.Size(r.OutputBytes), report.Safe(r.Output), report.Duration(took))
	return nil
}
