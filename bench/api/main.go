//go:build bench

// Command api does the steps of the tour through the Go API, with none of the command's tuning of the
// runtime: api STEP SOURCE [DEST].
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"reflect"

	"github.com/bale/bale/advise"
	"github.com/bale/bale/archive"
	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/compress"
	"github.com/bale/bale/inspect"
	"github.com/bale/bale/mapreduce"
	"github.com/bale/bale/scan"
	"github.com/bale/bale/split"
	"github.com/bale/bale/store"
	"github.com/bale/bale/stores"
	"github.com/bale/bale/work"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: api STEP SOURCE [DEST]")
	}
	ctx, resolver := context.Background(), new(stores.Resolver)
	var at [2]store.Location
	for i, url := range os.Args[2:] {
		var err error
		if at[i], err = resolver.Resolve(ctx, url); err != nil {
			log.Fatal(err)
		}
	}
	result, err := do(ctx, resolver, os.Args[1], at[0], at[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, skip := range skipped(result) {
		if skip.Failed {
			log.Fatalf("%s: %s", skip.Path, skip.Reason)
		}
	}
}

// skipped returns what an operation has left, which its result holds by itself or as Skipped.
func skipped(result any) []work.Skip {
	if v := reflect.Indirect(reflect.ValueOf(result)); v.Kind() == reflect.Struct && v.FieldByName("Skipped").IsValid() {
		result = v.FieldByName("Skipped").Interface()
	}
	skips, _ := result.([]work.Skip)
	return skips
}

func do(ctx context.Context, resolver *stores.Resolver, step string, src, dest store.Location) (any, error) {
	paths := []store.Location{src}
	switch step {
	case "unpack":
		a, err := archive.Open(ctx, src, work.Limits{})
		if err != nil {
			return nil, err
		}
		defer a.Close()
		return archive.Unpack(ctx, a, dest, archive.UnpackOptions{})
	case "scan":
		return scan.Run(ctx, paths, scan.Options{})
	case "ls":
		return nil, inspect.List(ctx, src, inspect.Options{Recursive: true}, func(inspect.Listed) error { return nil })
	case "splits":
		files, err := split.List(ctx, resolver, []string{src.String()}, split.ListOptions{Recursive: true, Locate: true})
		if err != nil {
			return nil, err
		}
		return split.Plan(files, split.Options{Combine: true})
	case "cat":
		return inspect.Cat(ctx, os.Stdout, paths, inspect.Options{})
	case "verify":
		return inspect.Verify(ctx, paths, inspect.Options{})
	case "codecs":
		return advise.Measure(ctx, paths, advise.Options{})
	case "run":
		job := mapreduce.Streaming{Inputs: []string{src.String()}, Output: dest.String(), Reducer: "NONE"}
		job.Set("mapreduce.input.fileinputformat.input.dir.recursive", "true")
		return job.Run(ctx, mapreduce.Runtime{})
	case "pack":
		return archive.Pack(ctx, src, dest, archive.PackOptions{Codec: &codec.Snappy})
	case "compact --output":
		return compact.Run(ctx, src, compact.Options{Output: &dest, Codec: &codec.Zstd})
	case "compact":
		return compact.Run(ctx, src, compact.Options{MinAge: compact.None, Codec: &codec.Zstd})
	case "compact --keep 0":
		o := compact.Options{MinAge: compact.None, Keep: compact.None, Codec: &codec.Zstd}
		o.Filter.Exclude = []string{"*.lzo"}
		return compact.Run(ctx, src, o)
	case "undo":
		return compact.Undo(ctx, src, compact.Common{})
	case "compress":
		return compress.Compress(ctx, paths, codec.Lzop, compress.Options{})
	case "index":
		return compress.Index(ctx, paths, compress.Options{})
	case "decompress":
		return compress.Decompress(ctx, paths, compress.Options{Force: true, Filter: store.Filter{Include: []string{"*.lzo"}}})
	case "vacuum":
		return compact.Vacuum(ctx, src, compact.VacuumOptions{All: true})
	}
	return nil, fmt.Errorf("there is no step %q", step)
}
