package compress

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/enginetest"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

func lines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%d\tevent\t%x\n", i, i*i)
	}
	return b.String()
}

func encoded(tb testing.TB, c codec.Codec, content string) string {
	tb.Helper()
	stream, err := c.Encode(nil, []byte(content))
	if err != nil {
		tb.Fatal(err)
	}
	return string(stream)
}

func fill(tb testing.TB, dir store.Location, files map[string]string) []store.Location {
	tb.Helper()
	for name, content := range files {
		storetest.Put(tb, dir.Join(name), content)
	}
	return []store.Location{dir}
}

func onDisk() store.Location { return store.Location{Store: storetest.NewDisk(), Path: "/data"} }

func eachStore(t *testing.T, test func(t *testing.T, dir store.Location)) {
	t.Helper()
	temp, err := local.Locate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Run("local", func(t *testing.T) { test(t, temp) })
	t.Run("bucket", func(t *testing.T) { test(t, store.Location{Store: storetest.NewBucket(false), Path: "/data"}) })
}

// expect returns a check that an operation ended with these counts.
func expect(tb testing.TB, written, upToDate int64, left, failed int) func(*Result, error) *Result {
	tb.Helper()
	return func(r *Result, err error) *Result {
		tb.Helper()
		failures := len(slices.DeleteFunc(slices.Clone(r.Skipped), func(s work.Skip) bool { return !s.Failed }))
		if err != nil || r.Files != written || r.UpToDate != upToDate || len(r.Skipped)-failures != left || failures != failed {
			tb.Fatalf("got %+v and error %v; want %d written, %d up to date, %d left, %d failed", r, err, written, upToDate, left, failed)
		}
		return r
	}
}

