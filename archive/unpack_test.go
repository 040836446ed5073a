package archive

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format/seqfile"
	"github.com/bale/bale/format/tfile"
	"github.com/bale/bale/format/writable"
	"github.com/bale/bale/internal/corpus"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/local"
	"github.com/bale/bale/store/storetest"
	"github.com/bale/bale/work"
)

// sequenceFile returns a file of the given serialised keys and values.
func sequenceFile(t testing.TB, h seqfile.Header, pairs ...string) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := seqfile.NewWriter(&file, h, seqfile.Options{})
	must(t, err)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		must(t, w.Append([]byte(pairs[0]), []byte(pairs[1])))
	}
	must(t, w.Close())
	return file.Bytes()
}

func text(s string) string { return string(writable.AppendText(nil, s)) }

func unpackFile(t *testing.T, dir store.Location, file []byte) UnpackResult {
	t.Helper()
	storetest.Put(t, dir.Join("foreign"), string(file))
	result, err := Unpack(t.Context(), open(t, dir.Join("foreign")), dir.Join("out"), UnpackOptions{})
	must(t, err)
	return *result
}

func TestOtherClassesAreNamedAndShown(t *testing.T) {
	long := func(n int64) string { return string(writable.AppendLong(nil, n)) }
	for _, c := range []struct {
		key, value writable.Class
		pairs      []string
		want       tree
	}{
		{writable.Long, writable.Text, []string{long(-1), text("a"), long(7), text("b")}, tree{"-1": "a", "7": "b"}},
		{writable.Null, writable.Long, []string{"", long(5), "", long(6)}, tree{"record-000000000": "5\n", "record-000000001": "6\n"}},
		{writable.Text, "example.Value", []string{text("/a"), "1", text("./a"), "2", text("a"), "3"}, tree{"a": "1", "a~1": "2", "a~2": "3"}},
		{"example.Key", writable.Null, []string{"\x00\xff", ""}, tree{"0x00ff": ""}},
	} {
		for _, perRecord := range []bool{false, true} {
			dir := tempDir(t)
			unpackFile(t, dir, sequenceFile(t, seqfile.Header{Key: c.key, Value: c.value, Codec: codec.Snappy, PerRecord: perRecord}, c.pairs...))
			c.want.expect(t, readTree(t, os.DirFS(dir.Join("out").Path)))
			must(t, fstest.TestFS(open(t, dir.Join("foreign")), slices.Min(slices.Collect(maps.Keys(c.want)))))
		}
	}
}

func TestUnpackStaysInItsDestination(t *testing.T) {
	dir := tempDir(t)
	tree{"outside/target": "safe", "out/taken": "mine"}.write(t, dir)
	must(t, os.Symlink("../outside", dir.Join("out/link").Path))
	must(t, os.Symlink("../outside/target", dir.Join("out/filelink").Path))
	var pairs []string
	bad := []string{"../outside/a", "d/../../outside/b", "link/c", "filelink", "taken", strings.Repeat("n", 300)}
	for _, name := range append(bad, "good") {
		pairs = append(pairs, text(name), text("new"))
	}
	result := unpackFile(t, dir, sequenceFile(t, seqfile.Header{Key: writable.Text, Value: writable.Text}, pairs...))
	if result.Files != 1 || len(result.Skipped) != len(bad) || !work.AnyFailed(result.Skipped) {
		t.Errorf("got %+v", result)
	}
	for _, want := range []string{"mine", "new"} {
		if got, _ := os.ReadFile(dir.Join("out/taken").Path); string(got) != want {
			t.Errorf("the existing file holds %q, want %q", got, want)
		}
		_, err := Unpack(t.Context(), open(t, dir.Join("foreign")), dir.Join("out"), UnpackOptions{Force: true})
		must(t, err)
		tree{"target": "safe"}.expect(t, readTree(t, os.DirFS(dir.Join("outside").Path)))
	}
}

