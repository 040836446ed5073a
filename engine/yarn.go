package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/store"
)

// YARN submits Hadoop Streaming jobs with the hadoop command.
type YARN struct{ Options }

const (
	propContainer = "mapreduce.map.memory.mb"
	// containerMiB is half for the worker, and half for Streaming's JVM.
	containerMiB = 2048
	killPatience = 2 * time.Minute
)

// Check implements Engine.
func (y *YARN) Check(ctx context.Context, paths ...store.Location) error {
	if err := checkVisible(paths); err != nil {
		return err
	}
	if _, _, err := findHadoop(); err != nil {
		return err
	}
	_, binaryErr := y.binary()
	_, scratchErr := y.scratchHome(ctx, paths)
	return cmp.Or(binaryErr, scratchErr)
}

func findHadoop() (command, streamingJar string, err error) {
	if command, err = findCommand("hadoop", "HADOOP_HOME", "yarn"); err != nil {
		return "", "", err
	}
	if jar := os.Getenv("HADOOP_STREAMING_JAR"); jar != "" {
		if _, err := os.Stat(jar); err != nil {
			return "", "", fmt.Errorf("HADOOP_STREAMING_JAR: %w", err)
		}
		return command, jar, nil
	}
	installed, _ := filepath.EvalSymlinks(command) // on failure the other homes remain
	for _, home := range []string{os.Getenv("HADOOP_MAPRED_HOME"), os.Getenv("HADOOP_HOME"), filepath.Dir(filepath.Dir(installed)), "/usr/lib/hadoop"} {
		for _, dir := range []string{"share/hadoop/tools/lib", ".", "../hadoop-mapreduce", "lib/hadoop-mapreduce"} {
			if jars, _ := filepath.Glob(filepath.Join(home, dir, "hadoop-streaming*.jar")); filepath.IsAbs(home) && len(jars) > 0 {
				return command, jars[0], nil
			}
		}
	}
	return "", "", errors.New("--engine yarn found no hadoop-streaming.jar; name it in HADOOP_STREAMING_JAR")
}

// Run implements Engine.
func (y *YARN) Run(ctx context.Context, job Job, tasks [][]byte) (results [][]byte, err error) {
	scratch, err := y.newScratch(ctx, job.Paths)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close(ctx)) }()
	output := scratch.Location("results")
	s := Streaming{Job: job, Args: []string{"-output", output.String()}, Properties: map[string]string{
		"mapreduce.job.reduces":                      "0",
		"mapreduce.output.fileoutputformat.compress": "false",
		"mapreduce.task.io.sort.mb":                  "16",
		"mapreduce.map.java.opts":                    "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:CompressedClassSpaceSize=64m",
	}}
	if _, err := y.feed(ctx, scratch, s, tasks); err != nil {
		return nil, err
	}
	parts, err := store.ReadDir(ctx, output.Store, output.Path)
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(e store.Entry) bool { return store.Hidden(e.Name()) })
	lines := make([][]byte, len(parts))
	if err := store.Each(len(parts), 16, func(i int) (err error) {
		lines[i], err = store.ReadFile(ctx, output.Store, parts[i])
		return err
	}).First(); err != nil {
		return nil, err
	}
	return parseResults(slices.Concat(lines...), len(tasks))
}

// scratchHome returns the directory that holds the files of the caller's jobs while they run.
func (y *YARN) scratchHome(ctx context.Context, paths []store.Location) (at store.Location, err error) {
	if roots := fileSystems(paths); len(roots) > 0 {
		at = roots[0]
	} else if at, err = y.resolver().Resolve(ctx, "hdfs:///"); err != nil {
		return at, fmt.Errorf("--engine yarn keeps its tasks on HDFS: %w", err)
	}
	traits, err := at.Store.Traits(ctx, "/")
	return at.Join("user", traits.User, ".bale-jobs"), err
}

// newScratch makes a private directory, and removes those of drivers that have died.
func (y *YARN) newScratch(ctx context.Context, paths []store.Location) (*commit.Draft, error) {
	home, err := y.scratchHome(ctx, paths)
	if err != nil {
		return nil, err
	}
	old, _ := store.ReadDir(ctx, home.Store, home.Path) // NewDraft reports what is wrong with it
	_ = commit.DiscardDrafts(ctx, home.Store, old)      // they only take up room
	return commit.NewDraft(ctx, home)
}

// A Streaming is a job for Hadoop Streaming.
type Streaming struct {
	Job
	// Args are Streaming's own options.
	Args []string
	// Properties are overridden by those of Options.
	Properties map[string]string
	// Ship lists local paths, which tasks find in their working directory.
	Ship []string
}

// Counters are Hadoop's and the job's own, by group and name.
type Counters map[string]map[string]int64

