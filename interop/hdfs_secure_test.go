//go:build interop

package interop

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/bale/bale/interop/cluster"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/storetest"
)

func TestSecureHDFSConforms(t *testing.T) { bothProtocols(t, secureCluster(t), conforms) }

// withoutTicket returns the cluster as a client that has not run kinit sees it.
func (c testCluster) withoutTicket() testCluster {
	return c.with("KRB5CCNAME=" + filepath.Join(c.tb.TempDir(), "ticket"))
}

// withToken returns the cluster as a YARN task of ann's sees it.
func (c testCluster) withToken(format string) testCluster {
	file := filepath.Join(c.tb.TempDir(), "tokens")
	c.call("HdfsFixtures.fetchToken", "ann", c.Keytab("ann"), file, format)
	return c.withoutTicket().with("HADOOP_TOKEN_FILE_LOCATION="+file, "KRB5_CONFIG=/nowhere")
}

func TestSecureHDFSLogins(t *testing.T) {
	c := secureCluster(t)
	keytab := c.withoutTicket()
	keytab.config.Keytab = c.Keytab("ann")
	for name, c := range map[string]testCluster{
		"ticket": c, "keytab": keytab, "token": c.withToken("WRITABLE"), "protobuf token": c.withToken("PROTOBUF"),
	} {
		t.Run(name, func(t *testing.T) {
			works := func(c testCluster, root string) {
				dir := c.newDir(root)
				c.exchanges(dir, 700_001, 512<<10)
				traits, err := dir.Store.Traits(t.Context(), dir.Path)
				if owner := c.inspect(dir).Owner; err != nil || owner != "ann" || traits.User != "ann" {
					t.Errorf("acting as %q and owning as %q: %v", traits.User, owner, err)
				}
			}
			for _, p := range []string{"authentication", "integrity", "privacy"} {
				works(c.in(t).configured("hadoop.rpc.protection="+p, "dfs.data.transfer.protection="+p), c.URL)
			}
			works(c.in(t), c.WebURL)
		})
	}
}

func TestHDFSActsForAProxyUser(t *testing.T) {
	for _, c := range []testCluster{plainCluster(t).with("HADOOP_USER_NAME=ann"), secureCluster(t)} {
		bothProtocols(t, c, func(t *testing.T, c testCluster, root string) {
			dir := c.with("HADOOP_PROXY_USER=bob").newDir(root)
			if owner := storetest.Put(t, dir.Join("f"), "x").Owner; owner != "bob" {
				t.Errorf("acted as %s", owner)
			}
			c.with("HADOOP_PROXY_USER=eve").failsQuickly(root, "not allowed to impersonate eve")
		})
	}
}

func TestSecureHDFSNamesFailedLogins(t *testing.T) {
	bothProtocols(t, secureCluster(t), func(t *testing.T, c testCluster, root string) {
		c.withoutTicket().failsQuickly(root, "run kinit")
		c.with("KRB5CCNAME=KEYRING:persistent:0").failsQuickly(root, "KRB5CCNAME=FILE:")
		c.configured("hadoop.security.authentication=simple").failsQuickly(root, "Kerberos")
		revoked := c.withToken("WRITABLE")
		c.call("HdfsFixtures.cancelTokens", cluster.Getenv(revoked.env)("HADOOP_TOKEN_FILE_LOCATION"))
		revoked.failsQuickly(root, "the delegation token was refused")
		for keytab, cause := range map[string]string{
			c.Keytab("brief"): "cannot log in to Kerberos as ann", c.Keytab("nobody"): "no such file", c.Getenv("KRB5_CONFIG"): "not a keytab",
		} {
			c.config.Keytab, c.config.Principal = keytab, "ann"
			c.failsQuickly(root, cause)
		}
	})
	c := secureCluster(t)
	c.configured("dfs.namenode.kerberos.principal=nn/_HOST@BALE.TEST").failsQuickly(c.URL, `claims the Kerberos principal "hdfs/localhost"`)
	c.failsQuickly(plainCluster(t).URL, "does not use Kerberos")
	c.config.TLS = nil
	c.failsQuickly(c.WebURL, "SSL_CERT_FILE")
}

// A failover makes every client log in again, by which time the first tickets have expired.
func TestSecureHDFSOutlivesTicketsAndFailovers(t *testing.T) {
	c := secureCluster(t)
	ctx, data := t.Context(), randomBytes(3<<20)
	keytab, renewed, expired := c.withoutTicket(), c.withoutTicket(), c.withoutTicket()
	keytab.config.Keytab = c.Keytab("brief")
	kinit := func(c testCluster) { c.ok(c.Kinit("brief", cluster.Getenv(c.env)("KRB5CCNAME"))) }
	token := c.withToken("WRITABLE")
	kinit(renewed)
	kinit(expired)
	doomed := expired.newDir(c.URL)
	var files []store.Location
	var stages []store.Stage
	for _, dir := range []store.Location{renewed.newDir(c.URL), keytab.newDir(c.URL), token.newDir(c.URL), keytab.newDir(c.WebURL)} {
		stage, err := dir.Store.Create(ctx, dir.Join("f").Path, store.Attrs{BlockSize: 1 << 20})
		c.ok(err)
		_, err = stage.Write(data[:3<<19])
		c.ok(err)
		files, stages = append(files, dir.Join("f")), append(stages, stage)
	}
	time.Sleep(cluster.BriefTicket)
	c.call("MiniCluster.failOver")
	kinit(renewed)
	for i, stage := range stages {
		_, err := stage.Write(data[3<<19:])
		c.ok(errors.Join(err, stage.Close()))
		c.hadoopReads(files[i], data)
	}
	_, err := doomed.Store.Stat(ctx, doomed.Path)
	c.says(err, "expired at")
}

func TestHDFSWithEncryptedTransfer(t *testing.T) {
	c := useCluster(t, func() (*cluster.Cluster, error) {
		// Without a cipher suite the DataNodes fall back on SASL's own encryption.
		return cluster.Start(cluster.Options{Properties: []string{"dfs.encrypt.data.transfer=true", "dfs.block.access.token.enable=true"}})
	})
	defer c.Close()
	dir := c.newDir(c.URL)
	c.exchanges(dir, 300_001, 256<<10)
	storetest.Put(t, dir.Join("small"), "x")
	c.call("HdfsFixtures.erasureCode", dir.Path)
	c.says(store.WriteFile(t.Context(), dir.Store, dir.Join("striped").Path, nil, store.Attrs{}), "must be protected on the wire")
}
