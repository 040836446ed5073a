package mapreduce_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bale/bale/mapreduce"
	"github.com/bale/bale/split"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
)

// A site is a directory that resolves relative paths.
type site struct{ store.Location }

func (s site) Resolve(_ context.Context, name string) (store.Location, error) {
	if strings.HasPrefix(name, "/") {
		return store.Location{Store: s.Store, Path: name}, nil
	}
	return s.Join(name), nil
}

func localSite(t *testing.T) site {
	t.Helper()
	at, err := local.Locate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return site{at}
}

func (s site) put(t *testing.T, files map[string]string) {
	t.Helper()
	for name, content := range files {
		storetest.Put(t, s.Join(name), content)
	}
}

func randomWords(seed uint64, files, lines int) map[string]string {
	rng, all := rand.New(rand.NewPCG(seed, 0)), map[string]string{}
	for i := range files {
		var text strings.Builder
		for range rng.IntN(2 * lines) {
			fmt.Fprintf(&text, "w%d\t%d\n", rng.IntN(1+rng.IntN(900)), rng.IntN(100))
		}
		all[fmt.Sprintf("in/%03d", i)] = text.String()
	}
	return all
}

func inputLines(files map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = slices.AppendSeq(all, strings.Lines(files[name]))
	}
	return all
}

// listJob joins the values of each key, so that its result shows their order.
func listJob() mapreduce.Job[string, []byte] {
	return mapreduce.Job[string, []byte]{
		Inputs: []string{"in"}, Output: "out",
		Map: func(in split.Record, out *mapreduce.Emitter[string, []byte]) error {
			key, value, _ := strings.Cut(string(in.Value), "\t")
			out.Emit(key, in.Value[len(key):len(key)+1+len(value)])
			out.Count("test", "lines", 1)
			return nil
		},
		Reduce: func(key string, values iter.Seq[[]byte], out *mapreduce.Writer) error {
			out.Write(key+string(slices.Concat(slices.Collect(values)...)), nil)
			return nil
		},
	}
}

func TestResultDoesNotDependOnHowTheJobIsRun(t *testing.T) {
	for seed := range uint64(12) {
		files, lists := randomWords(seed, 9, 300), map[string]string{}
		for _, line := range inputLines(files) {
			key, value, _ := strings.Cut(line, "\t")
			lists[key] += "\t" + strings.TrimSpace(value)
		}
		var want []string
		for key, list := range lists {
			want = append(want, key+list+"\n")
		}
		slices.Sort(want)

		at := site{store.Location{Store: storetest.NewBucket(false), Path: "/"}}
		at.put(t, files)
		job, memory := listJob(), []int64{16 << 10, 1 << 30}[seed%2]
		job.Reducers, job.Splits.MaxSize = int(seed%4), []int64{0, 700, 5000}[seed%3]
		if seed >= 6 {
			job.Combine = func(a, b []byte) []byte { return append(a, b...) }
		}
		result, err := job.Run(t.Context(), mapreduce.Runtime{Resolver: at, Jobs: 3, Memory: memory})
		if err != nil {
			t.Fatal(err)
		}
		output := storetest.Files(t, at.Join("out"))
		for name, part := range output {
			if !slices.IsSorted(slices.Collect(strings.Lines(part))) {
				t.Errorf("seed %d: %s is not sorted", seed, name)
			}
		}
		if got := slices.Sorted(slices.Values(inputLines(output))); !slices.Equal(got, want) || len(output) != max(job.Reducers, 1)+1 {
			t.Errorf("seed %d: %d lines in %d files differ from the %d wanted", seed, len(got), len(output), len(want))
		}
		if n := int64(len(inputLines(files))); result.Counters["test"]["lines"] != n || result.InputRecords != n || (result.SpilledBytes > 0) != (seed%2 == 0) {
			t.Errorf("seed %d: %d lines gave %+v", seed, n, result)
		}
	}
}

func TestReducerMayLeaveValuesUnread(t *testing.T) {
	at := localSite(t)
	at.put(t, map[string]string{"in/a": "a\t1\na\t2\nb\t3\nb\t4\nc\t5\nc\t6\n"})
	job := listJob()
	job.Reduce = func(key string, values iter.Seq[[]byte], out *mapreduce.Writer) error {
		if key == "b" {
			return nil
		}
		for value := range values {
			out.Write(key, value[1:])
			break
		}
		return nil
	}
	if _, err := job.Run(t.Context(), mapreduce.Runtime{Resolver: at}); err != nil {
		t.Fatal(err)
	}
	if got := storetest.Files(t, at.Join("out"))["part-00000"]; got != "a\t1\nc\t5\n" {
		t.Errorf("got %q", got)
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	failMap, panicReduce := listJob(), listJob()
	failMap.Map = func(split.Record, *mapreduce.Emitter[string, []byte]) error { return errors.New("no good") }
	panicReduce.Reduce = func(string, iter.Seq[[]byte], *mapreduce.Writer) error { panic("ouch") }
	for want, job := range map[string]mapreduce.Job[string, []byte]{"in/a at offset 0: no good": failMap, "panic: ouch": panicReduce} {
		at := localSite(t)
		at.put(t, map[string]string{"in/a": "k\tv\n"})
		if _, err := job.Run(t.Context(), mapreduce.Runtime{Resolver: at}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left, _ := store.ReadDir(t.Context(), at.Store, at.Path); len(left) != 1 {
			t.Errorf("left %v", left)
		}
	}
}

func TestSuccessMarksOnlyAWholeOutputOnABucket(t *testing.T) {
	for failAt := 0; ; failAt++ {
		bucket, steps := storetest.NewBucket(false), 0
		at := site{store.Location{Store: bucket, Path: "/"}}
		at.put(t, randomWords(1, 2, 20))
		bucket.Between = func(string, string) error {
			if steps++; steps > failAt {
				return errors.New("the connection is lost")
			}
			return nil
		}
		job := listJob()
		job.Reducers = 3
		_, err := job.Run(t.Context(), mapreduce.Runtime{Resolver: at})
		files := storetest.Files(t, at.Location)
		_, marked := files["out/_SUCCESS"]
		if _, whole := files["out/part-00002"]; marked && !whole || err == nil && !marked {
			t.Fatalf("a failure at step %d gave %v and left %v", failAt, err, slices.Sorted(maps.Keys(files)))
		}
		if err == nil {
			if failAt == 0 {
				t.Error("no step failed")
			}
			return
		}
	}
}

func TestSplitsKeepEveryCoreBusy(t *testing.T) {
	at := localSite(t)
	at.put(t, map[string]string{"in/a": strings.Repeat("x", 17<<20+1)})
	for jobs, want := range map[int]int{1: 1, 2: 2, 64: 2} {
		splits, err := listJob().Plan(t.Context(), mapreduce.Runtime{Resolver: at, Jobs: jobs})
		if err != nil || len(splits) != want {
			t.Errorf("%d jobs: %d splits, %v", jobs, len(splits), err)
		}
	}
}
