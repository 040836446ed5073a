//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/internal/hadoopconf"
	"github.com/bale/bale/interop/cluster"
	"github.com/bale/bale/interop/oracle"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

// tryCompact runs bale compact in place. Its error includes the reasons for what was skipped.
func (c testCluster) tryCompact(url string, flags ...string) (result compact.Result, err error) {
	out, err := oracle.Output(c.command(append([]string{"compact", url, "--min-age", "0", "--json"}, flags...)...))
	_ = json.Unmarshal([]byte(out), &result) // a run that failed may have printed nothing
	return result, err
}

func (c testCluster) compactsTo(files int64, url string, flags ...string) compact.Result {
	c.tb.Helper()
	result, err := c.tryCompact(url, flags...)
	if c.ok(err); result.FilesAfter != files {
		c.tb.Fatalf("%d files became %d, want %d; skipped %v", result.FilesBefore, result.FilesAfter, files, result.Skipped)
	}
	return result
}

// holdsRecords checks that Hadoop reads each record of putMany once, and finds no state of bale's.
func (c testCluster) holdsRecords(dir store.Location, n int) {
	c.tb.Helper()
	var want strings.Builder
	for i := range n {
		fmt.Fprintf(&want, "record %05d\n", i)
	}
	if got := c.call("HdfsFixtures.records", dir.Path); got != want.String() {
		c.tb.Fatalf("Hadoop reads %d lines, which are not the %d records", strings.Count(got, "\n"), n)
	}
	if listing := c.shell("-ls", "-C", dir.Path); strings.Contains(listing, "/"+store.StateDir+"\n") {
		c.tb.Fatalf("state is left in\n%s", listing)
	}
}

func (c testCluster) counts() (inodes, blocks int) {
	c.tb.Helper()
	_, err := fmt.Sscan(c.call("MiniCluster.counts"), &inodes, &blocks)
	c.ok(err)
	return inodes, blocks
}

func TestHDFSCompactsManyFiles(t *testing.T) {
	n := 2500 // several pages of a listing; filling the cluster is what takes the time
	if os.Getenv("BALE_LARGE") != "" {
		n = 20_000
	}
	c := plainCluster(t)
	dir := c.newDir(c.URL)
	c.putReplicas(dir, n, 1)
	inodesBefore, blocksBefore := c.counts()
	result := c.compactsTo(1, "hdfs://"+dir.Path, "--codec", "gzip")
	t.Logf("took %.1f s, with records visible twice for %.1f s", result.Elapsed, result.Window)
	c.holdsRecords(dir, n)
	if inodes, _ := c.counts(); inodes < inodesBefore {
		t.Error("the originals were not kept")
	}

	c.bale("vacuum", "--all", dir.String())
	c.holdsRecords(dir, n)
	const spare = 10 // the output, the receipt, and the attic's directories
	// The NameNode drops blocks a moment after their files.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		inodes, blocks := c.counts()
		if inodes <= inodesBefore-n+spare && blocks <= blocksBefore-n+spare {
			t.Logf("inodes went from %d to %d, and blocks from %d to %d", inodesBefore, inodes, blocksBefore, blocks)
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("inodes went from %d to %d, and blocks from %d to %d", inodesBefore, inodes, blocksBefore, blocks)
		}
	}
}

func TestHDFSCompactsAndUndoesInEveryKindOfDirectory(t *testing.T) {
	for kind, prepare := range map[string]func(c testCluster, dir string){
		"default ACL":     func(c testCluster, dir string) { c.shell("-setfacl", "-m", "default:user:bob:r-x", dir) },
		"encryption zone": func(c testCluster, dir string) { c.call("HdfsFixtures.encrypt", dir, 128) },
		"erasure coding":  func(c testCluster, dir string) { c.call("HdfsFixtures.erasureCode", dir) },
	} {
		t.Run(kind, func(t *testing.T) {
			bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
				top := c.newDir(root)
				prepare(c, top.Path)
				dir := top.Join("table")
				c.shell("-mkdir", dir.Path)
				first := c.putReplicas(dir, 6, 0)[0]
				c.shell("-chown", "-R", "ann:staff", dir.Path)
				attributes := func(path string) string {
					return strings.ReplaceAll(c.shell("-stat", "%u %g %a %r %o", path)+c.shell("-getfacl", path), path, "") +
						strings.Fields(c.shell("-ls", "-e", path))[4]
				}
				want := attributes(first.Path)
				output := c.compactsTo(1, dir.String()).Merges[0].Outputs[0]
				c.holdsRecords(dir, 6)
				if got := attributes(dir.Join(path.Base(output)).Path); got != want {
					t.Errorf("the output has\n%s\nwant\n%s", got, want)
				}
				c.bale("undo", dir.String())
				c.holdsRecords(dir, 6)
				if got := attributes(first.Path); got != want {
					t.Errorf("a restored file has\n%s\nwant\n%s", got, want)
				}
			})
		})
	}
}

