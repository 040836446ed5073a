//go:build interop

package interop

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

// bothProtocols runs test over RPC and over WebHDFS. root starts the URLs of either.
func bothProtocols(t *testing.T, c testCluster, test func(t *testing.T, c testCluster, root string)) {
	t.Helper()
	t.Run("rpc", func(t *testing.T) { test(t, c.in(t), c.URL) })
	t.Run("web", func(t *testing.T) { test(t, c.in(t), c.WebURL) })
}

func (c testCluster) ok(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

func (c testCluster) fails(err, want error) {
	c.tb.Helper()
	if !errors.Is(err, want) {
		c.tb.Fatalf("got error %v, want %v", err, want)
	}
}

func (c testCluster) says(err error, want string) {
	c.tb.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		c.tb.Fatalf("got error %v, want one that says %q", err, want)
	}
}

func (c testCluster) inspect(at store.Location) store.Entry {
	c.tb.Helper()
	e, err := at.Store.Stat(c.tb.Context(), at.Path)
	c.ok(err)
	c.ok(at.Store.Inspect(c.tb.Context(), []*store.Entry{&e}, true).First())
	return e
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func sha256Hex(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// hadoopReads checks what Hadoop's client finds in a file.
func (c testCluster) hadoopReads(at store.Location, want []byte) {
	c.tb.Helper()
	if c.call("HdfsFixtures.digest", at.Path) != sha256Hex(want) {
		c.tb.Fatalf("Hadoop reads other bytes from %s than the %d written", at, len(want))
	}
}

// exchanges checks that bale and Hadoop each read what the other wrote in dir, across blocks.
func (c testCluster) exchanges(dir store.Location, size int, blockSize int64) {
	c.tb.Helper()
	ctx, theirs, ours := c.tb.Context(), dir.Join(fmt.Sprint("theirs", size)), dir.Join(fmt.Sprint("ours", size))
	want := c.call("HdfsFixtures.writeRandom", theirs.Path, size, 2, blockSize)
	e := c.inspect(theirs)
	data, err := store.ReadFile(ctx, dir.Store, e)
	if c.ok(err); sha256Hex(data) != want {
		c.tb.Fatalf("read other bytes from %s than Hadoop wrote", theirs)
	}
	f, err := dir.Store.Open(ctx, e)
	c.ok(err)
	defer f.Close()
	for random, n := rand.New(rand.NewPCG(1, 2)), 0; n < 4 && size > 0; n++ {
		offset := random.IntN(size)
		part := make([]byte, 1+random.IntN(size-offset))
		if _, err := f.ReadAt(part, int64(offset)); err != nil || !slices.Equal(part, data[offset:][:len(part)]) {
			c.tb.Fatalf("%d bytes at %d of %s are wrong: %v", len(part), offset, theirs, err)
		}
	}
	c.ok(store.WriteFile(ctx, dir.Store, ours.Path, data, store.Attrs{Access: store.Access{
		Replication: e.Replication, BlockSize: e.BlockSize, Extra: e.Extra,
	}}))
	c.hadoopReads(ours, data)
}

func conforms(t *testing.T, c testCluster, root string) {
	storetest.Run(t, func(t *testing.T) store.Location { return c.in(t).newDir(root) })
}

func TestHDFSConforms(t *testing.T) { bothProtocols(t, plainCluster(t), conforms) }

func TestHDFSExchangesFilesWithHadoop(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(_ *testing.T, c testCluster, root string) {
		const blockSize = 300 << 10
		dir := c.newDir(root)
		for _, size := range []int{0, 1, 512, 513, 256 << 10, blockSize, blockSize + 1, 3*blockSize - 1} {
			c.exchanges(dir, size, blockSize)
		}
	})
}

func TestHDFSLocatesBlocksAsHadoopDoes(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		file := c.newDir(root).Join("f")
		c.call("HdfsFixtures.writeRandom", file.Path, 2500, 3, 1024)
		e := c.inspect(file)
		for _, asked := range []int{1, 100} { // many are found by listing
			var got string
			// The last replicas are reported a moment after the file is closed.
			for deadline := time.Now().Add(10 * time.Second); strings.Count(got, "/rack") < 9 && time.Now().Before(deadline); {
				blocks, errs := file.Store.(store.Locator).Blocks(t.Context(), slices.Repeat([]*store.Entry{&e}, asked))
				c.ok(errs.First())
				got = spellBlocks(blocks[asked-1])
			}
			if want := c.call("HdfsFixtures.blocks", file.Path); got != want || !strings.Contains(got, "/rack2/") {
				t.Errorf("among %d, located as\n%swant\n%s", asked, got, want)
			}
		}
	})
}

func spellBlocks(blocks []store.Block) (text string) {
	for _, b := range blocks {
		var places []string
		for i, host := range b.Hosts {
			places = append(places, b.Racks[i]+"/"+host)
		}
		slices.Sort(places)
		text += fmt.Sprintln(b.Offset, b.Length, strings.Join(places, " "))
	}
	return text
}