func wantFiles(tb testing.TB, dir store.Location, want map[string]string) {
	tb.Helper()
	if got := storetest.Files(tb, dir); !maps.Equal(got, want) {
		tb.Fatalf("got files %q, want %q or other content", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

func TestEveryCodecThereAndBack(t *testing.T) {
	sources := map[string]string{"a.log": lines(500), "day=1/b": "x", "day=1/empty": ""}
	eachStore(t, func(t *testing.T, root store.Location) {
		for _, c := range codec.All()[1:] {
			dir := root.Join(c.Name())
			paths := fill(t, dir, sources)
			expect(t, 3, 0, 0, 0)(Compress(t.Context(), paths, c, Options{}))
			both := storetest.Files(t, dir)
			expect(t, 0, 3, 3, 0)(Compress(t.Context(), paths, c, Options{}))
			for name := range sources {
				if err := dir.Store.Remove(t.Context(), dir.Join(name).Path); err != nil {
					t.Fatal(err)
				}
			}
			expect(t, 3, 0, 0, 0)(Decompress(t.Context(), paths, Options{}))
			wantFiles(t, dir, both)
		}
	})
}

func TestOutputIsStandardAndAsPrivateAsItsSource(t *testing.T) {
	dir := onDisk()
	fill(t, dir, map[string]string{"_SUCCESS": ""})
	attrs := store.Attrs{Owner: "ann", Group: "ops", Mode: 0o640}
	if err := store.WriteFile(t.Context(), dir.Store, "/data/a", []byte(lines(9)), attrs); err != nil {
		t.Fatal(err)
	}
	expect(t, 1, 0, 0, 0)(Compress(t.Context(), []store.Location{dir}, codec.Gzip, Options{}))
	if e, err := dir.Store.Stat(t.Context(), "/data/a.gz"); err != nil || e.Access != attrs.Access {
		t.Errorf("got %+v and error %v", e.Access, err)
	}
	r, err := gzip.NewReader(strings.NewReader(storetest.Files(t, dir)["a.gz"]))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); err != nil || string(got) != lines(9) {
		t.Errorf("got %q and error %v", got, err)
	}
}

func TestACopyOfAnothersFileLetsNobodyNewIn(t *testing.T) {
	for access, want := range map[store.Access]fs.FileMode{
		{Mode: 0o644}: 0o644, {Mode: 0o660}: 0o600, {Mode: 0o604}: 0o600, {Mode: 0o644, Extra: "acl"}: 0o600,
	} {
		if got := asOwnFile(store.Attrs{Access: access}).Access; got != (store.Access{Mode: want}) {
			t.Errorf("%+v becomes %+v", access, got)
		}
	}
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	dir := onDisk()
	before := map[string]string{"a": "new", "a.lzo": encoded(t, codec.Lzop, lines(50_000)), "a.lzo.index": "old", ".a.lzo.crc": "old"}
	fill(t, dir, before)
	source, packed := []store.Location{dir.Join("a")}, []store.Location{dir.Join("a.lzo")}
	expect(t, 0, 0, 0, 1)(Compress(t.Context(), source, codec.Lzop, Options{}))
	expect(t, 0, 0, 0, 1)(Decompress(t.Context(), packed, Options{}))
	wantFiles(t, dir, before)

	expect(t, 1, 0, 0, 0)(Compress(t.Context(), source, codec.Lzop, Options{Force: true}))
	wantFiles(t, dir, map[string]string{"a": "new", "a.lzo": encoded(t, codec.Lzop, "new"), "a.lzo.index": "\x00\x00\x00\x00\x00\x00\x00\x26"})
}

func TestWhatIsLeft(t *testing.T) {
	dir := onDisk()
	files := map[string]string{
		"packed": encoded(t, codec.Gzip, "x"), "t.seq": "SEQ\x06\x19org.apache.hadoop.io.Text", "live.log": "x", "t/_delta_log/0.json": "x", "t/day=1/a": "x",
		"_SUCCESS": "", ".hidden/a": "x", "x.lzo.index": "", "skip/a": "x",
	}
	paths := fill(t, dir, files)
	dir.Store.(*storetest.Disk).SetBusy("/data/live.log", true)
	expect(t, 0, 0, 4, 0)(Compress(t.Context(), paths, codec.Zstd, Options{Filter: store.Filter{Exclude: []string{"skip"}}}))
	named := []store.Location{dir.Join("packed"), dir.Join("live.log"), dir.Join("missing"), dir.Join("t"), dir.Join("t/day=1")}
	expect(t, 0, 0, 0, 5)(Compress(t.Context(), named, codec.Zstd, Options{}))
	wantFiles(t, dir, files)
}

func TestOverlappingPathsAreDoneOnce(t *testing.T) {
	dir := onDisk()
	fill(t, dir, map[string]string{"a": "1", "sub/b": "2"})
	paths := []store.Location{dir.Join("a"), dir, dir.Join("sub"), dir}
	expect(t, 2, 0, 0, 0)(Compress(t.Context(), paths, codec.Snappy, Options{}))
}

func TestDamageLeavesNoOutputAndStopsNothingElse(t *testing.T) {
	eachStore(t, func(t *testing.T, dir store.Location) {
		whole := encoded(t, codec.Lzop, lines(50_000))
		files := map[string]string{"cut.lzo": whole[:len(whole)-4], "text.gz": "plain", "b.TGZ": encoded(t, codec.Gzip, "b"), "..gz": encoded(t, codec.Gzip, "c")}
		expect(t, 1, 0, 0, 3)(Decompress(t.Context(), append(fill(t, dir, files), dir.Join("..gz")), Options{}))
		files["b.tar"] = "b"
		wantFiles(t, dir, files)
	})
}

func TestASourceThatGrowsGetsNoOutput(t *testing.T) {
	disk := storetest.NewDisk()
	dir := store.Location{Store: disk, Path: "/data"}
	fill(t, dir, map[string]string{"a": "one\n"})
	var once sync.Once
	growing := &storetest.Faulty{Store: disk, Before: func(_, path string) error {
		if strings.HasSuffix(path, "_tree/a.gz") {
			once.Do(func() { disk.Append("/data/a", []byte("two\n")) })
		}
		return nil
	}}
	expect(t, 0, 0, 0, 1)(Compress(t.Context(), []store.Location{{Store: growing, Path: "/data"}}, codec.Gzip, Options{}))
	wantFiles(t, dir, map[string]string{"a": "one\ntwo\n"})
}

// The store stops answering at each call in turn, as if the process had died there.
func TestInterruptedAnywhereAndRunAgain(t *testing.T) {
	sources := map[string]string{"a": lines(30), "b": lines(3)}
	reference := onDisk()
	expect(t, 2, 0, 0, 0)(Compress(t.Context(), fill(t, reference, sources), codec.Lzop, Options{}))
	want := storetest.Files(t, reference)

	for limit, died := int64(0), true; died; limit++ {
		dir := onDisk()
		paths := fill(t, dir, sources)
		var calls atomic.Int64
		dying := &storetest.Faulty{Store: dir.Store, Before: func(string, string) error {
			if calls.Add(1) > limit {
				return errors.New("dead")
			}
			return nil
		}}
		result, err := Compress(t.Context(), []store.Location{{Store: dying, Path: dir.Path}}, codec.Lzop, Options{})
		dying.Exit()
		if died = calls.Load() > limit; died != (err != nil || work.AnyFailed(result.Skipped)) {
			t.Fatalf("after %d calls: got %+v and error %v", limit, result, err)
		}
		for name, content := range storetest.Files(t, dir) {
			if !store.Hidden(name) && content != want[name] {
				t.Fatalf("after %d calls: %s is in sight and wrong", limit, name)
			}
		}
		if result, err = Compress(t.Context(), paths, codec.Lzop, Options{}); err != nil || work.AnyFailed(result.Skipped) {
			t.Fatalf("again after %d calls: got %+v and error %v", limit, result, err)
		}
		wantFiles(t, dir, want)
	}
}

func TestCancelling(t *testing.T) {
	dir := onDisk()
	sources := map[string]string{"a": lines(30)}
	fill(t, dir, sources)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelling := &storetest.Faulty{Store: dir.Store, Before: func(_, path string) error {
		if strings.HasSuffix(path, "_tree/a.gz") {
			cancel()
		}
		return nil
	}}
	if _, err := Compress(ctx, []store.Location{{Store: cancelling, Path: dir.Path}}, codec.Gzip, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
	wantFiles(t, dir, sources)
}

func TestIndex(t *testing.T) {
	var file bytes.Buffer
	index, err := encode(&file, strings.NewReader(lines(11_000)), codec.Lzop, work.Limits{})
	if err != nil || len(index) != 4*8 {
		t.Fatalf("got an index of %d bytes and error %v", len(index), err)
	}
	eachStore(t, func(t *testing.T, dir store.Location) {
		files := map[string]string{
			"new.lzo": file.String(), "good.lzo": file.String(), "good.lzo.index": string(index),
			"sub/stale.LZO": file.String(), "sub/stale.LZO.index": string(index[:24]) + "garbage!",
			"cut.lzo": file.String()[:1000], "other.txt": "x",
		}
		if r := expect(t, 2, 1, 0, 1)(Index(t.Context(), fill(t, dir, files), Options{})); r.Replaced != 1 {
			t.Errorf("replaced %d", r.Replaced)
		}
		files["new.lzo.index"], files["sub/stale.LZO.index"] = string(index), string(index)
		wantFiles(t, dir, files)

		delete(files, "new.lzo.index")
		files["sub/stale.LZO.index"] = "garbage!"
		twin, tasks := dir.Join("twin"), &enginetest.Engine{Handler: IndexTask, Size: 1}
		r := expect(t, 2, 1, 0, 1)(Index(t.Context(), fill(t, twin, files), Options{Engine: tasks}))
		if !slices.Equal(tasks.Tasks, []int{4}) || !strings.HasPrefix(r.Skipped[0].Reason, "lzop: truncated") {
			t.Errorf("jobs of %v tasks skipped %v", tasks.Tasks, r.Skipped)
		}
		files["new.lzo.index"], files["sub/stale.LZO.index"] = string(index), string(index)
		wantFiles(t, twin, files)
	})
}

func TestManyFilesArePublishedInBatches(t *testing.T) {
	dir, err := local.Locate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const count = 400
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("d%d/f%d", i/2, i)] = lines(i % 3)
	}
	ctx, paths := t.Context(), fill(t, dir, files)
	expect(t, count, 0, 0, 0)(Compress(ctx, paths, codec.Lzop, Options{}))
	expect(t, 0, count, 0, 0)(Index(ctx, paths, Options{}))
	for name := range files {
		for _, gone := range []string{name, name + ".lzo.index"} {
			if err := dir.Store.Remove(ctx, dir.Join(gone).Path); err != nil {
				t.Fatal(err)
			}
		}
	}
	expect(t, count, 0, 0, 0)(Decompress(ctx, paths, Options{}))
	expect(t, 0, count, count, 0)(Compress(ctx, paths, codec.Lzop, Options{}))
	expect(t, 0, count, 0, 0)(Index(ctx, paths, Options{}))
}

func TestDirectoryLargerThanMemory(t *testing.T) {
	dir, files := onDisk(), map[string]string{}
	for i := range 300 {
		files[fmt.Sprint(i, ".log")] = lines(i % 7)
	}
	paths, o := fill(t, dir, files), Options{Memory: 256 << 10}
	if r, err := Compress(t.Context(), paths, codec.Gzip, o); err != nil || r.Files != 300 || len(r.Skipped) > 0 {
		t.Fatalf("%+v, %v", r, err)
	}
	if r, err := Decompress(t.Context(), paths, o); err != nil || r.UpToDate != 300 || len(r.Skipped) != 300 {
		t.Errorf("%d files are as they were and %d skipped, %v", r.UpToDate, len(r.Skipped), err)
	}
}

func TestOrphanedSidecarsDoNotMeetANewFile(t *testing.T) {
	dir := onDisk()
	paths := fill(t, dir, map[string]string{"a": "new", ".a.gz.crc": "old"})
	if _, err := Compress(t.Context(), paths, codec.Gzip, Options{}); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, dir, map[string]string{"a": "new", "a.gz": encoded(t, codec.Gzip, "new")})
}
