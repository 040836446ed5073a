package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/commit"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

var allFormats = []Format{HAR, SequenceFile, MapFile, TFile}

// A tree maps paths to contents. An empty directory ends in a slash.
type tree map[string]string

var awkward = tree{
	"a b": "space", "a+b": "plus", "a%20b": "percent", "é/😀.txt": "emoji", "new\nline": "control", "empty": "",
	"hollow/": "", "deep/er/still/": "", "d/x": "1", "d.txt": "2", "d-1/y": "3", "d0": "4", ".hidden": "5",
	"index": "6", "part-0/z": "7",
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t *testing.T) store.Location {
	t.Helper()
	dir, err := local.Locate(t.TempDir())
	must(t, err)
	return dir
}

func (files tree) write(t rapid.TB, dir store.Location) store.Location {
	t.Helper()
	ctx := context.Background()
	must(t, store.MkdirAll(ctx, dir.Store, dir.Path, store.Attrs{}))
	for name, content := range files {
		must(t, store.MkdirAll(ctx, dir.Store, dir.Join(path.Dir(name)).Path, store.Attrs{}))
		if !strings.HasSuffix(name, "/") {
			must(t, store.WriteFile(ctx, dir.Store, dir.Join(name).Path, []byte(content), store.Attrs{}))
			must(t, dir.Store.Sync(ctx, dir.Join(name).Dir().Path))
		}
	}
	return dir
}

func readTree(t rapid.TB, files fs.FS) tree {
	t.Helper()
	got := tree{}
	must(t, fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if delete(got, path.Dir(name)+"/"); err != nil || name == "." {
			return err
		}
		var content []byte
		if d.IsDir() {
			name += "/"
		} else {
			content, err = fs.ReadFile(files, name)
		}
		got[name] = string(content)
		return err
	}))
	return got
}

func (files tree) expect(t rapid.TB, got tree) {
	t.Helper()
	if !maps.Equal(got, files) {
		t.Fatalf("got %.60q, want %.60q", got, files)
	}
}

func pack(t rapid.TB, src, dest store.Location, o PackOptions) *Archive {
	t.Helper()
	_, err := Pack(context.Background(), src, dest, o)
	must(t, err)
	return open(t, dest)
}

func open(t rapid.TB, at store.Location) *Archive {
	t.Helper()
	a, err := Open(context.Background(), at, work.Limits{})
	must(t, err)
	if test, ok := t.(*testing.T); ok {
		test.Cleanup(func() { must(t, a.Close()) })
	}
	return a
}

func eachFormat(t *testing.T, test func(t *testing.T, dir store.Location, name string)) {
	for _, f := range allFormats {
		t.Run(string(f), func(t *testing.T) { test(t, tempDir(t), "x."+string(f)) })
	}
}

func TestAwkwardNamesSurvive(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir store.Location, name string) {
		a := pack(t, awkward.write(t, dir.Join("src")), dir.Join(name), PackOptions{})
		must(t, a.Check())
		must(t, fstest.TestFS(a, "a b", "é/😀.txt", "hollow"))
		awkward.expect(t, readTree(t, a))
		_, err := Unpack(t.Context(), a, dir.Join("out"), UnpackOptions{})
		must(t, err)
		awkward.expect(t, readTree(t, os.DirFS(dir.Join("out").Path)))
		if left, _ := filepath.Glob(dir.Join(".*").Path); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}

func TestRandomTreesSurviveOnEveryStore(t *testing.T) {
	element := rapid.SampledFrom([]string{"a", "a b", "a.b", "a0", "é", "%"})
	name := rapid.Custom(func(t *rapid.T) string { // only files' names end in f, so none is a directory too
		return path.Join(rapid.SliceOfN(element, 1, 3).Draw(t, "path")...) + "f"
	})
	content := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.String().Draw(t, "text"), rapid.SampledFrom([]int{1, 10_000}).Draw(t, "times"))
	})
	defer func(size int64) { partSize = size }(partSize)
	partSize = 50_000
	rapid.Check(t, func(t *rapid.T) {
		want := tree(rapid.MapOfN(name, content, 1, 12).Draw(t, "files"))
		dir := store.Location{Store: storetest.NewDisk(), Path: "/t"}
		if rapid.Bool().Draw(t, "bucket") {
			dir.Store = storetest.NewBucket(false)
		}
		f := rapid.SampledFrom(allFormats).Draw(t, "format")
		o := PackOptions{Jobs: 2, Memory: rapid.SampledFrom([]int64{1 << 20, 1 << 30}).Draw(t, "memory")}
		if c := rapid.SampledFrom([]codec.Codec{codec.None, codec.LZO}).Draw(t, "codec"); f != HAR {
			o.Codec = &c
		}
		a := pack(t, want.write(t, dir.Join("src")), dir.Join("x."+string(f)), o)
		want.expect(t, readTree(t, a))
		_, err := Unpack(t.Context(), a, dir.Join("out"), UnpackOptions{})
		must(t, err)
		want.expect(t, readTree(t, pack(t, dir.Join("out"), dir.Join("again.seq"), o)))
	})
}