// describe is what Hadoop shows of a file's attributes.
func (c testCluster) describe(at store.Location) string {
	c.tb.Helper()
	return strings.ReplaceAll(c.shell("-stat", "%u %g %a %r %o %Y", at.Path)+c.shell("-getfacl", at.Path)+
		c.call("MiniCluster.tool", "org.apache.hadoop.hdfs.tools.StoragePolicyAdmin", "-getStoragePolicy", "-path", at.Path), at.Path, "")
}

func TestHDFSKeepsAttributes(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		dir := c.newDir(root)
		c.shell("-setfacl", "-m", "default:user:intruder:rwx", dir.Path)
		for name, acl := range map[string]string{
			"named": "user::r--,user:bob:rw-,group::r--,group:audit:r--,mask::r--,other::---",
			"plain": "user::r--,group::r--,other::---",
		} {
			model, duplicate := dir.Join(name), dir.Join(name+"-copy")
			c.call("HdfsFixtures.writeRandom", model.Path, 10, 2, 4096)
			c.shell("-setfacl", "--set", acl, model.Path)
			c.shell("-chown", "ann:staff", model.Path)
			c.call("MiniCluster.tool", "org.apache.hadoop.hdfs.tools.StoragePolicyAdmin", "-setStoragePolicy", "-path", model.Path, "-policy", "ONE_SSD")
			c.ok(store.WriteFile(t.Context(), dir.Store, duplicate.Path, []byte("x"), c.inspect(model).Attrs))
			if got, want := c.describe(duplicate), c.describe(model); got != want {
				t.Errorf("the copy has\n%swant\n%s", got, want)
			}
		}
		if c.inspect(dir.Join("named")).Extra == c.inspect(dir.Join("plain")).Extra {
			t.Error("files with different ACLs are described alike")
		}
	})
}

func TestHDFSRefusesOwnersAndAccessItLacks(t *testing.T) {
	bothProtocols(t, plainCluster(t).with("HADOOP_USER_NAME=ann"), func(t *testing.T, c testCluster, root string) {
		dir := c.newDir(root)
		for _, access := range []store.Access{{Owner: "bob", Mode: 0o644}, {Group: "strangers", Mode: 0o644}} {
			_, err := dir.Store.Create(t.Context(), dir.Join("f").Path, store.Attrs{Access: access})
			c.fails(err, store.ErrOwner)
		}
		if left := storetest.Files(t, dir); len(left) > 0 {
			t.Errorf("left %q", left)
		}
		readOnly := store.Attrs{ModTime: time.UnixMilli(1e12), Access: store.Access{Owner: "ann", Mode: 0o444}}
		c.ok(store.WriteFile(t.Context(), dir.Store, dir.Join("f").Path, []byte("x"), readOnly))
		e := c.inspect(dir.Join("f"))
		c.shell("-chown", "bob", e.Path)
		c.shell("-chmod", "600", e.Path)
		_, err := store.ReadFile(t.Context(), dir.Store, e)
		c.fails(err, fs.ErrPermission)
		_, err = dir.Store.Stat(t.Context(), e.Path+"/below")
		c.fails(err, fs.ErrNotExist)
	})
}

// putMany writes n files of a line each, and returns their entries.
func (c testCluster) putMany(dir store.Location, n int) []*store.Entry {
	c.tb.Helper()
	return c.putReplicas(dir, n, 2)
}

func (c testCluster) putReplicas(dir store.Location, n int, replication uint16) []*store.Entry {
	c.tb.Helper()
	ctx, files := c.tb.Context(), make([]*store.Entry, n)
	fast := c.locate(c.URL).Store
	c.ok(store.Each(n, 16, func(i int) error {
		name := dir.Join(fmt.Sprintf("part-%d.log", i)).Path
		err := store.WriteFile(ctx, fast, name, fmt.Appendf(nil, "record %05d\n", i), store.Attrs{Access: store.Access{Replication: replication}})
		e, statErr := fast.Stat(ctx, name)
		files[i] = &e
		return errors.Join(err, statErr)
	}).First())
	return files
}

func TestHDFSNeverTakesAFileFromItsWriter(t *testing.T) {
	// One size is checked a file at a time, the other by listing.
	for _, n := range []int{5, 120} {
		bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
			ctx, dir := t.Context(), c.newDir(root)
			files := c.putMany(dir, n)
			c.call("HdfsFixtures.keepOpen", dir.Join("flume.log").Path, "flushed\n")
			flume := c.inspect(dir.Join("flume.log"))
			if flume.Busy != store.BusyYes {
				t.Fatalf("a flushed, open file is described as %+v", flume)
			}
			_, err := dir.Store.Open(ctx, flume)
			c.fails(err, store.ErrBusy)

			c.call("HdfsFixtures.keepOpen", files[0].Path, "appended\n")
			c.call("HdfsFixtures.keepOpen", files[1].Path, "appended\n")
			c.call("HdfsFixtures.close", files[1].Path)
			c.shell("-chmod", "600", files[2].Path)
			c.shell("-rm", files[3].Path)
			c.ok(dir.Store.Mkdir(ctx, dir.Join("_hold").Path, store.Attrs{}))
			var moves []store.Move
			for _, e := range files {
				moves = append(moves, store.Move{File: *e, Hold: dir.Join("_hold", e.Name()).Path})
			}
			errs := dir.Store.Retire(ctx, moves)
			for i, want := range []error{store.ErrBusy, store.ErrChanged, store.ErrChanged, fs.ErrNotExist} {
				c.fails(errs.At(i), want)
			}
			c.ok(errs[4:].First())
			c.call("HdfsFixtures.close", files[0].Path)
			c.call("HdfsFixtures.close", flume.Path)
			want := "appended\nappended\nflushed\nrecord 00000\nrecord 00001\nrecord 00002\n"
			if got := c.call("HdfsFixtures.records", dir.Path); got != want {
				t.Errorf("the directory holds %q, want %q", got, want)
			}
		})
	}
}

