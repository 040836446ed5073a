package local

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func tempDir(t *testing.T) store.Location {
	t.Helper()
	dir, err := Locate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestConforms(t *testing.T) { storetest.Run(t, tempDir) }

func TestNothingChangesThroughASymbolicLink(t *testing.T) {
	ctx, dir, s := t.Context(), tempDir(t), Store{}
	storetest.Put(t, dir.Join("private", "file"), "1")
	if err := os.Symlink("private", dir.Join("link").Path); err != nil {
		t.Fatal(err)
	}
	through := dir.Join("link", "file").Path
	for i, err := range []error{
		s.Remove(ctx, through),
		s.Publish(ctx, through, dir.Join("taken").Path),
		s.Mkdir(ctx, through+"2", store.Attrs{}),
		store.WriteFile(ctx, s, through+"3", nil, store.Attrs{}),
	} {
		if err == nil {
			t.Errorf("change %d went through the link", i)
		}
	}
	if at, err := Locate(through + "/../new/name"); err != nil || at != dir.Join("private", "new", "name") {
		t.Errorf("Locate gave %v, %v", at, err)
	}
}

func TestRenameByLinkNeverOverwritesAndCanBeRepeated(t *testing.T) {
	dir := tempDir(t)
	a, b, c := storetest.Put(t, dir.Join("a"), "1").Path, storetest.Put(t, dir.Join("b"), "2").Path, dir.Join("c").Path
	var files batch
	defer files.close()
	if err := files.rename(a, b, renameByLink); !errors.Is(err, fs.ErrExist) {
		t.Errorf("onto another file: %v", err)
	}
	if err := errors.Join(os.Link(a, c), files.rename(a, c, renameByLink), files.rename(b, a, renameByLink)); err != nil {
		t.Fatal(err)
	}
	if got, want := storetest.Files(t, dir), (map[string]string{"a": "2", "c": "1"}); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListingHasEachLastingFileOnceWhileOthersComeAndGo(t *testing.T) {
	dir, want := t.TempDir(), map[string]int{}
	name := func(kind string, i int) string { return fmt.Sprintf("%s/%s%0200d", dir, kind, i) }
	for i := range 6000 { // more than one read takes
		want[name("kept", i)] = 1
		if err := os.WriteFile(name("kept", i), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, made := map[string]int{}, 0
	err := Store{}.List(t.Context(), dir, func(page []store.Entry) (err error) {
		for _, e := range page {
			if strings.HasPrefix(e.Name(), "kept") {
				got[e.Path]++
			}
		}
		for end := made + 20; made < end; made++ {
			err = errors.Join(err, os.WriteFile(name("passing", made), nil, 0o600))
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("listed %d of %d names, or some twice, with error %v", len(got), len(want), err)
	}
}