func TestADamagedArchiveFailsItsCheckAndUnpacksNothing(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir store.Location, name string) {
		a := pack(t, awkward.write(t, dir.Join("src")), dir.Join(name), PackOptions{})
		file := dir.Join(name, map[Format]string{HAR: "part-0", MapFile: "data"}[a.Format()]).Path
		data, err := os.ReadFile(file)
		must(t, err)
		if a.Format() == TFile {
			data[40] ^= 1
		} else {
			data = data[:len(data)-1]
		}
		must(t, os.WriteFile(file, data, 0o644))
		if a, err = Open(t.Context(), dir.Join(name), work.Limits{}); err == nil {
			defer a.Close()
			if a.Check() == nil {
				t.Error("it passed its check")
			}
			_, err = Unpack(t.Context(), a, dir.Join("out"), UnpackOptions{})
		}
		if _, statErr := os.Stat(dir.Join("out").Path); err == nil || !strings.Contains(err.Error(), name) || statErr == nil {
			t.Errorf("got %v; the destination: %v", err, statErr)
		}
	})
}

func TestSamples(t *testing.T) {
	const logs = "container_1440536969523_0001_01_000001/"
	for pattern, want := range map[string]tree{
		"har/hadoop/test.har":      {"dir1/1.txt": "", "dir1/2.txt": ""},
		"sequencefile/colinmarc/*": {"Alice": "Practice", "Bob": "Hope"},
		"sequencefile/impala/*":    {},
		"tfile/hadoop/*": {
			"VERSION": "1\n", "APPLICATION_OWNER": "rkanter\n", "APPLICATION_ACL": "VIEW_APP\nrkanter\n",
			logs + "stdout": "Hello stdout\n", logs + "stderr": "Hello stderr\n", logs + "syslog": "Hello syslog\n",
		},
		"har/hadoop/application_*": harredLogs(t),
	} {
		names, err := filepath.Glob(corpus.Path(t, "formats", pattern))
		if err != nil || len(names) == 0 {
			t.Fatal("no samples match", pattern, err)
		}
		for _, name := range names {
			at, err := local.Locate(name)
			must(t, err)
			a := open(t, at)
			must(t, a.Check())
			want.expect(t, readTree(t, a))
		}
	}
}

func harredLogs(t *testing.T) tree {
	part, err := os.ReadFile(corpus.Path(t, "formats/har/hadoop/application_123456_0001.har/part-0"))
	must(t, err)
	return tree{"localhost_9999_1517727665265": string(part[:2895]), "localhost_9999_1517727668513": string(part[2895:])}
}

// FuzzContainer demands that members are as long as their listing says.
func FuzzContainer(f *testing.F) {
	f.Add(sequenceFile(f, seqfile.Header{Key: writable.Text, Value: writable.Text}, text("a/b"), text("1"), text("c/"), text("")))
	f.Add(yarnLog(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		at := store.Location{Store: storetest.NewDisk(), Path: "/x"}
		storetest.Put(t, at, string(data))
		a, err := Open(t.Context(), at, work.Limits{Jobs: 1})
		if err != nil {
			return
		}
		defer a.Close()
		_, _ = a.ReadDir(".")
		_ = a.Walk("", func(m *Member) error {
			content, err := m.Open()
			if err != nil {
				return nil
			}
			n, err := io.Copy(io.Discard, content)
			if err == nil && m.Size >= 0 && n != m.Size {
				t.Fatalf("%q has %d bytes and claims %d", m.Name, n, m.Size)
			}
			return err
		})
	})
}

func yarnLog(t testing.TB) []byte {
	var file bytes.Buffer
	w, err := tfile.NewWriter(&file, tfile.Options{Unsorted: true})
	must(t, err)
	for _, pair := range [][2]string{{yarnFirstKey, "\x00\x00\x00\x01"}, {"\x00\x01c", "\x00\x03log\x00\x012hi"}} {
		must(t, w.AppendFrom([]byte(pair[0]), strings.NewReader(pair[1]), int64(len(pair[1]))))
	}
	must(t, w.Close())
	return file.Bytes()
}
