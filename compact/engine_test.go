package compact_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/internal/enginetest"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func tasksOf(filesEach int64) *enginetest.Engine {
	return &enginetest.Engine{Handler: compact.Task, Size: engine.Weight(filesEach, 0)}
}

func numberedLogs(dir string, n int) files {
	all := files{}
	for i := range n {
		all[fmt.Sprintf("%se%d.log", dir, i)] = fmt.Sprintf("%s%d\n", dir, i)
	}
	return all
}

// mixedTree has groups that span tasks, pairs far apart, and files that are left or damaged.
func mixedTree(rng *rand.Rand) files {
	all := files{"top.log": "alone\n"}
	for d := range 1 + rng.IntN(4) {
		for i := range rng.IntN(40) {
			name := fmt.Sprintf("d%d/%d", d, i)
			switch rng.IntN(12) {
			case 0:
				all[name+".png"] = "\x89PNG\r\n\x1a\n\x00\x00"
			case 1:
				all[name+".log.gz"] = encode(codec.Gzip, name+"\n")[:15]
			case 2:
				all[name+"\xff.jsonl"] = fmt.Sprintf("{\"n\":%d}\n{}\n", i)
			case 3, 4, 5:
				all[name+".csv"] = fmt.Sprintf("id,name\n%d,a\n%d,b\n", i, d)
			default:
				all[name+".log"] = name + "\n"
			}
		}
	}
	return all
}

// summary is what a user is told, without the random names and the times.
func summary(r *compact.Result) compact.Result {
	s := *r
	s.Window, s.Elapsed, s.Merges = 0, 0, slices.Clone(s.Merges)
	for i, m := range s.Merges {
		s.Merges[i].Outputs = []string{tag.ReplaceAllString(strings.Join(m.Outputs, " "), "*")}
	}
	return s
}

func TestAnEngineGivesTheLocalFilesAndSummary(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		tree, o := mixedTree(rng), compact.Options{Codec: []*codec.Codec{nil, &codec.Zstd, &codec.Lzop}[rng.IntN(3)], Yes: true}
		inBucket, copied := rng.IntN(3) == 0, rng.IntN(3) == 0
		compactWith := func(e engine.Engine) (store.Location, compact.Result) {
			dir, _ := onDisk(t, tree)
			if inBucket {
				dir = fill(t, store.Location{Store: storetest.NewBucket(true), Path: "/data/t"}, tree)
			}
			o, outcome := o, dir
			if o.Engine = e; copied {
				outcome = dir.Dir().Join("copy")
				o.Output = &outcome
			}
			return outcome, summary(run(t, dir, o))
		}
		names := func(dir store.Location) files { // an index is no stream to decode
			all := files{}
			for name, data := range storetest.Files(t, dir) {
				if c := codec.BySuffix(name); tag.MatchString(name) && !strings.HasSuffix(name, codec.IndexSuffix) {
					data = string(must(c.Decode(nil, []byte(data), 1<<30))(t))
				}
				all[tag.ReplaceAllString(name, "*")] = data
			}
			return all
		}
		here, want := compactWith(nil)
		there, got := compactWith(tasksOf(3 + rng.Int64N(20)))
		if o.Codec != nil { // merging in two steps may cut other blocks
			got.BytesAfter = want.BytesAfter
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the summary is\n%+v\nand locally\n%+v", seed, got, want)
		}
		if got, want := names(there), names(here); !maps.Equal(got, want) {
			t.Fatalf("seed %d: the files are\n%q\nand locally\n%q", seed, got, want)
		}
		if !copied && got.FilesMerged > 0 {
			if back := undo(t, there); len(back.Skipped) > 0 {
				t.Fatalf("seed %d: undo skipped %v", seed, back.Skipped)
			}
			holds(t, there, tree)
		}
	}
}

func TestAHugeDirectoryIsSpreadAndASecondRunChangesNothing(t *testing.T) {
	dir, _ := onDisk(t, numberedLogs("", 600))
	want, e := sortedLines(t, dir), tasksOf(50)
	o := compact.Options{Engine: e, TargetSize: 150}
	if run(t, dir, o); e.Tasks[0] < 12 || sortedLines(t, dir) != want {
		t.Fatalf("jobs of %v tasks gave %q", e.Tasks, decoded(t, dir))
	}
	if again := run(t, dir, o); again.FilesMerged > 0 {
		t.Errorf("a second run made %+v", again.Merges)
	}
}

func TestDirectoriesShareJobsAsMemoryAllows(t *testing.T) {
	tree := files{}
	for d := range 40 {
		maps.Copy(tree, numberedLogs(fmt.Sprintf("d%d/", d), 50))
	}
	maps.Copy(tree, numberedLogs("rounds/", 700))
	// Rounds may leave an output that is much larger than the next.
	for memory, most := range map[int64]int{0: 1, 2 << 20: 12} {
		dir, _ := onDisk(t, tree)
		e := tasksOf(1000)
		result := run(t, dir, compact.Options{Engine: e, Memory: memory})
		if result.FilesAfter > 42 || len(e.Tasks) > most || memory > 0 && len(e.Tasks) < 3 {
			t.Errorf("with memory %d, jobs of %v tasks left %d files", memory, e.Tasks, result.FilesAfter)
		}
	}
}

func TestAFileChangedAfterItsTaskIsLeft(t *testing.T) {
	dir, _ := onDisk(t, numberedLogs("", 9))
	e := tasksOf(3)
	e.After = func() error {
		e.After = nil
		check(t, dir.Store.Remove(t.Context(), dir.Join("e4.log").Path))
		storetest.Put(t, dir.Join("e4.log"), "new\n")
		return nil
	}
	skipped(t, run(t, dir, compact.Options{Engine: e}).Account, "it changed", false)
	holds(t, dir, files{"e0*.log": "0\n1\n2\n3\n5\n6\n7\n8\n", "e4.log": "new\n"})
}

func TestAFailedJobChangesNothing(t *testing.T) {
	for _, copied := range []bool{false, true} {
		dir, _ := onDisk(t, threeLogs())
		e, lost := tasksOf(2), errors.New("the cluster is gone")
		e.After = func() error { return lost }
		o := compact.Options{Engine: e, MinAge: compact.None}
		if copied {
			o.Output = new(dir.Dir().Join("copy"))
		}
		if _, err := compact.Run(t.Context(), dir, o); !errors.Is(err, lost) {
			t.Errorf("error = %v", err)
		}
		holds(t, dir.Dir(), files{"t/e1.log": "1\n", "t/e2.log": "2\n", "t/e3.log": "3\n"})
	}
}

func TestADriverAndItsTasksMayDieAtAnyCall(t *testing.T) {
	for step, crashed := 0, true; crashed; step++ {
		dir, _ := onDisk(t, numberedLogs("", 4))
		want := sortedLines(t, dir)
		crashed = crashWith(t, dir, "", step, tasksOf(2))
		vacuum(t, dir, commit.Sweep{All: true})
		if got := sortedLines(t, dir); got != want {
			t.Fatalf("at call %d: %q", step, decoded(t, dir))
		}
	}
}
