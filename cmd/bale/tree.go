package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/store"
)

// treeFlags are the flags that compact, undo and vacuum share.
type treeFlags struct {
	attic, onChange string
}

func (f *treeFlags) register(cmd *cobra.Command, a *app) {
	f.registerAttic(cmd)
	cmd.Flags().StringVar(&f.onChange, "on-change", "", "run the shell command `CMD` with each changed directory as its last argument, or as $1")
	a.jsonFlag(cmd)
}

func (f *treeFlags) registerAttic(cmd *cobra.Command) {
	cmd.Flags().Var(textFlag(&f.attic, "DIR"), "attic", "where originals are kept: private, on the same volume, outside the data")
}

func (f *treeFlags) resolve(ctx context.Context, a *app, path, label string) (root store.Location, o compact.Common, err error) {
	if root, err = a.stores.Resolve(ctx, path); err != nil {
		return root, o, err
	}
	if f.attic != "" {
		attic, err := a.stores.Resolve(ctx, f.attic)
		if err != nil {
			return root, o, err
		}
		if attic.Store != root.Store {
			return root, o, usagef("--attic %s is not on the store of %s", attic, root)
		}
		o.Attic = attic.Path
	}
	if f.onChange != "" {
		o.OnChange = shellHook(f.onChange, a.stderr)
	}
	o.Limits, o.Progress = a.limits, a.progress(label)
	return root, o, nil
}

// adviseOnGlob explains the failure of a command that takes one directory, if it was given a glob.
func adviseOnGlob(cmd *cobra.Command, path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) || !strings.ContainsAny(path, "*?[{") {
		return err
	}
	advice := "name the directory above its matches"
	if cmd.Flag("include") != nil {
		advice += ", and select them with --include"
	}
	return usagef("%s does not exist, and %s takes no glob; %s", path, cmd.Name(), advice)
}

var usesArgument = regexp.MustCompile(`\$\{?[1@*]`)

// shellHook passes the directory as an argument, so that its name is never read as shell code.
func shellHook(script string, output io.Writer) func(context.Context, store.Location) error {
	if !usesArgument.MatchString(script) {
		script += ` "$1"`
	}
	return func(ctx context.Context, dir store.Location) error {
		hook := exec.CommandContext(ctx, "/bin/sh", "-c", script, "bale", dir.String())
		hook.Stdout, hook.Stderr = output, output
		return hook.Run()
	}
}

func howToUndo(keep time.Duration, attic, path string) string {
	words := []string{"bale", "undo"}
	if attic != "" {
		words = append(words, "--attic", attic)
	}
	if path[0] == '-' {
		words = append(words, "--")
	}
	return fmt.Sprintf("The originals are kept for %s. To restore them: %s", (*durationFlag)(&keep), report.Command(append(words, path)...))
}

func printRecovered(w io.Writer, account compact.Account) {
	if account.Recovered > 0 {
		fmt.Fprintf(w, "Finished interrupted work in %s.\n", report.Count(account.Recovered, "directory"))
	}
}
