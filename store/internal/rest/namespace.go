package rest

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bale/bale/internal/hadooprpc"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/dfs"
)

// The methods in this file implement dfs.Client.

type fileStatus struct {
	PathSuffix, Type, Owner, Group, Permission, ECPolicy string
	Length, ModificationTime, BlockSize                  int64
	FileID                                               uint64
	Replication                                          uint16
	StoragePolicy                                        uint8
	ACLBit, EncBit                                       bool
}

var fileTypes = map[string]store.Type{"FILE": store.Regular, "DIRECTORY": store.Directory, "SYMLINK": store.Symlink}

func (f fileStatus) in(dir string) dfs.Status {
	bits, _ := strconv.ParseInt(f.Permission, 8, 32)
	kind, known := fileTypes[f.Type]
	if !known {
		kind = store.Special
	}
	return dfs.Status{
		Path: path.Join(dir, f.PathSuffix), Type: kind, Size: f.Length, ID: store.ID{Inode: f.FileID},
		ModTime: time.UnixMilli(f.ModificationTime),
		Owner:   f.Owner, Group: f.Group, Mode: dfs.Mode(bits), Replication: f.Replication, BlockSize: f.BlockSize,
		ErasureCoding: f.ECPolicy, StoragePolicy: f.StoragePolicy, HasACL: f.ACLBit, Encrypted: f.EncBit,
	}
}

// unsupported reports whether an older server, or a gateway, does not know an operation.
func unsupported(err error) bool {
	return hadooprpc.IsException(err, "IllegalArgumentException") || hadooprpc.IsException(err, "UnsupportedOperationException") ||
		hadooprpc.IsException(err, "QueryParamException")
}

func octal(mode fs.FileMode) string { return strconv.FormatInt(dfs.Bits(mode), 8) }

// number is empty for 0, which leaves a parameter out.
func number(n int64) string { return strings.TrimPrefix(strconv.FormatInt(n, 10), "0") }

func (c *Client) put(ctx context.Context, name, path string, pairs ...string) error {
	return c.call(ctx, op(http.MethodPut, name, path, pairs...), nil)
}

func (c *Client) User() (string, error) { return c.cluster.Identity.User(c.given) }

func (c *Client) BlockSize(ctx context.Context) (int64, error) {
	if c.blockSize.Load() == 0 {
		var reply struct{ FsServerDefaults struct{ BlockSize int64 } }
		if err := c.call(ctx, op(http.MethodGet, "GETSERVERDEFAULTS", "/"), &reply); err != nil && !unsupported(err) {
			return 0, err
		}
		c.blockSize.Store(cmp.Or(c.cluster.BlockSize, reply.FsServerDefaults.BlockSize, 128<<20))
	}
	return c.blockSize.Load(), nil
}

func (c *Client) Stat(ctx context.Context, name string) (dfs.Status, error) {
	var reply struct{ FileStatus fileStatus }
	if err := c.call(ctx, op(http.MethodGet, "GETFILESTATUS", name), &reply); err != nil {
		return dfs.Status{}, err
	}
	return reply.FileStatus.in(name), nil
}

// Locate asks for the status last, so that it shows a file which was replaced between the calls.
func (c *Client) Locate(ctx context.Context, name string) (dfs.Status, error) {
	var reply struct {
		LocatedBlocks struct {
			IsUnderConstruction *bool
			LocatedBlocks       []struct {
				StartOffset int64
				Block       struct{ NumBytes int64 }
				Locations   []struct{ HostName, NetworkLocation string }
			}
		}
	}
	blocksErr := c.call(ctx, op(http.MethodGet, "GET_BLOCK_LOCATIONS", name), &reply)
	status, err := c.Stat(ctx, name)
	if err != nil || status.Type != store.Regular || unsupported(blocksErr) {
		return status, err
	}
	if open := reply.LocatedBlocks.IsUnderConstruction; open != nil {
		status.Busy = dfs.Busy(*open)
	}
	var blocks []store.Block
	for _, b := range reply.LocatedBlocks.LocatedBlocks {
		block := store.Block{Offset: b.StartOffset, Length: b.Block.NumBytes}
		for _, node := range b.Locations {
			dfs.AddReplica(&block, node.HostName, node.NetworkLocation)
		}
		blocks = append(blocks, block)
	}
	status.Blocks = func() ([]store.Block, error) { return blocks, nil }
	return status, blocksErr
}