func TestLargeMembersStream(t *testing.T) {
	want := tree{"a": "small", "large": strings.Repeat("0123456789", 1<<20), "z": ""}
	eachFormat(t, func(t *testing.T, dir store.Location, name string) {
		a := pack(t, want.write(t, dir.Join("src")), dir.Join(name), PackOptions{Memory: 8 << 20})
		want.expect(t, readTree(t, a))
		_, err := Unpack(t.Context(), a, dir.Join("out"), UnpackOptions{})
		must(t, err)
		want.expect(t, readTree(t, os.DirFS(dir.Join("out").Path)))
	})
}

// A meter counts the bytes read from a store.
type meter struct {
	store.Store
	read int
}

type meteredFile struct {
	store.File
	*meter
}

func (m *meter) Open(ctx context.Context, e store.Entry) (store.File, error) {
	f, err := m.Store.Open(ctx, e)
	return meteredFile{f, m}, err
}

func (f meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	f.read += len(p)
	return f.File.ReadAt(p, offset)
}

func TestOneMemberIsFoundThroughTheIndex(t *testing.T) {
	files := tree{}
	for i := range 3000 {
		files[fmt.Sprintf("%d/%d", i%30, i)] = strings.Repeat(fmt.Sprintf("%4d", i), 1000)
	}
	src := files.write(t, store.Location{Store: storetest.NewDisk(), Path: "/src"})
	for _, name := range []string{"/x.har", "/x.map", "/x.tfile"} {
		result, err := Pack(t.Context(), src, store.Location{Store: src.Store, Path: name}, PackOptions{Codec: &codec.None})
		must(t, err)
		counted := &meter{Store: src.Store}
		a, member, err := Find(t.Context(), store.Location{Store: counted, Path: name + "/7/1507"}, work.Limits{})
		must(t, err)
		content, err := fs.ReadFile(a, member)
		if err != nil || string(content) != files["7/1507"] || int64(counted.read) > result.ArchiveBytes/10 {
			t.Errorf("%s: got %.8q, %v, by reading %d of %d bytes", name, content, err, counted.read, result.ArchiveBytes)
		}
	}
}

func TestFiltersAndTops(t *testing.T) {
	src := tree{"a/1.jpg": "1", "a/2.txt": "2", "b/3.txt": "3", "c/d/4.jpg": "4", "e/": ""}.write(t, tempDir(t))
	for i, c := range []struct {
		o    PackOptions
		want tree
	}{
		{PackOptions{Filter: store.Filter{Include: []string{"*.jpg"}}}, tree{"a/1.jpg": "1", "c/d/4.jpg": "4"}},
		{PackOptions{Filter: store.Filter{Exclude: []string{"*.txt", "c"}}}, tree{"a/1.jpg": "1", "b/": "", "e/": ""}},
		{PackOptions{Only: []string{"c/d", "c/d/4.jpg", "*/2.txt"}}, tree{"a/2.txt": "2", "c/d/4.jpg": "4"}},
	} {
		for _, f := range allFormats {
			c.want.expect(t, readTree(t, pack(t, src, tempDir(t).Join(fmt.Sprint(i, ".", f)), c.o)))
		}
	}
	tree{"1.jpg": "1"}.expect(t, readTree(t, pack(t, src.Join("a/1.jpg"), tempDir(t).Join("one.har"), PackOptions{})))
}

