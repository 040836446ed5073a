package archive

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

var removeAtOnce = PackOptions{Remove: &Removal{MinAge: -1, Keep: -1}}

func TestRemovalLeavesWhatCompactionWould(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := tempDir(t)
	taken := tree{"old": "1", ".old.crc": "2", "d/_hidden": "3"}
	left := tree{
		"young": "", ".young.crc": "", "linked": "", "x.tmp": "", "cut": "", "_cut.valid-length": "",
		"table/_delta_log/0.json": "", "table/part-0": "", "job/_temporary/0": "", "job/part-0": "",
	}
	src := left.write(t, taken.write(t, dir.Join("src")))
	must(t, os.Link(src.Join("linked").Path, dir.Join("second name").Path))
	for name := range storetest.Files(t, src) {
		if name != "young" {
			must(t, os.Chtimes(src.Join(name).Path, time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	result, err := Pack(t.Context(), src, dir.Join("x.map"), PackOptions{Remove: &Removal{AssumeClosed: true}})
	if must(t, err); result.Removed != 3 || work.AnyFailed(result.Skipped) {
		t.Errorf("got %+v", result)
	}
	left.expect(t, storetest.Files(t, src))
	packed := readTree(t, open(t, dir.Join("x.map")))
	maps.DeleteFunc(packed, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
	taken.expect(t, packed)

	for _, inTable := range []string{"table", "table/_delta_log"} {
		if result, err := Pack(t.Context(), src.Join(inTable), dir.Join("y.har"), removeAtOnce); err == nil && !work.AnyFailed(result.Skipped) {
			t.Errorf("packing %s did not fail: %+v", inTable, result)
		}
	}
	left.expect(t, storetest.Files(t, src))
}

func TestRemovalLeavesTheSidecarsOfWhatItLeavesInALargeDirectory(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir, left := tempDir(t), tree{}
	for i := range 1500 {
		left[fmt.Sprintf("%d.tmp", i)], left[fmt.Sprintf(".%d.tmp.crc", i)] = "", ""
	}
	src := left.write(t, tree{"finished": "1"}.write(t, dir.Join("src")))
	options := removeAtOnce
	options.Limits = work.Limits{Jobs: 4, Memory: 32 << 20}
	if result, err := Pack(t.Context(), src, dir.Join("x.har"), options); err != nil || result.Removed != 1 {
		t.Fatalf("removed %d: %v", result.Removed, err)
	}
	left.expect(t, storetest.Files(t, src))
}

func TestRemovalNeverTakesAFileFromAWriter(t *testing.T) {
	disk := storetest.NewDisk()
	src := tree{"open": "1", "d/grows": "2", "quiet": "3"}.write(t, store.Location{Store: disk, Path: "/src"})
	disk.SetBusy("/src/open", true)
	src.Store = &storetest.Faulty{Store: disk, Before: func(string, string) error { return nil }, After: func(_, name string) error {
		if strings.HasSuffix(name, "x.seq") && disk.Append("/src/d/grows", nil) {
			disk.Append("/src/d/grows", []byte("+"))
		}
		return nil
	}}
	result, err := Pack(t.Context(), src, store.Location{Store: src.Store, Path: "/x.seq"}, removeAtOnce)
	if err == nil && (result.Removed != 1 || !work.AnyFailed(result.Skipped)) {
		t.Errorf("got %+v", result)
	}
	if got := storetest.Files(t, src); got["open"] != "1" || !strings.HasPrefix(got["d/grows"], "2+") || err != nil {
		t.Errorf("left %q, %v", got, err)
	}
}

func TestAnotherArchiveInTheWayRemovesOnlyWhatItHolds(t *testing.T) {
	root := store.Location{Store: storetest.NewDisk(), Path: "/t"}
	pack(t, tree{"same": "1", "differs": "2"}.write(t, root.Join("other")), root.Join("x.har"), PackOptions{})
	src := tree{"same": "1", "differs": "3", "absent": "1"}.write(t, root.Join("src"))
	result, err := Pack(t.Context(), src, root.Join("x.har"), removeAtOnce)
	if must(t, err); len(result.Skipped) != 2 || !work.AnyFailed(result.Skipped) {
		t.Errorf("got %+v", result)
	}
	tree{"differs": "3", "absent": "1"}.expect(t, storetest.Files(t, src))
}

func TestRemovalKilledAtAnyCallConverges(t *testing.T) {
	files, killed := tree{"a": "1", "b": "2", "d/c": "3"}, errors.New("killed")
	for name, newStore := range map[string]func() store.Store{
		"/disk/x.har":      func() store.Store { return storetest.NewDisk() },
		"/versioned/x.map": func() store.Store { return storetest.NewBucket(true) },
		"/bucket/x.seq":    func() store.Store { return storetest.NewBucket(false) },
	} {
		for calls, finished := 0, false; !finished; calls++ {
			s := newStore()
			src, dest := files.write(t, store.Location{Store: s, Path: "/src"}), store.Location{Store: s, Path: name}
			must(t, store.MkdirAll(t.Context(), s, dest.Dir().Path, store.Attrs{}))
			dying := dieAfter(s, calls, killed)
			result, err := Pack(t.Context(), store.Location{Store: dying, Path: src.Path}, store.Location{Store: dying, Path: name}, removeAtOnce)
			finished = err == nil && len(result.Skipped) == 0
			dying.Exit()
			if disk, ok := s.(*storetest.Disk); ok {
				disk.PowerCut(nil)
			}
			if result, err = Pack(t.Context(), src, dest, removeAtOnce); !errors.Is(err, os.ErrNotExist) && (err != nil || len(result.Skipped) > 0) {
				t.Fatalf("%s, killed at call %d: the next run gave %+v, %v", name, calls, result, err)
			}
			if packed, left := readTree(t, open(t, dest)), storetest.Files(t, src); !maps.Equal(packed, files) || len(left) > 0 {
				t.Fatalf("%s, killed at call %d: packed %q and left %q", name, calls, packed, left)
			}
		}
	}
}
