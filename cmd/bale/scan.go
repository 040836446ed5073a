package main

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/internal/scanreport"
	"github.com/bale/bale/scan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/fsimage"
)

type scanCommand struct {
	*app
	options     scan.Options
	image, html string
	prometheus  bool
	failAbove   int64
}

func newScanCommand(a *app) *cobra.Command {
	c := &scanCommand{app: a}
	cmd := &cobra.Command{
		Use:   "scan PATH...",
		Short: "Show what small files cost here, and what compacting would win",
		Long: `Count files, blocks, NameNode memory and map tasks; find badly compressed files, protected tables
and unfinished work; and rank the commands worth running. It changes nothing, and without --deep it
reads only names and sizes.

With --fsimage, each PATH is inside the image, and the default is all of it.`,
		Example: `  bale scan /data/logs
  bale scan hdfs:///warehouse --html report.html
  bale scan --fsimage fsimage_0000000000012345678 /user --depth 1
  bale scan s3://lake/events --prometheus --fail-above 100000`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.options.Deep, "deep", false, "read the start of each small file, for an exact forecast")
	flags.StringVar(&c.image, "fsimage", "", "scan a NameNode's checkpoint `FILE` instead of a live store")
	flags.StringVar(&c.html, "html", "", "also write a self-contained page to `FILE`")
	flags.BoolVar(&c.prometheus, "prometheus", false, "print gauges in Prometheus's text format")
	flags.Var(countFlag(&c.failAbove, 0), "fail-above", "exit with status 1 if there are more than N small files")
	flags.Var(countFlag(&c.options.Depth, 0), "depth", "count directories more than N below PATH with their ancestor (default no limit)")
	flags.Var(countFlag(&c.options.Top, 0), "top", "rows in each list (default 3 as text, otherwise 20)")
	flags.Var((*sizeFlag)(&c.options.TargetSize), "target-size", "as for compact; a file under half of it is small (default the block size, else 128MiB)")
	flags.Var(bucketsFlag(&c.options.Buckets), "buckets", "as for compact")
	filterFlags(cmd, &c.options.Filter)
	a.jsonFlag(cmd)
	return cmd
}

func (c *scanCommand) validate(args []string) error {
	switch {
	case len(args) == 0 && c.image == "":
		return usagef("scan needs at least one PATH, or --fsimage")
	case c.options.Deep && c.image != "":
		return usagef("--deep reads files, which an fsimage does not hold; scan the live path instead")
	case c.json && c.prometheus:
		return usagef("give only one of --json and --prometheus")
	}
	return nil
}

func (c *scanCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.validate(args); err != nil {
		return err
	}
	rows := c.options.Top
	if rows == 0 {
		rows = 3
	}
	result, err := c.scan(cmd.Context(), args)
	if err != nil {
		return err
	}
	if len(result.Paths) > len(args) && len(args) > 0 {
		result.Paths = args // a glob, which is shorter than its matches and stays the same between runs
	}
	err = c.report(result, result.Skipped, func(w io.Writer) error {
		if c.prometheus {
			return scanreport.Prometheus(w, result)
		}
		return scanreport.Terminal(w, result, rows)
	})
	if c.html != "" {
		if err := writePage(c.html, func(w io.Writer) error { return scanreport.HTML(w, result) }); err != nil {
			return err
		}
	}
	if err == nil && cmd.Flags().Changed("fail-above") && result.SmallFiles > c.failAbove {
		return fmt.Errorf("found %s, more than --fail-above %d", report.Count(result.SmallFiles, "small file"), c.failAbove)
	}
	return err
}

func (c *scanCommand) scan(ctx context.Context, args []string) (result *scan.Report, err error) {
	var paths []store.Location
	if c.image == "" {
		paths, err = c.stores.Glob(ctx, args...)
	} else {
		var image *fsimage.Image
		if image, err = c.loadImage(ctx); err != nil {
			return nil, err
		}
		defer image.Close()
		runtime.GC() // the tables of loading must not set the pace below
		paths, err = globImage(ctx, image, args)
	}
	if err != nil {
		return nil, err
	}
	if !c.options.Deep {
		debug.SetGCPercent(800) // little stays live, and --memory still bounds the heap
		spareProcessors()
	}
	c.options.Limits, c.options.Progress = c.limits, c.progress("Scanning")
	return scan.Run(ctx, paths, c.options)
}

// spareProcessors is for work that is nearly all system calls. Unless a processor is idle, the runtime
// passes that of each long call to another thread, which the kernel often wakes on a busy core.
func spareProcessors() {
	if cores := runtime.NumCPU(); runtime.GOMAXPROCS(0) == cores { // else someone has set a limit
		runtime.GOMAXPROCS(cores + 2)
	}
}

func (c *scanCommand) loadImage(ctx context.Context) (*fsimage.Image, error) {
	at, err := c.stores.Resolve(ctx, c.image)
	if err != nil {
		return nil, err
	}
	e, err := at.Store.Stat(ctx, at.Path)
	if err != nil {
		return nil, err
	}
	if e.Type == store.Directory {
		return nil, usagef("--fsimage %s is a directory; name a file in it, such as fsimage_0000000000012345678", at)
	}
	file, err := at.Store.Open(ctx, e)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	image, err := fsimage.Load(ctx, file, e.Size, c.limits, c.progress("Reading the fsimage"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	return image, nil
}

// globImage matches paths inside an image. If they name a cluster, so do the commands of the report.
func globImage(ctx context.Context, image *fsimage.Image, patterns []string) (paths []store.Location, err error) {
	if len(patterns) == 0 {
		patterns = []string{"/"}
	}
	for _, pattern := range patterns {
		cluster := regexp.MustCompile(`^\w+://[^/]*`).FindString(pattern)
		if cluster != "" {
			image.Cluster = cluster
		}
		matches, err := store.Glob(ctx, image, path.Join("/", pattern[len(cluster):]))
		if err != nil {
			return nil, err
		}
		for _, e := range matches {
			paths = append(paths, store.Location{Store: image, Path: e.Path})
		}
	}
	return paths, nil
}
