package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compress"
)

func newDecompressCommand(a *app) *cobra.Command {
	var options compress.Options
	hint := &codec.None
	cmd := &cobra.Command{
		Use:   "decompress PATH...",
		Short: "Decompress files, each FILE.ext to FILE beside it",
		Long: `Decompress each FILE.ext, and each below a directory, to FILE beside it. Sources are kept.
The path - decompresses standard input to standard output.

The codec is told by the content. Hadoop's snappy, lz4 and lzo have no signature, so they need their
suffix or, on standard input, --codec.`,
		Example: `  bale decompress part-00000.snappy
  bale decompress s3://logs/2026/03/01
  hdfs dfs -cat /out/part-00000.lz4 | bale decompress --codec lz4 - | head`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			piped, err := a.isPipe(cmd.Context(), args)
			switch {
			case err != nil:
				return err
			case piped:
				if err = compress.DecompressStream(a.stdout, a.stdin, *hint, a.limits); errors.Is(err, compress.ErrUnknownCodec) {
					return fmt.Errorf("%w; for Hadoop's snappy, lz4 or lzo, pass --codec", err)
				}
				return err
			case cmd.Flags().Changed("codec"):
				return usagef("--codec is for standard input; a file's content and suffix tell its codec")
			}
			paths, err := a.stores.Glob(cmd.Context(), args...)
			if err != nil {
				return err
			}
			options.Limits, options.Progress = a.limits, a.progress("Decompressing")
			result, err := compress.Decompress(cmd.Context(), paths, options)
			if err != nil {
				return err
			}
			return a.reportOutputs(result, "Decompressed")
		},
	}
	cmd.Flags().Var(codecFlag(&hint), "codec", "codec of standard input")
	outputFlags(a, cmd, &options)
	return cmd
}
