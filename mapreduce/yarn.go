package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/split"
	"github.com/bale/bale/store"
	"github.com/bale/bale/work"
)

// runOnYARN has Hadoop write the parts in a draft, so that the output appears whole as it does locally.
func (p *streamProgram) runOnYARN(ctx context.Context, rt Runtime) (*Result, error) {
	job := engine.Streaming{Kind: TaskKind, Properties: p.hadoopProperties(), Args: p.hadoopArgs()}
	for _, url := range append(slices.Clone(p.Inputs), p.Output) {
		at, err := rt.Resolver.Resolve(ctx, url)
		if err != nil {
			return nil, err
		}
		job.Paths = append(job.Paths, at)
	}
	if err := cmp.Or(rt.YARN.Check(ctx, job.Paths...), p.checkPortable()); err != nil {
		return nil, err
	}
	if p.workshop.shipped {
		files, err := os.ReadDir(p.workshop.dir)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			job.Ship = append(job.Ship, filepath.Join(p.workshop.dir, f.Name()))
		}
	}
	config := p.Config
	if config.Splits.MaxSize == 0 && p.properties[propMaps] == "" { // this machine's cores are beside the point
		config.Splits.MaxSize = max(largestSplit, config.Splits.MinSize, config.Splits.MinPerNode, config.Splits.MinPerRack)
	}
	progress := rt.Progress
	rt.Progress = func(string) work.Progress { return progress("Running") }
	return runWith(ctx, config, rt, func(r *runner, splits []split.Split) error { return p.submit(ctx, r, job, splits) })
}

func (p *streamProgram) submit(ctx context.Context, r *runner, job engine.Streaming, splits []split.Split) (err error) {
	name := path.Base(r.output.Path)
	parts := r.draft.Location("parts-" + name)
	job.Args = append(job.Args, "-output", parts.String())
	job.Progress, job.Files, job.Bytes = r.progress, r.result.InputFiles, r.result.InputBytes
	var counters engine.Counters
	if why := p.whyFed(ctx, r.rt, job.Paths[:len(p.Inputs)], splits); why == "" {
		counters, err = r.rt.YARN.Submit(ctx, p.direct(job, splits))
	} else {
		r.note("bale's workers read the input, without data locality, because " + why + ".")
		counters, err = engine.Feed(ctx, r.rt.YARN, job, p.fed(splits))
	}
	if err != nil {
		return err
	}
	r.count(counters)
	written, err := store.ReadDir(ctx, parts.Store, parts.Path)
	if err := cmp.Or(err, r.draft.Mkdir(ctx, name, store.Attrs{})); err != nil {
		return err
	}
	written = slices.DeleteFunc(written, func(f store.Entry) bool { return store.Hidden(f.Name()) })
	for _, f := range written {
		r.result.OutputFiles, r.result.OutputBytes = r.result.OutputFiles+1, r.result.OutputBytes+f.Size
	}
	return store.Each(len(written), 16, func(i int) error {
		return parts.Store.Publish(ctx, written[i].Path, r.draft.Location(name).Join(written[i].Name()).Path)
	}).First()
}

// checkPortable refuses what works on this machine and would not on the cluster.
func (p *streamProgram) checkPortable() error {
	for _, s := range []stage{p.mapper, p.combiner, p.reducer} {
		if s.command == nil || filepath.IsAbs(s.command[0]) || p.workshop.shipped && store.Within(p.workshop.dir, s.path) {
			continue
		}
		if _, err := exec.LookPath(s.command[0]); err != nil || strings.Contains(s.command[0], "/") {
			return fmt.Errorf("the cluster's workers cannot see the program %q; ship it with -files", s.command[0])
		}
	}
	if slices.ContainsFunc(p.job.Env, func(pair string) bool { return strings.Contains(pair, " ") }) {
		return errors.New("a -cmdenv value has a space, at which Hadoop would cut it; pass it with -D")
	}
	return nil
}

const oldAPI = "org.apache.hadoop.mapred."

// hadoopProperties returns the job's properties, with bale's short names spelled out.
func (p *streamProgram) hadoopProperties() map[string]string {
	properties := maps.Clone(p.properties)
	properties[propReduces] = strconv.Itoa(p.Reducers)
	if p.MapOnly {
		properties[propReduces] = "0"
	}
	for _, part := range []string{"key", "value"} { // which Streaming sets only for a reducer that is a command
		properties["mapreduce.job.output."+part+".class"] = "org.apache.hadoop.io.Text"
	}
	properties[propCompress] = strconv.FormatBool(p.Parts.Codec != codec.None) // whatever the cluster's default
	for name, c := range map[string]codec.Codec{propCompress: p.Parts.Codec, propCompressMap: p.SpillCodec} {
		if delete(properties, name+".codec"); c != codec.None {
			properties[name+".codec"] = c.Class()
		} else if properties[name] != "" {
			properties[name] = "false"
		}
	}
	if delete(properties, propComparator); className(strings.TrimSpace(p.properties[propComparator])) == "KeyFieldBasedComparator" {
		properties[propComparator] = oldAPI + "lib.KeyFieldBasedComparator"
	}
	if partitioner := className(cmp.Or(p.job.Partitioner, properties["mapred.partitioner.class"])); partitioner != "" {
		properties["mapred.partitioner.class"] = oldAPI + "lib." + partitioner
	}
	return properties
}

