package compact_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

// rows returns CSV records, some of which span lines.
func rows(rng *rand.Rand, n int) string {
	var b strings.Builder
	for range n {
		if fmt.Fprintf(&b, "%d,", rng.Uint32()); rng.IntN(4) == 0 {
			fmt.Fprintf(&b, "\"x%x\n\"\"%x\"\n", rng.Uint64(), rng.Uint64())
		} else {
			fmt.Fprintf(&b, "x%x\n", rng.Uint64())
		}
	}
	return b.String()
}

func TestOutputsLandNearTheTargetAndEndWithRecords(t *testing.T) {
	const header = "id,note\n"
	for seed, c := range slices.Repeat([]codec.Codec{codec.None, codec.Gzip, codec.Deflate, codec.Snappy, codec.LZ4, codec.Zstd}, 3) {
		t.Run(fmt.Sprint(c, seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, uint64(seed)))
			target, before, want := int64(4000+rng.IntN(30000)), files{}, ""
			for i := range 40 {
				body := rows(rng, 1+rng.IntN(50))
				if i%16 == 5 && c != codec.None {
					body = rows(rng, 4000)
				}
				want += body
				if i%2 == 0 {
					body = strings.TrimSuffix(body, "\n")
				}
				before[fmt.Sprintf("e%d.csv.gz", i)] = encode(codec.Gzip, header+body)
			}
			dir, _ := onDisk(t, before)
			o := compact.Options{Codec: &c, TargetSize: target}
			o.Limits = work.Limits{Jobs: 2, Memory: []int64{1 << 20, 0}[seed/6%2]} // with little memory, inputs are streamed
			if c == codec.Gzip {
				o.TargetSize = 20000 // so that the large inputs are cut, not left
				target = o.TargetSize
			}
			if result := run(t, dir, o); work.AnyFailed(result.Skipped) {
				t.Fatal(result.Skipped)
			}
			after, got := storetest.Files(t, dir), ""
			names := slices.SortedFunc(maps.Keys(after), plan.Compare)
			for i, name := range names {
				if size := int64(len(after[name])); size > target || size < target/2 && i < len(names)-1 {
					t.Errorf("%s has %d bytes, for a target of %d", name, size, target)
				}
				body, ok := strings.CutPrefix(string(must(c.Decode(nil, []byte(after[name]), 1<<30))(t)), header)
				if !ok || strings.Count(body, `"`)%2 != 0 || !strings.HasSuffix(body, "\n") {
					t.Errorf("%s does not hold a header and whole records", name)
				}
				got += body
			}
			if got != want {
				t.Errorf("the outputs hold %d bytes of records that differ from the %d put in", len(got), len(want))
			}
			if again := run(t, dir, o); again.FilesMerged != 0 {
				t.Errorf("a second run merged %+v", again.Merges)
			}
			undo(t, dir)
			holds(t, dir, before)
		})
	}
}

func TestOnlyASingleRecordExceedsTheTarget(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	huge := strings.ReplaceAll(rows(rng, 400), "\n", " ") + "\n"
	dir, _ := onDisk(t, files{"e.log": "1\n" + huge + "2\n"})
	o := compact.Options{Codec: &codec.Gzip, TargetSize: 1000}
	run(t, dir, o)
	holds(t, dir, files{"e*.log.gz": "1\n", "e*.log.gz+": huge, "e*.log.gz++": "2\n"})
}

func TestDailyRunsDoNotRewriteTheSameBytesDaily(t *testing.T) {
	const days, perDay = 60, 3
	dir, _ := onDisk(t, files{"_SUCCESS": ""})
	line := strings.Repeat("x", 99) + "\n"
	var rewritten int64
	for day := range days {
		for i := range perDay {
			storetest.Put(t, dir.Join(fmt.Sprintf("e-%d-%d.log", day, i)), line)
		}
		for _, m := range run(t, dir, compact.Options{}).Merges {
			rewritten += m.Bytes
		}
		if again := run(t, dir, compact.Options{}); again.FilesMerged != 0 {
			t.Fatalf("on day %d a second run merged %+v", day, again.Merges)
		}
	}
	total := int64(days * perDay * len(line))
	if left := len(storetest.Files(t, dir)); rewritten > 6*total || left > 6 {
		t.Errorf("%d bytes were rewritten to add %d, leaving %d files", rewritten, total, left)
	}
}

func TestADirectoryLargerThanMemoryIsDoneInRounds(t *testing.T) {
	before, want := files{}, ""
	for i := range 500 {
		before[fmt.Sprintf("e%d.log", i)], before[fmt.Sprintf(".e%d.log.crc", i)] = fmt.Sprintln(i), "-"
		want += fmt.Sprintln(i)
	}
	dir, _ := onDisk(t, before)
	o := compact.Options{}
	o.Memory = 512 << 10
	if result := run(t, dir, o); result.FilesBefore != 500 || result.FilesAfter != 1 || len(result.Merges) < 3 {
		t.Errorf("got %+v", result)
	}
	holds(t, dir, files{"e0*.log": want})
	undo(t, dir)
	holds(t, dir, before)
}

func TestManyRoundsNeedNoMoreListings(t *testing.T) {
	dir, _ := onDisk(t, numberedLogs("", 2000))
	var listings atomic.Int64
	dir.Store = &storetest.Faulty{Store: dir.Store, Before: func(op, path string) error {
		if op == "list" && path == dir.Path {
			listings.Add(1)
		}
		return nil
	}}
	o := compact.Options{DryRun: true}
	o.Memory = 256 << 10
	result := run(t, dir, o)
	if result.FilesBefore != 2000 || len(result.Merges) < 20 || listings.Load() != 2 {
		t.Errorf("%d files in %d rounds took %d listings", result.FilesBefore, len(result.Merges), listings.Load())
	}
}

func TestABudgetGoesToTheBestDirectories(t *testing.T) {
	large := strings.Repeat("x", 999) + "\n"
	dir, _ := onDisk(t, files{"a/e1": large, "a/e2": large, "b/e1": "1\n", "b/e2": "2\n", "b/e3": "3\n"})
	skipped(t, run(t, dir, compact.Options{MaxBytes: 2000}).Account, "--max-bytes", false)
	holds(t, dir, files{"a/e1": large, "a/e2": large, "b/e1*": "1\n2\n3\n"})
	skipped(t, run(t, dir, compact.Options{MaxTime: 1}).Account, "--max-time", false)
}

type countedProgress struct{ found, done, steps atomic.Int64 }

func (p *countedProgress) Found(files, _ int64) { p.found.Add(files) }

func (p *countedProgress) Done(files, _ int64) {
	p.done.Add(files)
	p.steps.Add(1)
}

func TestUndoReportsProgressFileByFile(t *testing.T) {
	dir, _ := onDisk(t, files{"e1": "a\n", "e2": "b\n", "e3": "c\n"})
	run(t, dir, compact.Options{})
	var p countedProgress
	must(compact.Undo(t.Context(), dir, compact.Common{Progress: &p}))(t)
	if got := [3]int64{p.found.Load(), p.done.Load(), p.steps.Load()}; got != [3]int64{3, 3, 3} {
		t.Fatalf("found, done and steps are %v", got)
	}
}
