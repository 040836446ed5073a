package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/store/hdfs"
	"github.com/bale/bale/work"
)

// version is set by the linker in a release build.
var version = ""

// extraCommands are added by build tags.
var extraCommands []*cobra.Command

// addCommands adds the commands in the order of the help text.
func addCommands(root *cobra.Command, a *app) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID, cmd.Flags().SortFlags = title, false
			root.AddCommand(cmd)
		}
	}
	group("Small files", newScanCommand(a), newCompactCommand(a), newUndoCommand(a), newVacuumCommand(a))
	group("Archives", newPackCommand(a), newArchiveCommand(a), newUnpackCommand(a))
	group("Reading", newLsCommand(a), newCatCommand(a), newVerifyCommand(a))
	group("Codecs", newCompressCommand(a), newDecompressCommand(a), newIndexCommand(a), newCodecsCommand(a))
	group("Jobs", newSplitsCommand(a), newRunCommand(a))
	root.AddCommand(append(extraCommands, newWorkerCommand(a))...)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "bale",
		Short: "Cure Hadoop's small-files and compression problems",
		Long: `bale cures Hadoop's small-files and compression problems on local disk, HDFS and S3.

A path is plain, or starts with file://, hdfs://, webhdfs://, swebhdfs://, s3://, s3a:// or har://.
A command that takes several paths takes globs too. Results go to standard output, and progress and
warnings to standard error.`,
		Example: `  bale scan /data/logs
  bale compact /data/logs
  bale undo /data/logs`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			return a.applyLimits()
		},
	}
	a.limits.Memory, a.stores.Config.HDFS.MaxRPC = work.DefaultMemory, hdfs.DefaultMaxRPC
	flags := root.PersistentFlags()
	flags.Var(countFlag(&a.limits.Jobs, 0), "jobs", "cores to use (default all)")
	flags.Var((*sizeFlag)(&a.limits.Memory), "memory", "most memory to use")
	flags.StringVar(&a.stores.Config.HDFS.Keytab, "keytab", "", "log in to Kerberos with this `FILE`")
	flags.StringVar(&a.stores.Config.HDFS.Principal, "principal", "", "Kerberos `NAME` to log in as (default the keytab's first)")
	flags.Var(countFlag(&a.stores.Config.HDFS.MaxRPC, -1), "max-rpc", "most NameNode calls per second; -1 for no limit")
	cobra.EnableCommandSorting = false
	addCommands(root, a)
	root.SetUsageTemplate(root.UsageTemplate() + exitStatusHelp)
	root.SetFlagErrorFunc(explainFlagError)
	refuseUnknownHelpTopics(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// execute runs the command line and returns the exit status.
func execute(ctx context.Context, args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	defer a.stores.Close()
	root := newRootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.stopProgress()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "bale: interrupted; nothing is lost, and the command can be run again")
		return 1
	case !a.started: // cobra's own message, which may span lines
		fmt.Fprintf(a.stderr, "bale: %s\n", strings.TrimSpace(err.Error()))
	default:
		fmt.Fprintf(a.stderr, "bale: %s\n", safeLines(report.Advised(err.Error())))
		if !errors.As(err, new(usageError)) {
			return 1
		}
	}
	fmt.Fprintf(a.stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return 2
}

// safeLines indents further lines, so that none can pass for a message of its own.
func safeLines(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = report.Safe(line)
	}
	return strings.Join(lines, "\n  ")
}
