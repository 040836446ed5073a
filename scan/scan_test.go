package scan

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
)

const mib = 1 << 20

// tree makes sparse files of the given sizes.
func tree(t *testing.T, sizes map[string]int64) store.Location {
	t.Helper()
	root, err := local.Locate(t.TempDir())
	for name, size := range sizes {
		name = filepath.Join(root.Path, name)
		for _, step := range []error{os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, nil, 0o644), os.Truncate(name, size)} {
			if step != nil {
				err = step
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func addFiles(sizes map[string]int64, pattern string, n int, size int64) map[string]int64 {
	for i := range n {
		sizes[fmt.Sprintf(pattern, i)] = size
	}
	return sizes
}

func run(t *testing.T, o Options, paths ...store.Location) *Report {
	t.Helper()
	r, err := Run(t.Context(), paths, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect compares as text, with the root's path left out.
func expect(t *testing.T, root store.Location, what string, got any, want string) {
	t.Helper()
	if text := strings.ReplaceAll(fmt.Sprint(got), root.Path, "."); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

func names(groups []Group) (list []string) {
	for _, g := range groups {
		list = append(list, fmt.Sprint(g.Name, ":", g.Files))
	}
	return list
}

func TestCounts(t *testing.T) {
	root := tree(t, addFiles(map[string]int64{
		"t/day=1/_SUCCESS": 0, "t/day=2/big.parquet": 300 * mib, "t/day=2/slop.parquet": 140 * mib, "logs/2026/01/a.log.gz": 200 * mib,
	}, "t/day=1/p-%d.parquet", 5, 1000))
	old := time.Now().Add(-10 * 24 * time.Hour)
	if err := os.Chtimes(root.Path+"/t/day=2/big.parquet", old, old); err != nil {
		t.Fatal(err)
	}
	r := run(t, Options{}, root, root.Join("t"), root.Join("t/day=1/_SUCCESS"))
	expect(t, root, "totals", r.Totals, fmt.Sprint(Totals{Files: 9, Directories: 7, Blocks: 5 + 3 + 2 + 2, Bytes: 640*mib + 5000, SmallFiles: 6}))
	expect(t, root, "memory and tasks", []int64{r.NameNodeBytes, r.MapTasks, r.CombinedMapTasks}, fmt.Sprint([]int64{150 * 28, 5 + 3 + 1 + 1, 4 + 1}))
	expect(t, root, "tables", names(r.ByTable), "[./t:8 ./logs:1]")
	expect(t, root, "directories", names(r.ByDirectory), "[./t/day=1:6 ./t/day=2:2 ./logs/2026/01:1]")
	expect(t, root, "to depth 1", names(run(t, Options{Depth: 1}, root).ByDirectory), "[./t:8 ./logs:1]")
	expect(t, root, "ages", names(r.ByAge[:3]), "[under a day:8 1–7 days:0 7–30 days:1]")
	expect(t, root, "sizes", names(r.BySize[:3]), "[empty:1 under 4 KiB:5 4–64 KiB:0]")
	expect(t, root, "single files", run(t, Options{}, root.Join("t/day=1/p-0.parquet"), root.Join("t/day=1/p-1.parquet")).Totals, "{2 0 2 2000 2}")
}

func TestFindings(t *testing.T) {
	root := tree(t, addFiles(map[string]int64{
		"a/big.csv": 70 * mib, "a/big.csv.gz": 129 * mib, "a/one-block.csv.gz": 128 * mib, "a/big.csv.bz2": 500 * mib,
		"l/bare.lzo": 200 * mib, "l/good.lzo": 200 * mib, "l/good.lzo.index": 800, "l/odd.lzo": 100, "l/odd.lzo.index": 7,
		"delta/_delta_log/0.json": 5, "delta/p=1/big.csv": 70 * mib,
		"u/.bale/_20260101T000000.000000000Z-abcd,x+y/_1-pending": 1, "d/.bale-draft-x/_tree/f": 1,
	}, "delta/p=1/%d.parquet", 5, 10))
	var got []string
	r := run(t, Options{}, root)
	for _, f := range r.Findings {
		for _, c := range f.Cases {
			got = append(got, fmt.Sprint(f.Kind, " ", c.Path, " ", c.Command))
		}
	}
	expect(t, root, "findings", strings.Join(got, "\n"), `unfinished ./d [bale vacuum ./d]
unfinished ./u [bale vacuum ./u]
lzo_without_index ./l/bare.lzo [bale index ./l]
lzo_without_index ./l/odd.lzo [bale index ./l]
unsplittable ./a/big.csv.gz [bale compact ./a --codec gzip]
uncompressed_text ./a/big.csv [bale compact ./a --codec zstd]
protected_table ./delta []`)
	expect(t, root, "actions", r.Actions, "[{./l {0 0 0} [bale index ./l]}]")

	inside := run(t, Options{}, root.Join("delta/p=1"))
	expect(t, root, "inside a table", []any{inside.Findings[0].Cases[0].Detail, inside.Actions}, "[a Delta table; use OPTIMIZE []]")
}

func TestRanking(t *testing.T) {
	sizes := map[string]int64{"tiny/.p-0.parquet.crc": 12, "job/_temporary/x": 1}
	addFiles(sizes, "tiny/p-%d.parquet", 30, 100)
	addFiles(sizes, "heavy/p-%d.orc", 40, 10*mib)
	addFiles(sizes, "photos/%d.JPG", 25, 100)
	addFiles(sizes, "hive/00000%d_0", 4, 100)
	addFiles(sizes, "job/p-%d.csv", 5, 100)
	root := tree(t, sizes)
	r := run(t, Options{}, root)
	expect(t, root, "actions", r.Actions, fmt.Sprintf("[{./tiny {30 60 3012} [bale compact ./tiny]} "+
		"{./photos {21 42 2500} [bale pack ./photos ./photos.har]} {./heavy {36 72 %d} [bale compact ./heavy]}]", 400*mib))
	expect(t, root, "forecast", []any{r.Forecast.Exact, r.Forecast.FilesAfter, r.Forecast.Young, len(r.Forecast.Left)}, "[false 40 70 3]")
	expect(t, root, "with buckets", run(t, Options{Buckets: "none"}, root.Join("hive")).Forecast.Command, "[bale compact ./hive --buckets none]")
}

func TestCommandsCarryTheFilter(t *testing.T) {
	root := tree(t, addFiles(addFiles(map[string]int64{}, "db/t/%d.csv", 4, 1), "db/t/old/%d.csv", 4, 1))
	for _, test := range []struct {
		filter store.Filter
		want   string
	}{
		{store.Filter{Exclude: []string{"db/{t/old,u}", "0.*"}}, "3 [bale compact ./db/t --exclude=0.* --exclude=old]"},
		{store.Filter{Include: []string{"db/t"}, Exclude: []string{"**/old/*"}}, "4 [bale compact ./db/t --exclude=**/old/*]"},
		{store.Filter{Include: []string{"*/t/[12].csv"}}, "2 [bale compact ./db/t --include=[12].csv]"},
	} {
		r := run(t, Options{Filter: test.filter}, root)
		expect(t, root, fmt.Sprint(test.filter), fmt.Sprint(r.Files, r.Actions[0].Command), test.want)
	}
}

func TestReportsWhatItCannotList(t *testing.T) {
	root := tree(t, map[string]int64{"open/a": 1, "shut/b": 1})
	root.Store = &storetest.Faulty{Store: root.Store, Before: func(op, name string) error {
		if op == "list" && path.Base(name) == "shut" {
			return fs.ErrPermission
		}
		return nil
	}}
	r := run(t, Options{}, root)
	expect(t, root, "report", []any{r.Files, r.Skipped}, "[1 [{./shut permission denied true}]]")
}

func TestLimitsDoNotChangeTheReport(t *testing.T) {
	random, root := rand.New(rand.NewPCG(1, 2)), store.Location{Store: storetest.NewDisk(), Path: "/data"}
	for i := range 12_000 {
		dir := fmt.Sprintf("t%d/k=%d", random.IntN(80), random.IntN(80))
		if i%2 == 0 {
			dir = "flat"
		}
		at := root.Join(dir, fmt.Sprint(i, "-x.csv"))
		if err := store.MkdirAll(t.Context(), at.Store, at.Dir().Path, store.Attrs{}); err != nil {
			t.Fatal(err)
		}
		if err := store.WriteFile(t.Context(), at.Store, at.Path, make([]byte, random.IntN(9)), store.Attrs{}); err != nil {
			t.Fatal(err)
		}
	}
	roomy, tight := run(t, Options{Jobs: 1}, root), run(t, Options{Jobs: 8, Memory: 1}, root)
	if tight.Time = roomy.Time; !reflect.DeepEqual(roomy, tight) || roomy.Files != 12_000 {
		t.Errorf("with room:\n%+v\nwithout:\n%+v", roomy, tight)
	}
	if !slices.IsSortedFunc(roomy.ByDirectory, compareGroups) || len(roomy.ByDirectory) != DefaultTop || len(roomy.Trees[0].Children) != 81 {
		t.Errorf("the lists are %v and %v", roomy.ByDirectory, roomy.Trees[0].Children)
	}
}

func TestSidecarsGoWithTheirFiles(t *testing.T) {
	sizes := addFiles(addFiles(map[string]int64{}, "a-%d.csv", 3000, 10), ".a-%d.csv.crc", 3000, 1)
	sizes["large.csv"], sizes[".large.csv.crc"], sizes[".orphan.csv.crc"] = 100*mib, 1, 1
	root := tree(t, sizes)
	r := run(t, Options{}, root)
	expect(t, root, "forecast", []int64{r.Forecast.FilesRemoved, r.Forecast.BytesRewritten}, "[5999 33000]")
}

func TestIndexesAreFoundInLittleMemory(t *testing.T) {
	sizes := addFiles(addFiles(map[string]int64{}, "%d.lzo", 1500, 100), "%d.lzo.index", 1499, 8)
	root := tree(t, sizes)
	r := run(t, Options{Memory: 1}, root)
	expect(t, root, "findings", []any{len(r.Findings), r.Findings[0].Count, r.Findings[0].Cases[0].Path}, "[1 1 ./1499.lzo]")
}