func TestWhatCannotBeHeldIsReportedBeforeWriting(t *testing.T) {
	dir := tempDir(t)
	src := tree{"fine": "1", "a:b": "2"}.write(t, dir.Join("src"))
	must(t, os.Symlink("fine", src.Join("link").Path))
	result, err := Pack(t.Context(), src, dir.Join("new/x.har"), PackOptions{})
	if _, statErr := os.Stat(dir.Join("new").Path); !errors.Is(err, ErrUnsupported) || len(result.Skipped) != 2 || statErr == nil {
		t.Fatalf("got %+v, %v; the destination: %v", result, err, statErr)
	}
	tree{"fine": "1", "a:b": "2"}.expect(t, readTree(t, pack(t, src, dir.Join("x.seq"), PackOptions{SkipUnsupported: true})))
	if _, err := Pack(t.Context(), src, dir.Join("x.seq"), PackOptions{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("packing over an archive gave %v", err)
	}
}

func TestAnArchiveIsNoMoreReadableThanItsSources(t *testing.T) {
	for _, c := range []struct{ dir, first, second, want fs.FileMode }{
		{0o755, 0o644, 0o600, 0o600}, {0o755, 0o640, 0o640, 0o640}, {0o750, 0o644, 0o644, 0o640}, {0o700, 0o644, 0o644, 0o600},
	} {
		dir := tempDir(t)
		src := tree{"d/1": "", "d/2": ""}.write(t, dir.Join("src"))
		for name, mode := range map[string]fs.FileMode{".": 0o755, "d": c.dir, "d/1": c.first, "d/2": c.second} {
			must(t, os.Chmod(src.Join(name).Path, mode))
		}
		if got := pack(t, src, dir.Join("x.har"), PackOptions{}).attrs.Mode; got != c.want {
			t.Errorf("%v: the archive has mode %v", c, got)
		}
	}
}

func TestAHARKeepsModesAndTimes(t *testing.T) {
	dir, then := tempDir(t), time.UnixMilli(1_500_000_000_123)
	file := tree{"run": "#!"}.write(t, dir.Join("src")).Join("run").Path
	must(t, errors.Join(os.Chmod(file, 0o751), os.Chtimes(file, then, then)))
	_, err := Unpack(t.Context(), pack(t, dir.Join("src"), dir.Join("x.har"), PackOptions{}), dir.Join("out"), UnpackOptions{})
	must(t, err)
	if got, err := os.Stat(dir.Join("out/run").Path); err != nil || got.Mode() != 0o751 || !got.ModTime().Equal(then) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnArchiveAppearsWholeOrNotAtAll(t *testing.T) {
	files, broken := tree{"a": "1", "d/b": "2"}, errors.New("injected")
	for _, f := range allFormats {
		for _, newStore := range []func() store.Store{
			func() store.Store { return storetest.NewDisk() }, func() store.Store { return storetest.NewBucket(false) },
		} {
			for calls, err := 0, broken; err != nil; calls++ {
				s, name := newStore(), "/out/x."+string(f)
				files.write(t, store.Location{Store: s, Path: "/src"})
				dying := dieAfter(s, calls, broken)
				_, err = Pack(t.Context(), store.Location{Store: dying, Path: "/src"}, store.Location{Store: dying, Path: name}, PackOptions{})
				if a, openErr := Open(t.Context(), store.Location{Store: s, Path: name}, work.Limits{}); openErr == nil || err == nil {
					must(t, openErr)
					files.expect(t, readTree(t, a))
				}
			}
		}
	}
}

// dieAfter returns s as a process sees it that is killed after some calls.
func dieAfter(s store.Store, calls int, cause error) *storetest.Faulty {
	left := make(chan struct{}, calls)
	return &storetest.Faulty{Store: s, Before: func(string, string) error {
		select {
		case left <- struct{}{}:
			return nil
		default:
			return cause
		}
	}}
}

func TestReadingBackCatchesAWrongArchive(t *testing.T) {
	disk := storetest.NewDisk()
	src := tree{"a": "right"}.write(t, store.Location{Store: disk, Path: "/src"})
	var part string
	var once sync.Once
	tampering := &storetest.Faulty{Store: disk, Before: func(_, name string) error {
		// The draft's own checksums have passed by the time that its directory is looked at.
		if strings.HasSuffix(name, "part-0") {
			part = name
		} else if strings.HasSuffix(name, "_tree/x.har") && part != "" {
			once.Do(func() { storetest.Put(t, store.Location{Store: disk, Path: part}, "wrong") })
		}
		return nil
	}}
	_, err := Pack(t.Context(), src, store.Location{Store: tampering, Path: "/out/x.har"}, PackOptions{})
	left := slices.Collect(maps.Keys(storetest.Files(t, store.Location{Store: disk, Path: "/out"})))
	if !errors.Is(err, commit.ErrMismatch) || len(left) > 0 {
		t.Errorf("got %v, and the files %q", err, left)
	}
}