// Feed runs a job whose mappers are workers, with one of tasks each. s has neither -input nor -mapper.
func Feed[T any](ctx context.Context, y *YARN, s Streaming, tasks []T) (_ Counters, err error) {
	encoded, err := marshalAll(tasks)
	if err != nil {
		return nil, err
	}
	scratch, err := y.newScratch(ctx, s.Paths)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close(ctx)) }()
	return y.feed(ctx, scratch, s, encoded)
}

// Fed makes the Handler for tasks that are given to Feed. They write records to the worker's Stdout.
func Fed[T any](do func(context.Context, Worker, T) error) Handler {
	return func(ctx context.Context, w Worker, encoded []byte) ([]byte, error) {
		var task T
		if err := unmarshal(encoded, &task); err != nil {
			return nil, err
		}
		return nil, do(ctx, w, task)
	}
}

func (y *YARN) feed(ctx context.Context, scratch *commit.Draft, s Streaming, tasks [][]byte) (Counters, error) {
	container, err := strconv.ParseInt(cmp.Or(y.Properties[propContainer], s.Properties[propContainer], fmt.Sprint(containerMiB)), 10, 32)
	if err != nil || container < 128 {
		return nil, fmt.Errorf("%s must be a number, at least 128", propContainer)
	}
	lines, err := y.taskLines(ctx, s.Job, tasks, container<<20/2)
	if err == nil {
		err = scratch.WriteFile(ctx, "tasks", lines, store.Attrs{})
	}
	if err != nil {
		return nil, err
	}
	dir, err := y.copyWorker()
	defer os.RemoveAll(dir)
	if err != nil {
		return nil, err
	}
	s.Ship = append(s.Ship, filepath.Join(dir, workerName))
	s.Args = append(s.Args, "-input", scratch.Location("tasks").String(), "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", "./"+workerName+" worker")
	limit := y.atOnce(len(tasks))
	if limit == len(tasks) {
		limit = 0 // with a limit of all its maps, Hadoop 3.4 may never start a failed one again
	}
	return y.submit(ctx, s, map[string]string{
		propContainer:                                 fmt.Sprint(container),
		"mapreduce.job.running.map.limit":             fmt.Sprint(limit),
		"mapreduce.input.lineinputformat.linespermap": "1",
		// A job's own settings must not hide a task, or its failure.
		"mapreduce.input.linerecordreader.line.maxlength": fmt.Sprint(math.MaxInt32),
		"stream.non.zero.exit.is.failure":                 "true",
		"stream.map.input.ignoreKey":                      "true",
	})
}

// Submit runs a job that reads its input itself.
func (y *YARN) Submit(ctx context.Context, s Streaming) (Counters, error) {
	return y.submit(ctx, s, nil)
}

func (y *YARN) submit(ctx context.Context, s Streaming, more map[string]string) (Counters, error) {
	hadoop, jar, err := findHadoop()
	if err != nil {
		return nil, err
	}
	defaults := map[string]string{"mapreduce.framework.name": "yarn", "mapreduce.job.name": "bale " + s.Kind}
	if y.Queue != "" {
		defaults["mapreduce.job.queuename"] = y.Queue
	}
	if roots := fileSystems(s.Paths); len(roots) > 0 { // for which the job gets delegation tokens
		defaults["mapreduce.job.hdfs-servers"] = joinURLs(roots)
	}
	args := append([]string{"jar", jar}, propertyArgs("-D", defaults, s.Properties, more, y.Properties)...)
	if len(s.Ship) > 0 {
		var uris []string
		for _, file := range s.Ship {
			uris = append(uris, strings.ReplaceAll((&url.URL{Scheme: "file", Path: file}).String(), ",", "%2C"))
		}
		args = append(args, "-files", strings.Join(uris, ","))
	}
	log := &jobLog{meter: s.meter(), reduces: s.Properties["mapreduce.job.reduces"] != "0", announce: y.Submitted}
	err = runClient(ctx, hadoop, append(args, s.Args...), log.follow)
	switch {
	case err == nil:
		log.meter(100)
		return log.counters, nil
	case log.application != "" && !log.ended: // the client has gone, and its job may not have
		kill := []string{"org.apache.hadoop.yarn.client.cli.ApplicationCLI", "application", "-kill", log.application}
		limited, stop := context.WithTimeout(context.WithoutCancel(ctx), killPatience)
		defer stop()
		if killErr := runClient(limited, hadoop, kill, func(string) {}); killErr != nil && log.submitted {
			return nil, fmt.Errorf("%s; the job may still be running, so run 'yarn application -kill %s': %s", err.Error(), log.application, killErr.Error())
		}
	case log.submitted && ctx.Err() == nil:
		err = fmt.Errorf("%w\nThe tasks' own messages are in: yarn logs -applicationId %s", err, log.application)
	}
	return nil, err
}

func joinURLs(paths []store.Location) string {
	urls := make([]string, len(paths))
	for i, at := range paths {
		urls[i] = at.String()
	}
	return strings.Join(urls, ",")
}
