package hdfs

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bale/bale/internal/hadooprpc"
	"github.com/bale/bale/internal/wire"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/dfs"
	"github.com/bale/bale/store/internal/rest"
)

// A client is a dfs.Client. The field numbers in this package are those of Hadoop's
// ClientNamenodeProtocol.proto, hdfs.proto, acl.proto, xattr.proto and datatransfer.proto.
type client struct {
	cluster *dfs.Cluster
	name    string // holds the leases of the files being written
	rpc     *hadooprpc.Client
	nodes   dataNodes
	web     *rest.Client // for erasure-coded files; nil if webErr is set
	webErr  error
	// hadoop2 is set once the NameNode has proved to lack getLocatedFileInfo.
	hadoop2 atomic.Bool
	listed  signatures

	mu       sync.Mutex
	defaults wire.Message
	key      wire.Message
}

func about(path string) wire.Builder { return make(wire.Builder, 0, 128).Text(1, path) }

func permission(mode fs.FileMode) wire.Builder { return wire.Builder{}.Int(1, dfs.Bits(mode)) }

// do makes a call that has no result and gives the same state if it is repeated.
func (c *client) do(ctx context.Context, method string, request wire.Builder) error {
	_, err := c.rpc.Ask(ctx, method, request)
	return err
}

func (c *client) Close() {
	if c.web != nil {
		c.web.Close()
	}
	c.rpc.Close()
	c.nodes.closeIdle()
}

func (c *client) User() (string, error) { return c.cluster.Identity.User(c.rpc.Token) }

// serverDefaults returns an FsServerDefaultsProto.
func (c *client) serverDefaults(ctx context.Context) (wire.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.defaults.Raw() == nil {
		reply, err := c.rpc.Ask(ctx, "getServerDefaults", nil)
		if err != nil {
			return reply, err
		}
		c.defaults = reply.Message(1)
	}
	return c.defaults, nil
}

