package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/bale/bale/archive"
	"github.com/bale/bale/inspect"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

func newLsCommand(a *app) *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:   "ls PATH...",
		Short: "List directories, and the members of archives",
		Long: `List the children of each directory. For a HAR, SequenceFile, MapFile or TFile, or a
directory in one, list the members at any depth.`,
		Example: `  bale ls hdfs:///warehouse/events
  bale ls images.har
  bale ls --json images.map/2024`,
		Args: operands,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.globMembers(cmd.Context(), args)
			if err != nil {
				return err
			}
			if err := dieOnSignals(cmd.Context()); err != nil {
				return err
			}
			out := &listing{Writer: bufio.NewWriterSize(a.stdout, 64<<10), wholePaths: len(paths) > 1}
			row := out.row
			if a.json {
				row = out.object
				fmt.Fprint(out, `{"entries": [`)
			}
			failures := []work.Skip{}
			for _, at := range paths {
				if err := inspect.List(cmd.Context(), at, inspect.Options{Limits: a.limits, Recursive: recursive}, row); err != nil {
					failures = append(failures, work.Failure(at.String(), err))
				}
			}
			if a.json {
				fmt.Fprint(out, "\n], \"skipped\": ")
				_ = report.JSON(out, failures) // Flush returns the error
				fmt.Fprintln(out, "}")
			}
			if err := cmp.Or(out.Flush(), cmd.Context().Err()); err != nil || len(failures) == 0 {
				return err
			}
			report.Skips(a.stderr, failures, true)
			return errReported
		},
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "R", false, "list all that is below a directory")
	a.jsonFlag(cmd)
	return cmd
}

// globMembers is Glob that also accepts a path into an archive, such as x.map/member.
func (a *app) globMembers(ctx context.Context, patterns []string) (all []store.Location, err error) {
	for _, pattern := range patterns {
		found, globErr := a.stores.Glob(ctx, pattern)
		if globErr != nil {
			at, err := a.stores.Resolve(ctx, pattern)
			if err != nil || !archive.LeadsInto(ctx, at) {
				return nil, globErr
			}
			found = []store.Location{at}
		}
		all = append(all, found...)
	}
	return all, nil
}

// A listing prints entries as they come, since there may be millions.
type listing struct {
	*bufio.Writer
	wholePaths bool
	separator  string
}

func (l *listing) row(e inspect.Listed) error {
	name, modified := e.Name, "-"
	if l.wholePaths {
		name = e.Path
	}
	if e.Mode.IsDir() {
		name += "/"
	}
	if !e.ModTime.IsZero() {
		modified = e.ModTime.Local().Format("2006-01-02 15:04")
	}
	_, err := fmt.Fprintf(l, "%s  %-8s %-10s %12d  %-16s  %s\n", e.Mode&(fs.ModeType|fs.ModePerm),
		report.Safe(cmp.Or(e.Owner, "-")), report.Safe(cmp.Or(e.Group, "-")), e.Size, modified, report.Safe(name))
	return err
}

var typeNames = map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "symlink", fs.ModeIrregular: "special"}

func (l *listing) object(e inspect.Listed) error {
	encoded, err := json.Marshal(struct {
		Name     string `json:"name"`
		Path     string `json:"path"`
		Type     string `json:"type"`
		Size     int64  `json:"size"`
		Mode     string `json:"mode"`
		Owner    string `json:"owner"`
		Group    string `json:"group"`
		Modified string `json:"modified"`
	}{e.Name, e.Path, typeNames[e.Mode.Type()], e.Size, fmt.Sprintf("%04o", uint32(e.Mode.Perm())), e.Owner, e.Group, e.ModTime.UTC().Format(time.RFC3339Nano)})
	if err == nil {
		_, err = fmt.Fprintf(l, "%s\n  %s", l.separator, encoded)
	}
	l.separator = ","
	return err
}
