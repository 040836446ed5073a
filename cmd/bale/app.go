package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os/signal"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/stores"
	"github.com/bale/bale/work"
)

// An app is what the commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	limits         work.Limits
	stores         stores.Resolver
	json           bool
	bar            *report.Progress
	// started is set once the command line has been accepted: errors before that are bad usage.
	started bool
}

// minMemory leaves room for the runtime and one codec's tables.
const minMemory = 32 << 20

func (a *app) applyLimits() error {
	a.started = true
	if a.limits.Memory < minMemory {
		return usagef("--memory must be at least %s", report.Size(minMemory))
	}
	if a.limits.Jobs > 0 {
		runtime.GOMAXPROCS(min(a.limits.Jobs, runtime.NumCPU()))
	}
	a.limits = a.limits.OrDefault()
	debug.SetMemoryLimit(a.limits.Memory / 8 * 7) // the rest is the program's own code
	return nil
}

// codeMemory is what the program's own code and data come to once a command has run.
const codeMemory = 24 << 20

// needMemory is for a command that fills the memory that it is given, and cannot work with less than
// least. It leaves the command what the program itself does not take.
func (a *app) needMemory(cmd *cobra.Command, least int64) error {
	if a.limits.Memory < least {
		return usagef("%s cannot keep within --memory %s; give at least %s", cmd.Name(), (*sizeFlag)(&a.limits.Memory), (*sizeFlag)(&least))
	}
	debug.SetMemoryLimit(min(a.limits.Memory/8*7, a.limits.Memory-codeMemory))
	a.limits.Memory -= codeMemory
	return nil
}

// progress starts showing progress. It stops when results are printed or the command ends.
func (a *app) progress(label string) work.Progress {
	a.stopProgress()
	a.bar = report.StartProgress(a.stderr, label)
	return a.bar
}

func (a *app) stopProgress() {
	if a.bar != nil {
		a.bar.Stop()
	}
}

// dieOnSignals is for a command that only writes to standard output. It may be blocked on a pipe, and
// must not take the end of an input that was interrupted too for the end of the data.
func dieOnSignals(ctx context.Context) error {
	signal.Reset(stopSignals...)
	return ctx.Err()
}

// jsonFlag gives a command that reports its --json flag.
func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
}

// report prints result as JSON if that was asked for, and otherwise calls forPeople. It returns
// errReported if one of skips is a failure.
func (a *app) report(result any, skips []work.Skip, forPeople func(w io.Writer) error) error {
	a.stopProgress()
	var err error
	w := bufio.NewWriter(a.stdout) // keeps the first error for Flush
	if a.json {
		err = report.JSON(w, result)
	} else {
		err = forPeople(w)
	}
	if err = cmp.Or(err, w.Flush()); err == nil && work.AnyFailed(skips) {
		return errReported
	}
	return err
}

const noDataFiles = "there are no data files here (names that start with _ or . are not data)"

// errReported ends a command with status 1 after it has itself said what failed.
var errReported = errors.New("failures were reported")
