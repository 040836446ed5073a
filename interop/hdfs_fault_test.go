//go:build interop

package interop

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func TestHDFSSettlesLostReplies(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		link := newProxy(t, root)
		dir := c.newDir(link.url)
		a, b := storetest.Put(t, dir.Join("a"), "1").Path, storetest.Put(t, dir.Join("b"), "2").Path
		lost := link.loseRenameReplies(2)
		c.ok(dir.Store.Publish(t.Context(), a, dir.Join("c").Path))
		if err := dir.Store.Publish(t.Context(), b, dir.Join("c").Path); !errors.Is(err, store.ErrOutcomeUnknown) || lost.Load() != 2 {
			t.Errorf("a refused rename gave %v after %d lost replies", err, lost.Load())
		}
		if got := storetest.Files(t, dir); len(got) != 2 || got["b"] != "2" || got["c"] != "1" {
			t.Errorf("the directory holds %q", got)
		}
	})
}

func TestHDFSSeesAWriterThatComesDuringTheRename(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		link := newProxy(t, root)
		dir := c.newDir(link.url)
		e := storetest.Put(t, dir.Join("a"), "1")
		link.onRequest.Store(new(func(request []byte) bool {
			if isRename(request) {
				_, _ = c.Call("HdfsFixtures.keepOpen", e.Path, "2")
			}
			return false
		}))
		c.fails(dir.Store.Retire(t.Context(), []store.Move{{File: e, Hold: e.Path + "-held"}}).First(), store.ErrBusy)
		c.call("HdfsFixtures.close", e.Path)
	})
}

func TestHDFSReadsPastDamagedReplicas(t *testing.T) {
	c := plainCluster(t)
	dir, data := c.newDir(c.URL), string(randomBytes(5000))
	e := storetest.Put(t, dir.Join("f"), data)
	for strings.Count(c.call("HdfsFixtures.blocks", e.Path), "/rack") < 3 {
		time.Sleep(50 * time.Millisecond)
	}
	c.call("HdfsFixtures.corrupt", e.Path, 2)
	for range 6 { // new clients, which do not know whom to avoid
		if got, err := store.ReadFile(t.Context(), c.locate(c.URL).Store, e); err != nil || string(got) != data {
			t.Fatalf("with one good replica: %v", err)
		}
	}
	e = storetest.Put(t, dir.Join("g"), data)
	c.call("HdfsFixtures.corrupt", e.Path, 3)
	_, err := store.ReadFile(t.Context(), dir.Store, e)
	c.says(err, "wrong checksum")
	c.shell("-rm", "-r", dir.Path)
}

func TestHDFSWritesPastAKilledDataNode(t *testing.T) {
	c := plainCluster(t)
	t.Cleanup(func() { c.call("MiniCluster.restartDataNodes") })
	dir, data := c.newDir(c.URL), randomBytes(9<<20)
	// With several chains, the victim is first in some and further down in others. The sizes put
	// its death in mid-block, just before a block's end, and before the first block.
	var stages []store.Stage
	cuts := []int{1 << 20, 2 << 20, 3 << 20, 5<<20 + 7, 7 << 20, len(data), len(data), 0}
	for i, cut := range cuts {
		stage, err := dir.Store.Create(t.Context(), dir.Join(string(rune('a'+i))).Path, store.Attrs{BlockSize: 8 << 20})
		c.ok(err)
		_, err = stage.Write(data[:cut])
		c.ok(err)
		stages = append(stages, stage)
	}
	c.call("MiniCluster.stopDataNode", 0)
	for i, stage := range stages {
		_, err := stage.Write(data[cuts[i]:])
		c.ok(errors.Join(err, stage.Close()))
		file := dir.Join(string(rune('a' + i)))
		c.hadoopReads(file, data)
		for _, root := range []string{c.URL, c.WebURL}[:1+i/7] {
			if got, err := store.ReadFile(t.Context(), c.locate(root).Store, c.inspect(file)); err != nil || !slices.Equal(got, data) {
				t.Fatalf("reading %s through %s: %v", file, root, err)
			}
		}
	}

	c.call("MiniCluster.stopDataNode", 1)
	c.says(store.WriteFile(t.Context(), dir.Store, dir.Join("lonely").Path, data, store.Attrs{}), "too few DataNodes")
	_, err := dir.Store.Stat(t.Context(), dir.Join("lonely").Path)
	c.fails(err, fs.ErrNotExist)
	c.shell("-rm", "-r", dir.Path)
}

// failsQuickly checks that the first call to url fails within seconds, names the cause, and does
// not pass for a missing file.
func (c testCluster) failsQuickly(url, cause string) {
	c.tb.Helper()
	at, began := c.locate(url), time.Now()
	_, err := store.ReadDir(c.tb.Context(), at.Store, at.Path)
	c.says(err, cause)
	if took := time.Since(began); took > 10*time.Second || errors.Is(err, fs.ErrNotExist) {
		c.tb.Errorf("after %s: %v", took, err)
	}
	c.tb.Log(err)
}

func TestHDFSNamesWrongAddresses(t *testing.T) {
	c := plainCluster(t)
	c.failsQuickly("hdfs://"+closedPort(t), "connection refused")
	c.failsQuickly("webhdfs://"+closedPort(t), "connection refused")
	c.failsQuickly(strings.TrimPrefix(c.WebURL, "web"), "is this the right port?")
	c.failsQuickly("web"+c.URL, "is this the right port?")
	private := c.newDir(c.URL)
	c.shell("-chmod", "700", private.Path)
	for _, root := range []string{c.URL, c.WebURL, "hdfs://"} {
		c.with("HADOOP_USER_NAME=ann").failsQuickly(root+private.Path, "Permission denied: user=ann")
	}
}
