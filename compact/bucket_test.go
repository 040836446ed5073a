package compact_test

import (
	"strings"
	"testing"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func TestACopyOfAChangedStagedFileRetiresNothing(t *testing.T) {
	dir := fill(t, store.Location{Store: storetest.NewBucket(false), Path: "/data/t"}, threeLogs())
	var staged string
	watched, _ := hooked(dir, func(op, path string) error {
		if op == "create" && strings.Contains(path, "/_stage-") {
			staged = path
		} else if op == "publish" && strings.HasSuffix(path, ".log") {
			check(t, dir.Store.Remove(t.Context(), staged))
			check(t, store.WriteFile(t.Context(), dir.Store, staged, []byte("7\n8\n9\n"), store.Attrs{}))
		}
		return nil
	})
	skipped(t, run(t, watched, compact.Options{Keep: compact.None}).Account, "no longer holds what was written", true)
	got := storetest.Files(t, dir)
	for name, content := range threeLogs() {
		if got[name] != content {
			t.Errorf("%s holds %q", name, got[name])
		}
	}
}