// transferKey returns the DataEncryptionKeyProto of a cluster that encrypts block transfers, else
// an empty message.
func (c *client) transferKey(ctx context.Context, renew bool) (wire.Message, error) {
	defaults, err := c.serverDefaults(ctx)
	if err != nil || !defaults.Bool(6) {
		return wire.Message{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if renew || time.Now().UnixMilli() >= c.key.Int(5) {
		reply, err := c.rpc.Ask(ctx, "getDataEncryptionKey", nil)
		if err != nil {
			return reply, err
		}
		c.key = reply.Message(1)
	}
	return c.key, nil
}

func (c *client) BlockSize(ctx context.Context) (int64, error) {
	defaults, err := c.serverDefaults(ctx)
	return cmp.Or(c.cluster.BlockSize, defaults.Int(1)), err
}

var fileTypes = [...]store.Type{0: store.Special, 1: store.Directory, 2: store.Regular, 3: store.Symlink}

// statusOf converts an HdfsFileStatusProto, whose name is relative to dir.
func statusOf(dir string, m wire.Message) dfs.Status {
	const aclFlag, cryptFlag, aclBit, cryptBit = 1, 2, 1 << 12, 1 << 13 // the bits are Hadoop 2's
	bits, flags := m.Message(4).Int(1), m.Int(18)
	s := dfs.Status{
		Path: path.Join(dir, m.Text(2)), Type: fileTypes[m.Int(1)&3], Size: m.Int(3), ID: store.ID{Inode: uint64(m.Int(13))},
		ModTime: time.UnixMilli(m.Int(7)),
		Owner:   m.Text(5), Group: m.Text(6), Mode: dfs.Mode(bits), Replication: uint16(m.Int(10)), BlockSize: m.Int(11),
		ErasureCoding: policyName(m.Message(17)),
		StoragePolicy: uint8(m.Int(16)),
		HasACL:        flags&aclFlag != 0 || bits&aclBit != 0,
		Encrypted:     flags&cryptFlag != 0 || bits&cryptBit != 0 || m.Has(15),
	}
	if m.Has(12) {
		s.Busy = dfs.Busy(m.Message(12).Bool(3))
	}
	return s
}

// builtInPolicies are the erasure coding policies that a NameNode gives by number only.
var builtInPolicies = map[int64]string{1: "RS-6-3-1024k", 2: "RS-3-2-1024k", 3: "RS-LEGACY-6-3-1024k", 4: "XOR-2-1-1024k", 5: "RS-10-4-1024k"}

func policyName(policy wire.Message) string {
	if policy.Int(4) == 0 {
		return ""
	}
	return cmp.Or(policy.Text(1), builtInPolicies[policy.Int(4)], "unknown")
}

// info makes a call whose reply holds one message, or none for a missing path.
func (c *client) info(ctx context.Context, method string, request wire.Builder) (wire.Message, error) {
	reply, err := c.rpc.Ask(ctx, method, request)
	if err == nil && !reply.Has(1) {
		err = fs.ErrNotExist
	}
	return reply.Message(1), err
}

func (c *client) Stat(ctx context.Context, name string) (dfs.Status, error) {
	m, err := c.info(ctx, "getFileInfo", about(name))
	if err != nil {
		return dfs.Status{}, err
	}
	return statusOf(name, m), m.Err()
}

func (c *client) List(ctx context.Context, dir, after string, located bool) ([]dfs.Status, bool, error) {
	listing, err := c.info(ctx, "getListing", about(dir).Text(2, after).Bool(3, located))
	var page []dfs.Status
	for m := range listing.Messages(1) {
		status := statusOf(dir, m)
		status.Blocks = placesOf(m.Bytes(12))
		if page = append(page, status); status.Busy == store.BusyNo {
			c.listed.remember(status.Entry, m.Message(12))
		}
	}
	return page, listing.Int(2) > 0, cmp.Or(err, listing.Err())
}

// modes returns the mode with and without the umask; under a default ACL the second applies.
func (c *client) modes(mode, fallback fs.FileMode) (masked, unmasked wire.Builder) {
	return permission(cmp.Or(mode, fallback&^c.cluster.Umask)), permission(cmp.Or(mode, fallback))
}

func (c *client) Mkdir(ctx context.Context, dir string, mode fs.FileMode) error {
	masked, unmasked := c.modes(mode, 0o777)
	_, err := c.rpc.Change(ctx, "mkdirs", about(dir).Bytes(2, masked).Bool(3, false).Bytes(4, unmasked))
	return err
}

func (c *client) Rename(ctx context.Context, from, to string, overwrite bool) error {
	_, err := c.rpc.Change(ctx, "rename2", about(from).Text(2, to).Bool(3, overwrite))
	return err
}

func (c *client) Delete(ctx context.Context, name string) error {
	_, err := c.rpc.Change(ctx, "delete", about(name).Bool(2, false))
	return err
}

func (c *client) Concat(ctx context.Context, target string, sources []string) error {
	request := about(target)
	for _, source := range sources {
		request = request.Text(2, source)
	}
	_, err := c.rpc.Change(ctx, "concat", request)
	return err
}

func (c *client) SetOwner(ctx context.Context, name, owner, group string) error {
	request := about(name)
	if owner != "" {
		request = request.Text(2, owner)
	}
	if group != "" {
		request = request.Text(3, group)
	}
	return c.do(ctx, "setOwner", request)
}

func (c *client) SetMode(ctx context.Context, name string, mode fs.FileMode) error {
	return c.do(ctx, "setPermission", about(name).Bytes(2, permission(mode)))
}

func (c *client) SetModTime(ctx context.Context, name string, t time.Time) error {
	return c.do(ctx, "setTimes", about(name).Int(2, t.UnixMilli()).Int(3, -1))
}

func (c *client) SetStoragePolicy(ctx context.Context, name, policy string) error {
	return c.do(ctx, "setStoragePolicy", about(name).Text(2, policy))
}

// The words for the enums of an AclEntryProto.
var (
	aclTypes   = []string{"user", "group", "mask", "other"}
	aclScopes  = []string{"", "default:"}
	aclActions = []string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}
)

func (c *client) ACL(ctx context.Context, name string) ([]string, error) {
	status, err := c.info(ctx, "getAclStatus", about(name))
	var entries []string
	for e := range status.Messages(4) {
		entries = append(entries, aclScopes[e.Int(2)&1]+aclTypes[e.Int(1)&3]+":"+e.Text(4)+":"+aclActions[e.Int(3)&7])
	}
	return entries, cmp.Or(err, status.Err())
}

func (c *client) SetACL(ctx context.Context, name string, entries []string) error {
	request := about(name)
	for _, text := range entries {
		text, isDefault := strings.CutPrefix(text, aclScopes[1])
		kind, rest, _ := strings.Cut(text, ":")
		who, action, _ := strings.Cut(rest, ":")
		e := wire.Builder{}.Int(1, int64(slices.Index(aclTypes, kind))).Bool(2, isDefault).Int(3, int64(slices.Index(aclActions, action)))
		if who != "" {
			e = e.Text(4, who)
		}
		request = request.Bytes(2, e)
	}
	return c.do(ctx, "setAcl", request)
}

func userAttribute(name string) wire.Builder { return wire.Builder{}.Int(1, 0).Text(2, name) }

func (c *client) XAttr(ctx context.Context, path, name string) ([]byte, error) {
	attribute, err := c.info(ctx, "getXAttrs", about(path).Bytes(2, userAttribute(name)))
	return attribute.Bytes(3), err
}

func (c *client) SetXAttr(ctx context.Context, path, name string, value []byte) error {
	const createOrReplace = 3
	return c.do(ctx, "setXAttr", about(path).Bytes(2, userAttribute(name).Bytes(3, value)).Int(3, createOrReplace))
}

func (c *client) Zone(ctx context.Context, name string) (string, error) {
	reply, err := c.rpc.Ask(ctx, "getEZForPath", about(name))
	return reply.Message(1).Text(2), err
}
