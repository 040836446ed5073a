package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A usageError ends a command with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

const exitStatusHelp = `
Exit status:
  0  done, including what was left by rule
  1  something failed or needs a decision; the rest was still done
  2  bad usage
`

// operands accepts the arguments that the command's Use names, of which the last may end in "...".
func operands(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	switch all := strings.Join(names, " and "); {
	case len(args) < len(names):
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Replace(all, "PATH...", "at least one PATH", 1))
	case len(args) > len(names) && !strings.HasSuffix(all, "..."):
		return fmt.Errorf("%s takes only %s, and was given %d arguments; run it once for each, or on the directory above", cmd.Name(), all, len(args))
	}
	return nil
}

// explainFlagError rewords pflag's complaints, and suggests the flag that may have been meant.
func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s %q: %w", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	bare := strings.NewReplacer("-", "", "_", "").Replace
	given := strings.ToLower(bare(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())))
	var similar []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if name := bare(f.Name); len(given) > 2 && (strings.Contains(name, given) || strings.HasPrefix(given, name)) {
			similar = append(similar, "--"+f.Name)
		}
	})
	if similar == nil {
		return err
	}
	return fmt.Errorf("%w; did you mean %s?", err, strings.Join(similar, " or "))
}

// onlyWith refuses flags that would have no effect without another.
func onlyWith(cmd *cobra.Command, needed string, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return usagef("--%s needs --%s", flags[i], needed)
	}
	return nil
}

// refuseUnknownHelpTopics makes them bad usage, where cobra would exit with 0.
func refuseUnknownHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Example = "  bale help compact"
		help.Args = func(_ *cobra.Command, args []string) error {
			_, _, err := root.Find(args)
			return err
		}
	}
}