func (c *Client) List(ctx context.Context, dir, after string, located bool) ([]dfs.Status, bool, error) {
	if located {
		return nil, false, errors.ErrUnsupported
	}
	type listing struct {
		FileStatuses struct{ FileStatus []fileStatus }
	}
	var reply struct {
		DirectoryListing struct {
			PartialListing   listing
			RemainingEntries int64
		}
	}
	list := &reply.DirectoryListing
	err := c.call(ctx, op(http.MethodGet, "LISTSTATUS_BATCH", dir, "startAfter", after), &reply)
	if unsupported(err) && after == "" {
		err = c.call(ctx, op(http.MethodGet, "LISTSTATUS", dir), &list.PartialListing)
	}
	var page []dfs.Status
	for _, f := range list.PartialListing.FileStatuses.FileStatus {
		page = append(page, f.in(dir))
	}
	return page, list.RemainingEntries > 0, err
}

func (c *Client) modes(mode, fallback fs.FileMode) []string {
	return []string{"permission", octal(cmp.Or(mode, fallback&^c.cluster.Umask)), "unmaskedpermission", octal(cmp.Or(mode, fallback))}
}

// Mkdir looks for the parent first, because MKDIRS would make it.
func (c *Client) Mkdir(ctx context.Context, dir string, mode fs.FileMode) error {
	if _, err := c.Stat(ctx, path.Dir(dir)); err != nil {
		return err
	}
	return c.put(ctx, "MKDIRS", dir, c.modes(mode, 0o777)...)
}

// Rename always gives options. Without them the NameNode moves into a directory at to, and
// reports every failure as a mere false.
func (c *Client) Rename(ctx context.Context, from, to string, overwrite bool) error {
	options := "NONE"
	if overwrite {
		options = "OVERWRITE"
	}
	reply := struct{ Boolean bool }{true}
	err := c.call(ctx, op(http.MethodPut, "RENAME", from, "destination", to, "renameoptions", options), &reply)
	if err == nil && !reply.Boolean {
		return hadooprpc.NewException("IOException", "the gateway refused, and ignores rename options; use a NameNode's own address")
	}
	return err
}

func (c *Client) Delete(ctx context.Context, name string) error {
	return c.call(ctx, op(http.MethodDelete, "DELETE", name, "recursive", "false"), nil)
}

func (c *Client) SetOwner(ctx context.Context, name, owner, group string) error {
	return c.put(ctx, "SETOWNER", name, "owner", owner, "group", group)
}

func (c *Client) SetMode(ctx context.Context, name string, mode fs.FileMode) error {
	return c.put(ctx, "SETPERMISSION", name, "permission", octal(mode))
}

func (c *Client) SetModTime(ctx context.Context, name string, t time.Time) error {
	return c.put(ctx, "SETTIMES", name, "modificationtime", strconv.FormatInt(t.UnixMilli(), 10))
}

func (c *Client) SetStoragePolicy(ctx context.Context, name, policy string) error {
	return c.put(ctx, "SETSTORAGEPOLICY", name, "storagepolicy", policy)
}

func (c *Client) ACL(ctx context.Context, name string) ([]string, error) {
	var reply struct{ ACLStatus struct{ Entries []string } }
	err := c.call(ctx, op(http.MethodGet, "GETACLSTATUS", name), &reply)
	return reply.ACLStatus.Entries, err
}

func (c *Client) SetACL(ctx context.Context, name string, entries []string) error {
	return c.put(ctx, "SETACL", name, "aclspec", strings.Join(entries, ","))
}

func (c *Client) XAttr(ctx context.Context, path, name string) ([]byte, error) {
	var reply struct{ XAttrs [1]struct{ Value string } }
	if err := c.call(ctx, op(http.MethodGet, "GETXATTRS", path, "xattr.name", "user."+name, "encoding", "hex"), &reply); err != nil {
		return nil, err
	}
	return hex.DecodeString(strings.TrimPrefix(reply.XAttrs[0].Value, "0x"))
}

func (c *Client) SetXAttr(ctx context.Context, path, name string, value []byte) error {
	return c.put(ctx, "SETXATTR", path, "xattr.name", "user."+name, "xattr.value", "0x"+hex.EncodeToString(value), "flag", "CREATE,REPLACE")
}

// Zone has no operation of its own, but the trash for a child of name is ZONE/.Trash/USER.
func (c *Client) Zone(ctx context.Context, name string) (string, error) {
	var reply struct{ Path string }
	err := c.call(ctx, op(http.MethodGet, "GETTRASHROOT", path.Join(name, store.StateDir)), &reply)
	return path.Dir(path.Dir(reply.Path)), err
}