func TestHDFSCompactionLeavesOpenAndForeignFiles(t *testing.T) {
	c := plainCluster(t)
	dir := c.newDir(c.URL)
	open := c.putMany(dir, 5)[2].Path
	c.call("HdfsFixtures.keepOpen", open, "")
	c.shell("-chown", "ann", dir.Path)
	ann := c.with("HADOOP_USER_NAME=ann")
	_, err := ann.tryCompact(dir.String())
	c.says(err, "--allow-owner-change")
	c.holdsRecords(dir, 5)
	if skipped := ann.compactsTo(2, dir.String(), "--allow-owner-change").Skipped; len(skipped) != 1 || !strings.HasSuffix(skipped[0].Path, open) {
		t.Errorf("skipped %v, want %s", skipped, open)
	}
	c.call("HdfsFixtures.close", open)
	c.holdsRecords(dir, 5)
}

func TestHDFSCopiesBetweenStores(t *testing.T) {
	c := plainCluster(t)
	source, back, local := c.newDir(c.URL), c.newDir(c.WebURL).Join("copy"), t.TempDir()+"/copy"
	c.putMany(source, 10)
	c.bale("compact", source.String(), "--output", local)
	c.with("HADOOP_USER_NAME=ann").bale("compact", local, "--output", "hdfs:///user/ann"+source.Path)
	c.bale("compact", "hdfs:///user/ann"+source.Path, "--output", back.String(), "--codec", "snappy")
	c.holdsRecords(back, 10)
}

func TestHDFSCompactionSurvivesLostReplies(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		link := newProxy(t, root)
		dir := c.newDir(link.url)
		c.putMany(dir, 20)
		lost := link.loseRenameReplies(4)
		c.compactsTo(1, dir.String())
		c.holdsRecords(dir, 20)
		c.bale("undo", dir.String())
		c.holdsRecords(dir, 20)
		if lost.Load() < 3 {
			t.Errorf("only %d replies were lost", lost.Load())
		}
	})
}

// at has do called once, before the nth request that contains word passes.
func (p *proxy) at(n int64, word string, do func()) (happened *atomic.Bool) {
	var seen atomic.Int64
	var once sync.Once
	happened = new(atomic.Bool)
	p.onRequest.Store(new(func(request []byte) bool {
		if seen.Add(int64(bytes.Count(request, []byte(word)))) >= n {
			once.Do(func() { do(); happened.Store(true) })
		}
		return false
	}))
	return happened
}

func TestHDFSCompactionSurvivesAKilledDataNode(t *testing.T) {
	c := plainCluster(t)
	t.Cleanup(func() { c.call("MiniCluster.restartDataNodes") })
	link := newProxy(t, c.URL)
	dir := c.newDir(link.url)
	c.putReplicas(dir, 100, 3)
	killed := link.at(50, "getBlockLocations", func() { _, _ = c.Call("MiniCluster.stopDataNode", 2) })
	c.compactsTo(1, dir.String(), "--keep", "0")
	if c.holdsRecords(dir, 100); !killed.Load() {
		t.Error("no DataNode was killed")
	}
}

func TestHDFSCompactionSurvivesItsOwnDeath(t *testing.T) {
	c := plainCluster(t)
	link := newProxy(t, c.URL)
	dir := c.newDir(link.url)
	c.putMany(dir, 100)
	cmd := c.command("compact", dir.String(), "--min-age", "0")
	started := make(chan struct{})
	link.at(40, "rename2", func() { <-started; _ = cmd.Process.Kill() })
	c.ok(cmd.Start())
	close(started)
	c.says(cmd.Wait(), "killed")
	c.bale("vacuum", c.URL+dir.Path) // at once: the lock names a process of this machine that is gone
	c.holdsRecords(dir, 100)
}

func TestHDFSCompactionSurvivesQuotas(t *testing.T) {
	c := plainCluster(t)
	const n = 4
	dir := c.newDir(c.URL)
	c.putMany(dir, n)
	c.call("HdfsFixtures.setQuota", dir.Path, -1, 1000)
	_, err := c.tryCompact(dir.String())
	c.says(err, "DiskSpace quota")
	c.holdsRecords(dir, n)
	// Each further name lets the run get one step further.
	for names := n + 1; err != nil; names++ {
		c.call("HdfsFixtures.setQuota", dir.Path, names, -1)
		if _, err = c.tryCompact(dir.String()); err != nil {
			c.says(err, "NameSpace quota")
		}
		c.holdsRecords(dir, n)
	}
}

