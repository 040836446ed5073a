package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bale/bale/archive"
)

func newArchiveCommand(a *app) *cobra.Command {
	var o archive.PackOptions
	var name, parent string
	cmd := &cobra.Command{
		Use:   "archive -archiveName NAME.har -p PARENT [-r REPLICATION] [SRC...] DEST",
		Short: "Make a HAR, with the flags of hadoop archive",
		Long: `Make DEST/NAME.har, as hadoop archive does but without a MapReduce job. Each SRC is a
glob below PARENT, and keeps its path from there; without any, all of PARENT is packed.`,
		Example: `  bale archive -archiveName 2024.har -p hdfs:///logs '2024-*' hdfs:///cold`,
		// Hadoop's long flag has one dash.
		DisableFlagParsing: true,
		Args: func(cmd *cobra.Command, args []string) error {
			for i, arg := range args {
				if arg == "-archiveName" {
					args[i] = "-" + arg
				}
			}
			if err := cmd.Flags().Parse(args); err != nil {
				return explainFlagError(cmd, err)
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return pflag.ErrHelp
			}
			if parent == "" || cmd.Flags().NArg() == 0 || !strings.HasSuffix(name, ".har") || strings.Contains(name, "/") {
				return errors.New("give -archiveName NAME.har, -p PARENT and the directory for the archive")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			args := cmd.Flags().Args()
			o.Only = args[:len(args)-1]
			return a.pack(cmd.Context(), parent, args[len(args)-1]+"/"+name, o)
		},
	}
	cmd.Flags().Var(textFlag(&name, "NAME"), "archiveName", "the archive's name, ending in .har")
	cmd.Flags().VarP(textFlag(&parent, "DIR"), "parent", "p", "the directory that members' paths start from")
	cmd.Flags().VarP(countFlag(&o.Replication, 0), "replication", "r", "replication on HDFS (default the cluster's)")
	filterFlags(cmd, &o.Filter)
	cmd.Flags().BoolVar(&o.SkipUnsupported, "skip-unsupported", false, "leave out what a HAR cannot hold, such as symbolic links")
	a.jsonFlag(cmd)
	return cmd
}