func TestHDFSEncryptionZones(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		zone := c.newDir(root)
		outside, err := zone.Store.Attics(t.Context(), zone.Path)
		if c.ok(err); !strings.HasPrefix(outside[0], "/user/") {
			t.Errorf("attics outside a zone: %q", outside)
		}
		c.call("HdfsFixtures.encrypt", zone.Path, 256)
		c.exchanges(zone, 700_001, 256<<10)
		if c.call("HdfsFixtures.digest", "/.reserved/raw"+zone.Path+"/ours700001") == c.call("HdfsFixtures.digest", zone.Path+"/ours700001") {
			t.Error("the file is stored in the clear")
		}
		inside, err := zone.Store.Attics(t.Context(), zone.Join("not", "yet").Path)
		if c.ok(err); len(inside) != 1 || !strings.HasPrefix(inside[0], zone.Path+"/.bale-attic-") {
			t.Errorf("attics inside a zone: %q", inside)
		}
	})
}

func TestHDFSErasureCoding(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		dir := c.newDir(root)
		replicated := storetest.Put(t, dir.Join("replicated"), "x")
		c.call("HdfsFixtures.erasureCode", dir.Path)
		c.exchanges(dir, 5<<20+3, 2<<20)
		c.ok(store.WriteFile(t.Context(), dir.Store, dir.Join("copy").Path, []byte("y"), replicated.Attrs))
		for name, want := range map[string]string{"ours5242883": "XOR-2-1-1024k", "copy": "Replicated"} {
			if listing := c.shell("-ls", "-e", dir.Join(name).Path); !strings.Contains(listing, want) {
				t.Errorf("want %s, got %s", want, listing)
			}
		}
	})
	c := plainCluster(t)
	dir := c.newDir(c.URL)
	c.call("HdfsFixtures.erasureCode", dir.Path)
	e := storetest.Put(t, dir.Join("f"), "x")
	_, err := store.ReadFile(t.Context(), c.configured("dfs.namenode.http-address="+closedPort(t)).locate(c.URL).Store, e)
	c.says(err, "erasure-coded (XOR-2-1-1024k), for which bale needs WebHDFS")
}

func TestHDFSLockExpiresAndIsSharedByBothProtocols(t *testing.T) {
	c := plainCluster(t)
	c.config.LockTTL = 2 * time.Second
	ctx, dir := t.Context(), c.newDir(c.URL)
	link := newProxy(t, c.URL)
	stalled, err := c.locate(link.url).Store.Lock(ctx, dir.Path)
	c.ok(err)
	time.Sleep(c.config.LockTTL * 3 / 2)
	web := c.locate(c.WebURL).Store
	_, err = web.Lock(ctx, dir.Path)
	c.fails(err, store.ErrLocked)

	link.stall.Lock()
	time.Sleep(c.config.LockTTL * 5 / 4)
	locks := make([]store.Lock, 4)
	store.Each(len(locks), len(locks), func(i int) (err error) {
		locks[i], err = []store.Store{web, dir.Store}[i%2].Lock(ctx, dir.Path)
		return err
	})
	link.stall.Unlock()
	if locks = slices.DeleteFunc(locks, func(l store.Lock) bool { return l == nil }); len(locks) != 1 {
		t.Fatalf("%d contenders took over the lock, want 1", len(locks))
	}
	c.fails(stalled.Check(ctx), store.ErrLocked)
	c.ok(stalled.Release(ctx))
	_, err = web.Lock(ctx, dir.Path)
	c.fails(err, store.ErrLocked)
	c.ok(locks[0].Release(ctx))
	if left := c.shell("-ls", "-R", dir.Path); left != "" {
		t.Errorf("locking left %s", left)
	}
}

func TestHDFSCapsNameNodeCalls(t *testing.T) {
	bothProtocols(t, plainCluster(t), func(t *testing.T, c testCluster, root string) {
		c.config.MaxRPC = 100
		s, began := c.locate(root).Store, time.Now()
		c.ok(store.Each(55, 8, func(int) error {
			_, err := s.Stat(t.Context(), "/")
			return err
		}).First())
		if took := time.Since(began); took < 490*time.Millisecond {
			t.Errorf("55 calls took %s at 100 a second", took)
		}
	})
}