// behindProxies returns an HA cluster as seen through a proxy for each NameNode, unencrypted.
func (c testCluster) behindProxies() (testCluster, []*proxy) {
	conf, err := hadoopconf.Load(c.Getenv)
	c.ok(err)
	addresses, err := conf.NameNodes("bale", hadoopconf.RPC)
	c.ok(err)
	var links []*proxy
	properties := []string{"hadoop.rpc.protection=authentication"}
	for i, address := range addresses {
		links = append(links, newProxy(c.tb, "hdfs://"+address))
		properties = append(properties, fmt.Sprintf("dfs.namenode.rpc-address.bale.nn%d=%s", i+1, links[i].url))
	}
	return c.configured(properties...), links
}

// failOverAmidRenames loses the replies to some renames, and has the NameNode that made them die
// before it is asked again.
func (c testCluster) failOverAmidRenames(links []*proxy, first func()) *atomic.Bool {
	var renames atomic.Int64
	var once sync.Once
	var happened atomic.Bool
	for _, link := range links {
		link.onRequest.Store(new(func(request []byte) bool {
			count := int64(bytes.Count(request, []byte("rename2")))
			if bytes.HasPrefix(request, []byte("hrpc")) && renames.Load() >= 30 {
				once.Do(func() {
					first()
					_, err := c.Call("MiniCluster.failOver")
					happened.Store(err == nil)
				})
			}
			return renames.Add(count) >= 30 && count > 0 && !happened.Load()
		}))
	}
	return &happened
}

func TestSecureHDFSCompactionSurvivesAFailover(t *testing.T) {
	c := secureCluster(t)
	dir := c.newDir(c.URL)
	c.putMany(dir, 100)
	through, links := c.withoutTicket().behindProxies()
	happened := c.failOverAmidRenames(links, func() {})
	through.compactsTo(1, dir.String(), "--keytab", c.Keytab("ann"), "--principal", "ann@BALE.TEST")
	if c.holdsRecords(dir, 100); !happened.Load() {
		t.Error("there was no failover")
	}
	c.withToken("WRITABLE").bale("undo", dir.String())
	c.holdsRecords(dir, 100)
}

func TestSecureHDFSCompactionSurvivesAnExpiredTicket(t *testing.T) {
	c := secureCluster(t).withoutTicket()
	c.config.Keytab = c.Keytab("brief")
	dir := c.newDir(c.URL)
	c.putMany(dir, 100)
	through, links := c.behindProxies()
	cache := cluster.Getenv(c.env)("KRB5CCNAME")
	c.failOverAmidRenames(links, func() { time.Sleep(cluster.BriefTicket) })
	through.command() // builds bale, which may take longer than a ticket lasts
	c.ok(c.Kinit("brief", cache))
	_, err := through.tryCompact(dir.String(), "--keep", "0")
	c.says(err, "run kinit")
	c.ok(c.Kinit("brief", cache))
	c.bale("vacuum", dir.String())
	c.holdsRecords(dir, 100)
}

// Originals are joined before they are deleted. The NameNode refuses to join an empty file, and a
// snapshot must keep the one that the others are joined to as it was.
func TestHDFSDeletesOriginalsTogetherWhereItCan(t *testing.T) {
	const files = 30
	const first = "record\n"
	for _, together := range []bool{true, false} {
		c := plainCluster(t)
		dir := c.newDir(c.URL)
		storetest.Put(t, dir.Join("part-0.log"), first)
		if together {
			c.call("HdfsFixtures.snapshot", dir.Path, "before")
		} else {
			storetest.Put(t, dir.Join("part-99.log"), "")
		}
		for i := 1; i < files; i++ {
			storetest.Put(t, dir.Join(fmt.Sprintf("part-%d.log", i)), "later\n")
		}
		var deletes atomic.Int64
		p := newProxy(t, c.URL)
		p.onRequest.Store(new(func(request []byte) bool {
			deletes.Add(int64(bytes.Count(request, []byte("delete"))))
			return false
		}))
		c.compactsTo(1, p.url+dir.Path, "--keep=0")
		left := c.shell("-ls", "-R", "/user/*/.bale"+dir.Path)
		if (deletes.Load() < files) != together || strings.Contains(left, "/_held/") {
			t.Errorf("after %d deletes the attic holds\n%s", deletes.Load(), left)
		}
		if together && c.shell("-cat", dir.Path+"/.snapshot/before/part-0.log") != first {
			t.Error("the snapshot has changed")
		}
	}
}
