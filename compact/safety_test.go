package compact_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

func threeLogs() files { return files{"e1.log": "1\n", "e2.log": "2\n", "e3.log": "3\n"} }

// hooked returns dir on a store that calls before ahead of each call, one at a time.
func hooked(dir store.Location, before func(op, path string) error) (store.Location, *storetest.Faulty) {
	var mu sync.Mutex
	faulty := &storetest.Faulty{Store: dir.Store, Before: func(op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		return before(op, path)
	}}
	return store.Location{Store: faulty, Path: dir.Path}, faulty
}

// crashAt compacts dir until the nth call of a kind, and returns whether it got there.
func crashAt(t *testing.T, dir store.Location, at string, n int) bool {
	t.Helper()
	return crashWith(t, dir, at, n, nil)
}

func crashWith(t *testing.T, dir store.Location, at string, n int, e engine.Engine) bool {
	t.Helper()
	doomed, faulty := hooked(dir, func(op, _ string) error {
		if op == at || at == "" {
			n--
		}
		if n < 0 {
			return errors.New("killed")
		}
		return nil
	})
	_, _ = compact.Run(t.Context(), doomed, compact.Options{MinAge: compact.None, Engine: e})
	faulty.Exit()
	return n < 0
}

func sortedLines(t *testing.T, dir store.Location) string {
	t.Helper()
	lines := strings.Fields(strings.Join(slices.Collect(maps.Values(decoded(t, dir))), ""))
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

// writers act on a directory of threeLogs, and return the records that it should then hold.
var writers = map[string]func(*testing.T, store.Location, *storetest.Disk) string{
	"append, or create anew": func(t *testing.T, dir store.Location, disk *storetest.Disk) string {
		if !disk.Append(dir.Join("e2.log").Path, []byte("4\n")) {
			storetest.Put(t, dir.Join("e2.log"), "4\n")
		}
		return "1 2 3 4"
	},
	"delete": func(t *testing.T, dir store.Location, disk *storetest.Disk) string {
		if _, err := disk.Stat(t.Context(), dir.Join("e2.log").Path); err != nil {
			return "1 2 3"
		}
		check(t, disk.Remove(t.Context(), dir.Join("e2.log").Path))
		return "1 3"
	},
	"append to every file, and take a name": func(t *testing.T, dir store.Location, disk *storetest.Disk) string {
		want := "1 2 3"
		if _, err := disk.Stat(t.Context(), dir.Join("e1.log").Path); err != nil {
			storetest.Put(t, dir.Join("e1.log"), "")
		}
		for i, e := range must(store.ReadDir(t.Context(), disk, dir.Path))(t) {
			if e.Type == store.Regular && disk.Append(e.Path, fmt.Appendln(nil, 4+i)) {
				want += fmt.Sprint(" ", 4+i)
			}
		}
		return want
	},
}

func TestAWriterAtAnyMomentLosesNothing(t *testing.T) {
	for name, write := range writers {
		t.Run(name+" during the run", func(t *testing.T) {
			for step, want := 0, "?"; want != ""; step++ {
				dir, disk := onDisk(t, threeLogs())
				calls := 0
				want = ""
				watched, _ := hooked(dir, func(string, string) error {
					if calls++; calls-1 == step {
						want = write(t, dir, disk)
					}
					return nil
				})
				result := run(t, watched, compact.Options{})
				if got := sortedLines(t, dir); want != "" && got != want || work.AnyFailed(result.Skipped) {
					t.Fatalf("at call %d: got %q, want %q; %+v", step, decoded(t, dir), want, result.Skipped)
				}
			}
		})
		t.Run(name+" after a crash", func(t *testing.T) {
			for step, crashed := 0, true; crashed; step++ {
				dir, disk := onDisk(t, threeLogs())
				crashed = crashAt(t, dir, "", step)
				want := write(t, dir, disk)
				result := vacuum(t, dir, commit.Sweep{All: true})
				if got := sortedLines(t, dir); got != want || work.AnyFailed(result.Skipped) {
					t.Fatalf("at call %d: got %q, want %q; %+v", step, decoded(t, dir), want, result.Skipped)
				}
			}
		})
	}
}

func TestAFileOpenedAtTheLastMomentIsGivenBack(t *testing.T) {
	dir, disk := onDisk(t, threeLogs())
	watched, _ := hooked(dir, func(op, path string) error {
		if op == "retire" && strings.HasSuffix(path, "e2.log") {
			disk.SetBusy(path, true)
		}
		return nil
	})
	skipped(t, run(t, watched, compact.Options{}).Account, "open for writing", false)
	holds(t, dir, files{"e1*.log": "1\n3\n", "e2.log": "2\n"})
}

// A garbling store changes a byte of each staged output.
type garbling struct{ store.Store }

type garblingStage struct{ store.Stage }

func (g garbling) Create(ctx context.Context, path string, attrs store.Attrs) (store.Stage, error) {
	stage, err := g.Store.Create(ctx, path, attrs)
	return garblingStage{stage}, err
}

func (s garblingStage) Write(p []byte) (int, error) {
	return s.Stage.Write(append([]byte{p[0] ^ 1}, p[1:]...))
}

func TestAFailedOutputRetiresNothing(t *testing.T) {
	dir, disk := onDisk(t, threeLogs())
	skipped(t, run(t, store.Location{Store: garbling{disk}, Path: dir.Path}, compact.Options{}).Account, "reads back differently", true)
	holds(t, dir, threeLogs())

	full, _ := hooked(dir, func(op, _ string) error { return map[string]error{"write": syscall.ENOSPC}[op] })
	skipped(t, run(t, full, compact.Options{}).Account, "no space left", true)
	holds(t, dir, threeLogs())
}

func TestAnInterruptLeavesNothingBehind(t *testing.T) {
	for step, ended := 0, true; ended; step++ {
		dir, _ := onDisk(t, threeLogs())
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		watched, _ := hooked(dir, func(string, string) error {
			if calls++; calls > step {
				cancel()
			}
			return nil
		})
		_, _ = compact.Run(ctx, watched, compact.Options{MinAge: compact.None})
		ended = ctx.Err() != nil
		cancel()
		if got := decoded(t, dir); !maps.Equal(got, threeLogs()) && !maps.Equal(got, files{"e1*.log": "1\n2\n3\n"}) {
			t.Fatalf("at call %d: %q", step, got)
		}
	}
}

func TestAnOverwriteOfTheTableStopsTheRun(t *testing.T) {
	dir, disk := onDisk(t, threeLogs())
	var once sync.Once
	watched, _ := hooked(dir, func(op, path string) error {
		if op == "publish" && strings.HasSuffix(path, ".log") {
			once.Do(func() {
				check(t, store.RemoveAll(t.Context(), disk, dir.Path))
				storetest.Put(t, dir.Join("e1.log"), "new\n")
			})
		}
		return nil
	})
	skipped(t, run(t, watched, compact.Options{}).Account, "disappeared", true)
	holds(t, dir, files{"e1.log": "new\n"})
}

func TestInterruptedWorkSurvivesACopyOfTheTree(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	crashAt(t, dir, "retire", 1)
	copied, _ := onDisk(t, storetest.Files(t, dir))
	if result := vacuum(t, copied.Dir(), commit.Sweep{}); result.Recovered != 1 {
		t.Fatalf("got %+v", result)
	}
	holds(t, copied, files{"e1*.log": "1\n2\n3\n"})
	undo(t, copied)
	holds(t, copied, threeLogs())
}

func TestAnOutputStaysIfItsRetiredInputsAreLost(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	crashAt(t, dir, "retire", 1)
	partial := storetest.Files(t, dir)
	maps.DeleteFunc(partial, func(name, _ string) bool { return strings.Contains(name, "_held") })
	dir, _ = onDisk(t, partial)
	vacuum(t, dir, commit.Sweep{})
	holds(t, dir, files{"e1*.log": "1\n2\n3\n"})
}

func TestStateThatOthersCouldWriteIsNotTrusted(t *testing.T) {
	for _, access := range []store.Access{{Mode: 0o777}, {Owner: "stranger", Mode: 0o700}} {
		dir, disk := onDisk(t, threeLogs())
		check(t, disk.Mkdir(t.Context(), dir.Join(store.StateDir).Path, store.Attrs{Access: access}))
		skipped(t, run(t, dir, compact.Options{}).Account, "not trusted", true)
		holds(t, dir, threeLogs())
	}
}

func TestALockedDirectoryIsLeft(t *testing.T) {
	dir, disk := onDisk(t, threeLogs())
	must(disk.Lock(t.Context(), dir.Path))(t)
	skipped(t, run(t, dir, compact.Options{}).Account, "another bale", false)
	holds(t, dir, threeLogs())
}

func TestYoungFilesAreLeftByDefault(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	skipped(t, must(compact.Run(t.Context(), dir, compact.Options{}))(t).Account, "--min-age", false)
	holds(t, dir, threeLogs())
}

func TestABucketWithoutVersionsNeedsConsent(t *testing.T) {
	dir := fill(t, store.Location{Store: storetest.NewBucket(false), Path: "/t"}, threeLogs())
	if _, err := compact.Run(t.Context(), dir, compact.Options{MinAge: compact.None}); !errors.Is(err, commit.ErrCannotKeep) {
		t.Fatalf("got %v", err)
	}
}

func TestAnInputWrittenAgainIsNotMergedTwice(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	run(t, dir, compact.Options{Keep: compact.None})
	fill(t, dir, files{"e4.log": "4\n", "e5.log": "5\n"})
	run(t, dir, compact.Options{}) // the first output goes into a second
	fill(t, dir, files{"e1.log": "1\n", "e2.log": "new data\n"})
	skipped(t, run(t, dir, compact.Options{}).Account, "its records are here twice", true)
	holds(t, dir, files{"e1.log": "1\n", "e1*.log": "1\n2\n3\n4\n5\nnew data\n"})

	check(t, store.RemoveAll(t.Context(), dir.Store, dir.Path))
	run(t, fill(t, dir, threeLogs()), compact.Options{})
	holds(t, dir, files{"e1*.log": "1\n2\n3\n"})
}

func TestARepeatIsKnownThoughItIsAloneAndHasANewTimeInside(t *testing.T) {
	first := encode(codec.Gzip, "1\n")
	dir, _ := onDisk(t, files{"e1.gz": first, "e2.gz": encode(codec.Gzip, "2\n")})
	run(t, dir, compact.Options{})
	fill(t, dir, files{"e1.gz": first[:4] + "time" + first[8:]})
	o := compact.Options{Filter: store.Filter{Include: []string{"e1.gz"}}}
	skipped(t, run(t, dir, o).Account, "its records are here twice", true)
}

func TestUndoGoesNewestFirst(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	run(t, dir, compact.Options{})
	fill(t, dir, files{"e4.log": "4\n", "e5.log": "5\n", "p/f1": "6\n", "p/f2": "7\n"})
	between := decoded(t, dir)
	run(t, dir, compact.Options{})
	undo(t, dir)
	holds(t, dir, between)
	undo(t, dir)
	if got := undo(t, dir); got.Files != 0 || len(decoded(t, dir)) != 7 {
		t.Fatalf("got %+v and %q", got, decoded(t, dir))
	}
}

func TestUndoNeverResurrectsOrDoubles(t *testing.T) {
	attic := func(dir store.Location) store.Location { return store.Location{Store: dir.Store, Path: "/.attic"} }
	for reason, interfere := range map[string]func(*testing.T, store.Location, *storetest.Disk){
		"it is gone": func(t *testing.T, dir store.Location, d *storetest.Disk) {
			check(t, d.Remove(t.Context(), outputOf(t, dir).Path))
		},
		"has changed": func(t *testing.T, dir store.Location, d *storetest.Disk) {
			d.Append(outputOf(t, dir).Path, []byte("4\n"))
		},
		"mode or ACL": func(t *testing.T, dir store.Location, d *storetest.Disk) {
			out := outputOf(t, dir).Path
			check(t, d.Remove(t.Context(), out))
			check(t, store.WriteFile(t.Context(), d, out, []byte("1\n2\n3\n"), store.Attrs{Mode: 0o600}))
		},
		"a new file has this name": func(t *testing.T, dir store.Location, _ *storetest.Disk) { fill(t, dir, files{"e3.log": "4\n"}) },
		"missing or damaged": func(t *testing.T, dir store.Location, _ *storetest.Disk) {
			for name, content := range storetest.Files(t, attic(dir)) {
				if content == "2\n" {
					storetest.Put(t, attic(dir).Join(name), "?\n")
				}
			}
		},
		"Delta table": func(t *testing.T, dir store.Location, _ *storetest.Disk) {
			fill(t, dir.Dir(), files{"_delta_log/0.json": "{}"})
		},
		"have been deleted": func(t *testing.T, dir store.Location, _ *storetest.Disk) { vacuum(t, dir, commit.Sweep{All: true}) },
	} {
		t.Run(reason, func(t *testing.T) {
			dir, disk := onDisk(t, threeLogs())
			run(t, dir, compact.Options{})
			interfere(t, dir, disk)
			want := decoded(t, dir)
			skipped(t, undo(t, dir).Account, reason, true)
			holds(t, dir, want)
		})
	}
}

func TestVacuum(t *testing.T) {
	dir, disk := onDisk(t, threeLogs())
	kept := func() int { return len(storetest.Files(t, store.Location{Store: disk, Path: "/.attic"})) - 1 }
	run(t, dir, compact.Options{})
	if got := vacuum(t, dir, commit.Sweep{}); got.Files != 0 || kept() != 3 {
		t.Fatalf("before their time: %+v, with %d kept", got, kept())
	}
	storetest.Put(t, outputOf(t, dir), "damaged")
	skipped(t, vacuum(t, dir, commit.Sweep{All: true}).Account, "--force", true)
	if kept() != 3 {
		t.Fatalf("%d originals of a damaged output are kept", kept())
	}
	check(t, store.RemoveAll(t.Context(), disk, dir.Path))
	if got := vacuum(t, dir, commit.Sweep{All: true}); got.Files != 3 || kept() != 0 {
		t.Fatalf("of a dropped directory: %+v, with %d kept", got, kept())
	}

	dir, disk = onDisk(t, threeLogs())
	if run(t, dir, compact.Options{Keep: time.Nanosecond}); kept() != 0 {
		t.Fatalf("compact left %d expired originals", kept())
	}
}

func TestPurgingLeavesNoVersions(t *testing.T) {
	bucket := storetest.NewBucket(true)
	dir := fill(t, store.Location{Store: bucket, Path: "/t"}, threeLogs())
	run(t, dir, compact.Options{})
	if vacuum(t, dir, commit.Sweep{All: true}); bucket.Versions() != 2 {
		t.Fatalf("the bucket holds %d versions, want the output and a receipt", bucket.Versions())
	}
}

func TestUndoOfADirectoryOutlastsTheTidyingOfItsShelf(t *testing.T) {
	dir, _ := onDisk(t, threeLogs())
	run(t, dir, compact.Options{})
	raced, _ := hooked(dir, func(op, path string) error {
		if strings.EqualFold(op, "sync") && strings.HasPrefix(path, "/.attic/") {
			_ = dir.Store.Remove(t.Context(), path) // as the undo of a directory below does, if it is empty
		}
		return nil
	})
	undo(t, raced)
	holds(t, dir, threeLogs())
}