// hadoopArgs returns Streaming's options for all that follows the mapper.
func (p *streamProgram) hadoopArgs() (args []string) {
	if p.combiner.command != nil {
		args = append(args, "-combiner", p.job.Combiner)
	}
	if p.aggregates && !p.MapOnly {
		args = append(args, "-reducer", "aggregate")
	} else if p.reducer.command != nil {
		args = append(args, "-reducer", p.job.Reducer)
	}
	if p.Parts.SequenceFile {
		args = append(args, "-outputformat", oldAPI+"SequenceFileOutputFormat")
	}
	if p.Parts.SkipEmpty {
		args = append(args, "-lazyOutput")
	}
	for _, pair := range p.job.Env {
		args = append(args, "-cmdenv", pair)
	}
	return args
}

// whyFed says why stock Hadoop would not give the mapper what bale does, or returns "" if it would.
func (p *streamProgram) whyFed(ctx context.Context, rt Runtime, inputs []store.Location, splits []split.Split) string {
	class := className(p.job.InputFormat)
	switch {
	case p.perFile == "true":
		return "each file needs a mapper of its own"
	case p.Splits.WholeFiles:
		return "files must not be cut"
	case !slices.Contains([]string{"", "TextInputFormat", "CombineTextInputFormat"}, class):
		return "Hadoop does not combine the files of " + class
	case p.properties["textinputformat.record.delimiter"] != "":
		return "records have their own delimiter"
	case slices.ContainsFunc(inputs, func(at store.Location) bool {
		return !strings.HasPrefix(at.String(), "hdfs://") || strings.ContainsAny(at.Path, `,:\$`)
	}):
		return "an input is not a plain hdfs:// path"
	}
	var unknown []string
	for _, s := range splits {
		for _, c := range s.Chunks {
			if by := codec.BySuffix(c.Path); by != codec.None && by != codec.Gzip && by != codec.Deflate {
				return "some files are compressed with " + by.Name()
			} else if by == codec.None && class == "" && c.Offset == 0 && c.Length > 0 {
				unknown = append(unknown, c.Path)
			}
		}
	}
	for batch := range slices.Chunk(unknown, 1024) {
		if store.Each(len(batch), 32, func(i int) error { return checkPlainText(ctx, rt, batch[i]) }) != nil {
			return "not every file is plain text"
		}
	}
	return ""
}

func checkPlainText(ctx context.Context, rt Runtime, url string) error {
	at, err := rt.Resolver.Resolve(ctx, url)
	if err != nil {
		return err
	}
	e, err := at.Store.Stat(ctx, at.Path)
	if err != nil {
		return err
	}
	opened, err := at.Store.Open(ctx, e)
	if err != nil {
		return err
	}
	defer opened.Close()
	file := format.File{Name: e.Name(), Size: e.Size, ReaderAt: opened}
	detected, err := formats.Detect(file)
	if _, isText := detected.(text.Format); isText {
		if c, err := text.Codec(file); c == codec.None {
			return err
		}
	}
	return cmp.Or(err, errors.ErrUnsupported)
}

// direct completes a job whose input Hadoop combines and reads, on the hosts that have it.
func (p *streamProgram) direct(job engine.Streaming, splits []split.Split) engine.Streaming {
	for _, at := range job.Paths[:len(p.Inputs)] {
		job.Args = append(job.Args, "-input", at.String())
	}
	mapper := "cat"
	if p.mapper.command != nil {
		mapper = p.job.Mapper
	}
	job.Args = append(job.Args, "-inputformat", oldAPI+"lib.CombineTextInputFormat", "-mapper", mapper)
	job.Properties["stream.map.input.ignoreKey"] = cmp.Or(p.inputKeys, "true")
	if size := int64(largestSplit); p.Splits.MaxSize == 0 {
		if p.properties[propMaps] != "" && len(splits) > 0 {
			size = max(splits[0].Length, 1)
		}
		job.Properties[PropMaxSplitSize] = fmt.Sprint(size)
	}
	return job
}

// fed returns the tasks of a job whose input workers read. Hadoop ships the files and runs the rest.
func (p *streamProgram) fed(splits []split.Split) []fedSplit {
	job := Streaming{Inputs: p.Inputs, Mapper: p.job.Mapper, InputFormat: p.job.InputFormat, Properties: maps.Clone(p.properties)}
	job.Set(PropMapperPerFile, strconv.FormatBool(p.perFile == "true"))
	tasks := make([]fedSplit, len(splits))
	for i, s := range splits {
		tasks[i] = fedSplit{job, s}
	}
	return tasks
}

// count completes the result from Hadoop's counters, and keeps those that are the job's own.
func (r *runner) count(counters engine.Counters) {
	framework := counters["Map-Reduce Framework"]
	result := &r.result
	result.InputRecords, result.OutputRecords = framework["Map input records"], framework["Map output records"]
	if fed, ok := counters[fedGroup]; ok {
		result.InputRecords = fed[fedRecords]
	}
	if !r.MapOnly {
		result.SortedRecords, result.OutputRecords = framework["Reduce input records"], framework["Reduce output records"]
	}
	jobs := counters["Job Counters"]
	result.Maps = int(jobs["Launched map tasks"] - jobs["Failed map tasks"] - jobs["Killed map tasks"])
	hadoops := []string{fedGroup, "Map-Reduce Framework", "Job Counters", "File System Counters", "Shuffle Errors", "File Input Format Counters", "File Output Format Counters"}
	for group, values := range counters {
		if !slices.Contains(hadoops, group) {
			result.Counters[group] = values
		}
	}
}
