//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/internal/corpus"
	"github.com/bale/bale/interop/oracle"
	"github.com/bale/bale/scan"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
)

func scanReport(t *testing.T, args ...string) (r scan.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(runBale(t, append([]string{"scan", "--json"}, args...)...)), &r); err != nil {
		t.Fatal(err)
	}
	r.Time = time.Time{}
	return r
}

// findCounts returns files, directories and bytes as find counts them.
func findCounts(t *testing.T, dir string) (files, dirs, bytes int64) {
	t.Helper()
	for line := range strings.Lines(succeeds(t)(oracle.Output(exec.Command("find", dir, "-printf", `%y %s\n`)))) {
		var size int64
		if _, err := fmt.Sscanf(line, "f %d", &size); err == nil {
			files, bytes = files+1, bytes+size
		} else if line[0] == 'd' {
			dirs++
		}
	}
	return files, dirs, bytes
}

func TestScanCountsAsFindDoes(t *testing.T) {
	dir := strings.TrimSpace(succeeds(t)(oracle.Output(exec.Command("go", "env", "GOROOT")))) + "/src/"
	files, dirs, bytes := findCounts(t, dir)
	if r := scanReport(t, dir); r.Files != files || r.Directories != dirs || r.Bytes != bytes {
		t.Errorf("scan counts %+v; find, %d files, %d directories and %d bytes", r.Totals, files, dirs, bytes)
	}
}

func TestScanDeepForecastsWhatCompactDoes(t *testing.T) {
	dir := t.TempDir()
	succeeds(t)(oracle.Output(exec.Command("cp", "-R", corpus.Path(t, "formats"), corpus.Path(t, "real"), dir)))
	// A second copy of each foreign file gives every format and schema something to merge with.
	const double = `chmod -R u+w "$1"; find "$1/formats" -type f ! -path '*.har/*' -execdir sh -c 'for f; do cp "$f" "again-${f#./}"; done' sh {} +`
	succeeds(t)(oracle.Output(exec.Command("sh", "-c", double, "sh", dir)))
	bound, deep := scanReport(t, dir).Forecast, scanReport(t, dir, "--deep").Forecast
	_, _ = tryBale(t, "compact", dir, "--min-age=0", "--keep=0") // the corpus has damaged files on purpose
	after, _, _ := findCounts(t, dir)
	t.Logf("files after: at best %d, forecast %d, found %d", bound.FilesAfter, deep.FilesAfter, after)
	if !deep.Exact || bound.Exact || bound.FilesAfter > after || 20*max(deep.FilesAfter-after, after-deep.FilesAfter) > after {
		t.Errorf("the bound was %+v and the forecast %+v", bound, deep)
	}
}

func TestScanOfHDFSAndOfItsImage(t *testing.T) {
	c := plainCluster(t)
	dir := c.newDir(c.URL)
	for i := range 30 {
		storetest.Put(t, dir.Join(fmt.Sprintf("t%d/day=%d/p-%d.csv", i%2, i%3, i)), strings.Repeat("x", i*i))
	}
	for _, name := range []string{"odd/a,\"b\"\nc/é\t1", "delta/_delta_log/0.json", "t0/deleted", "t0/before/renamed"} {
		storetest.Put(t, dir.Join(name), "x")
	}
	const block = 1 << 20
	attrs := store.Attrs{BlockSize: block, Owner: "ann", Mode: 0o644}
	if err := store.WriteFile(t.Context(), dir.Store, dir.Join("three-blocks.log.gz").Path, make([]byte, 2*block+1), attrs); err != nil {
		t.Fatal(err)
	}
	c.shell("-mkdir", dir.Path+"/empty")
	live := scanReportOn(c, dir.String())
	if got, want := fmt.Sprint(live.Files, live.Directories, live.Bytes, live.Blocks), c.call("Namespaces.summary", dir.Path); got != want {
		t.Errorf("scan counts %s; Hadoop, %s", got, want)
	}

	// After a snapshot, the image holds files that are gone, and references to those that have moved.
	c.call("MiniCluster.tool", "org.apache.hadoop.hdfs.tools.DFSAdmin", "-allowSnapshot", dir.Path)
	c.shell("-createSnapshot", dir.Path, "s")
	defer c.shell("-deleteSnapshot", dir.Path, "s")
	c.shell("-rm", "-skipTrash", dir.Path+"/t0/deleted")
	c.shell("-mv", dir.Path+"/t0/before", dir.Path+"/t1/after")
	live = scanReportOn(c, dir.String())

	images := t.TempDir()
	for _, codec := range []string{"", "DefaultCodec", "GzipCodec", "SnappyCodec"} {
		c.call("Namespaces.saveImage", filepath.Join(images, "image"+codec), codec)
	}
	if status := c.call("Namespaces.delimit", filepath.Join(images, "image"), filepath.Join(images, "text")); status != "0" {
		t.Fatalf("oiv ended with status %s", status)
	}
	for _, name := range []string{"image", "imageDefaultCodec", "imageGzipCodec", "imageSnappyCodec", "text"} {
		content, err := os.ReadFile(filepath.Join(images, name))
		if codec := strings.TrimPrefix(name, "image"); err != nil || name != "text" && !strings.Contains(string(content), codec) {
			t.Fatalf("%s does not name its codec: %v", name, err)
		}
		if saved := scanReport(t, "--fsimage", filepath.Join(images, name), dir.String(), "--target-size=1MiB"); !reflect.DeepEqual(saved, live) {
			t.Errorf("%s gives\n%+v\nbut the cluster\n%+v", name, saved, live)
		}
	}
}

