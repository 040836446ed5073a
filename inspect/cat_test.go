package inspect

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func TestCatKeepsItsOrderInLittleMemory(t *testing.T) {
	dir := store.Location{Store: storetest.NewDisk(), Path: "/data"}
	var got, want strings.Builder
	for i := range 600 {
		name := fmt.Sprint(i, ".log")
		if i >= 300 {
			name = fmt.Sprint("0/", name)
		}
		storetest.Put(t, dir.Join(name), name+"\n")
		want.WriteString(name + "\n")
	}
	skipped, err := Cat(t.Context(), &got, []store.Location{dir}, Options{Memory: 256 << 10})
	if err != nil || len(skipped) > 0 || got.String() != want.String() {
		t.Errorf("%v, %v:\n%s", skipped, err, &got)
	}

	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	skipped, err = Cat(t.Context(), io.Discard, []store.Location{dir}, Options{Memory: 64 << 10})
	if err != nil || len(skipped) != 1 || !skipped[0].Failed || !strings.Contains(skipped[0].Reason, "TMPDIR") {
		t.Errorf("with nowhere to sort: %v, %v", skipped, err)
	}
}
