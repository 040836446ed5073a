package compact_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bale/bale/commit"
	"github.com/bale/bale/compact"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

// A fixture is a whole disk as some version of bale left it: a line for each file, with its quoted
// path and content. Fixtures are never changed or removed; a new format adds a directory of them.
func loadFixture(t *testing.T, path string) store.Location {
	t.Helper()
	root := store.Location{Store: storetest.NewDisk(), Path: "/"}
	for line := range strings.Lines(string(must(os.ReadFile(path))(t))) {
		var name, content string
		must(fmt.Sscanf(line, "%q %q", &name, &content))(t)
		storetest.Put(t, root.Join(name), content)
	}
	return root.Join("data", "t")
}

func fixtureInputs() files {
	return files{"e1.log": "1\n", "e2.log": "2\n", ".e2.log.crc": "-", "e3.log": "3\n"}
}

func TestStateOfEveryVersionRecoversUndoesAndVacuums(t *testing.T) {
	paths := must(filepath.Glob("testdata/v*/*"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	merged := files{"e1*.log": "1\n2\n3\n"}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			// The name says whether recovery goes back, goes forward, or is past undoing.
			_, outcome, _ := strings.Cut(filepath.Base(path), ".")
			dir := loadFixture(t, path)
			if result := vacuum(t, dir, commit.Sweep{All: true}); work.AnyFailed(result.Skipped) {
				t.Fatal(result.Skipped)
			}
			holds(t, dir, map[string]files{"back": fixtureInputs(), "forward": merged, "final": merged}[outcome])
			for name := range storetest.Files(t, dir.Dir().Dir()) {
				if strings.Contains(name, "_held") {
					t.Errorf("vacuum left %s", name)
				}
			}

			dir = loadFixture(t, path)
			undo(t, dir)
			holds(t, dir, map[string]files{"back": fixtureInputs(), "forward": fixtureInputs(), "final": merged}[outcome])
		})
	}
}

// TestWriteFixtures records the current format's fixtures in the directory that BALE_FIXTURES names.
func TestWriteFixtures(t *testing.T) {
	into := os.Getenv("BALE_FIXTURES")
	if into == "" {
		t.Skip("BALE_FIXTURES is not set")
	}
	compacting := func(dir store.Location) { _, _ = compact.Run(t.Context(), dir, compact.Options{MinAge: compact.None}) }
	undoing := func(dir store.Location) { _, _ = compact.Undo(t.Context(), dir, compact.Common{}) }
	vacuuming := func(dir store.Location) {
		_, _ = compact.Vacuum(t.Context(), dir, compact.VacuumOptions{All: true})
	}
	for name, c := range map[string]struct {
		then   func(store.Location) // after a whole compaction
		op, at string               // the call that is not reached
	}{
		"draft.back":        {nil, "publish", "-pending"},
		"pending.back":      {nil, "publish", ".log"},
		"published.forward": {nil, "retire", "e1.log"},
		"retiring.forward":  {nil, "retire", "e3.log"},
		"committed.forward": {nil, "movedir", ""},
		"kept.forward":      {nil, "", ""},
		"undoing.back":      {undoing, "restore", "e3.log"},
		"purging.final":     {vacuuming, "purge", "e3.log"},
		"receipt.final":     {vacuuming, "", ""},
	} {
		dir, _ := onDisk(t, fixtureInputs())
		var killed error
		doomed, _ := hooked(dir, func(op, path string) error {
			if op == c.op && strings.HasSuffix(path, c.at) {
				killed = os.ErrProcessDone
			}
			return killed
		})
		if c.then == nil {
			compacting(doomed)
		} else {
			compacting(dir)
			c.then(doomed)
		}
		var fixture strings.Builder
		all := storetest.Files(t, dir.Dir().Dir())
		for _, path := range slices.Sorted(maps.Keys(all)) {
			fmt.Fprintln(&fixture, strconv.Quote(path), strconv.Quote(all[path]))
		}
		check(t, os.WriteFile(filepath.Join(into, name), []byte(fixture.String()), 0o644))
	}
}
