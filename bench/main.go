//go:build bench

// Command bench times bale beside its peers and prints a Markdown table. Run it with `make bench`.
//
// Whole processes take turns on a warm cache, and the median time counts. bale syncs its output, so
// the peers' output is synced too. A row counts only if bale's result is right. To add rows, call
// register from a file named for the feature; row.go describes the fields.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
)

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == stopwatchCommand {
		err = stopwatch(os.Args[2], os.Args[3])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	rowPattern := flag.String("rows", "", "run the rows whose names match this `regexp`")
	peerPattern := flag.String("peers", "", "run only the peers whose names match this `regexp`")
	runs := flag.Int("runs", 5, "times to run each command; 0 only writes the data")
	list := flag.Bool("list", false, "print the names of the rows")
	tourPattern := flag.String("tours", "", "instead of rows, time every command on the data whose names match this `regexp`")
	flag.Parse()
	wantTour, tourErr := regexp.Compile(*tourPattern)
	wantRow, rowErr := regexp.Compile(*rowPattern)
	wantPeer, peerErr := regexp.Compile(*peerPattern)
	if err := errors.Join(rowErr, peerErr, tourErr); err != nil {
		return err
	}
	selected := slices.DeleteFunc(rows, func(r row) bool { return !wantRow.MatchString(r.name) })
	if len(selected) == 0 {
		return fmt.Errorf("no row matches %q; -list prints their names", *rowPattern)
	}
	if *list {
		for _, r := range selected {
			fmt.Println(r.name)
		}
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	base, err := newSession(ctx)
	if err != nil {
		return err
	}
	defer base.close()
	if *tourPattern != "" {
		return runTours(base, wantTour)
	}

	printHeader(*runs)
	var failures []error
	for _, r := range selected {
		r.peers = slices.DeleteFunc(slices.Clone(r.peers), func(p peer) bool { return !wantPeer.MatchString(p.name) })
		results, err := r.measure(base, *runs)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			printFailure(r)
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		case *runs > 0:
			printRow(r, results)
		}
	}
	return errors.Join(failures...)
}