func scanReportOn(c testCluster, url string) scan.Report {
	t := c.tb.(*testing.T)
	for _, pair := range c.env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return scanReport(t, url, "--target-size=1MiB")
}

// pageDriver uses the report, in a frame, as a person would, and prints what it sees.
const pageDriver = `<!doctype html><pre id="seen"></pre><iframe src="/page" width="1200" height="900" onload="drive(this.contentDocument)"></iframe>
<script>
function drive(page) {
  const see = (...words) => document.getElementById("seen").append(words.join(" ") + "\n");
  const all = (selector) => [...page.querySelectorAll(selector)];
  const tiles = () => all(".tile").map((tile) => tile.title.split("\n")[0]);
  const area = (box) => box.offsetWidth * box.offsetHeight;
  see("tiles", ...tiles());
  see("shares", ...all(".tile").map((tile) => Math.round(10 * area(tile) / area(page.getElementById("treemap")))));
  all(".tile")[0].click();
  see("opened", all("#trail button").length, ...tiles());
  all("#trail button")[0].click();
  const measure = page.getElementById("measure");
  measure.value = "bytes";
  measure.dispatchEvent(new Event("change"));
  see("by bytes", tiles()[0]);
  for (const click of [1, 2]) {
    all("#directories th button")[2].click();
    see("sorted", ...all("#directories td:nth-child(3)").map((cell) => cell.textContent));
  }
  see("images", page.images.length);
}
</script>`

func TestScanPageInChromium(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>"'&amp;<!--`
	dir, err := local.Locate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string]int{"events/day=1": 12, "events/day=2": 2, markup: 4, "large": 2} {
		for i := range files {
			storetest.Put(t, dir.Join(name, fmt.Sprint(i, ".csv")), strings.Repeat("x", map[bool]int{true: 1000, false: 1}[name == "large"]))
		}
	}
	page := filepath.Join(t.TempDir(), "page.html")
	runBale(t, "scan", dir.Path, "--html", page)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, pageDriver)
		case "/page":
			http.ServeFile(w, r, page)
		case "/favicon.ico":
		default:
			t.Errorf("the page asked for %s", r.URL)
		}
	}))
	defer server.Close()

	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom`)
	args = append(args, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir(), server.URL)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom := succeeds(t)(oracle.Output(exec.Command("chromium", args...)))
	got := html.UnescapeString(regexp.MustCompile(`(?s)<pre id="seen">(.*)</pre>|$`).FindStringSubmatch(dom)[1])
	want := "tiles events " + markup + " large\nshares 7 2 1\nopened 2 day=1 day=2\nby bytes large\nsorted 12 4 2 2\nsorted 2 2 4 12\nimages 0\n"
	if got != want {
		t.Errorf("the browser saw\n%s\nwant\n%s", got, want)
	}
}
