package hdfs

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"math"
	"sync"

	"github.com/bale/bale/internal/hadooprpc"
	"github.com/bale/bale/internal/wire"
	"github.com/bale/bale/store"
	"github.com/bale/bale/store/internal/dfs"
)

// open returns the status of the file at e's path, and a LocatedBlocksProto to read it by. That
// comes from getBlockLocations, as for Hadoop's client, because only there does the NameNode check
// read permission. The reply does not say which file it is of, so unless its blocks are those
// listed for e, the status is asked for, and second, to show a file that was replaced meanwhile.
func (c *client) open(ctx context.Context, e store.Entry) (dfs.Status, wire.Message, error) {
	located, blocksErr := c.info(ctx, "getBlockLocations", about(e.Path).Int(2, 0).Int(3, math.MaxInt64))
	if blocksErr != nil && !errors.Is(blocksErr, fs.ErrNotExist) { // which a directory gives too
		return dfs.Status{}, located, blocksErr
	}
	status := dfs.Status{Entry: e, Encrypted: located.Has(6), ErasureCoding: policyName(located.Message(7))}
	if blocksErr != nil || !c.listed.match(e, located) {
		var err error
		if status, err = c.Stat(ctx, e.Path); err != nil || status.Type != store.Regular {
			return status, located, err
		}
	}
	status.Busy = dfs.Busy(located.Bool(3))
	return status, located, blocksErr
}

// look is open for those who do not read: one call, where the NameNode has it.
func (c *client) look(ctx context.Context, name string) (dfs.Status, wire.Message, error) {
	if !c.hadoop2.Load() {
		m, err := c.info(ctx, "getLocatedFileInfo", about(name).Bool(2, false))
		if !hadooprpc.IsException(err, "RpcNoSuchMethodException") {
			return statusOf(name, m), m.Message(12), err
		}
		c.hadoop2.Store(true)
	}
	return c.open(ctx, store.Entry{Path: name})
}

func (c *client) Locate(ctx context.Context, name string) (dfs.Status, error) {
	status, located, err := c.look(ctx, name)
	if err != nil {
		return status, err
	}
	status.Blocks = placesOf(located.Raw())
	return status, located.Err()
}

// placesOf returns a decoder of an encoded LocatedBlocksProto.
func placesOf(encoded []byte) func() ([]store.Block, error) {
	return func() (places []store.Block, _ error) {
		located := wire.Parse(encoded)
		for _, b := range blocksOf(located) {
			block := store.Block{Offset: b.offset, Length: b.size}
			for _, r := range b.replicas {
				dfs.AddReplica(&block, r.id.Text(2), r.info.Text(8))
			}
			places = append(places, block)
		}
		return places, located.Err()
	}
}

// signatures remember which blocks the files of recent listings had, which halves the calls for
// reading small files. A block's id is never used again, and its stamp changes with its content.
type signatures struct {
	mu      sync.Mutex
	byInode map[uint64]uint64
}

// maxSignatures take about 8 MB.
const maxSignatures = 200_000

var signatureSeed = maphash.MakeSeed()

func signature(e store.Entry, located wire.Message) uint64 {
	var h maphash.Hash
	h.SetSeed(signatureSeed)
	maphash.WriteComparable(&h, [2]int64{e.Size, e.ModTime.UnixNano()})
	for b := range located.Messages(2) {
		_, _ = h.Write(b.Bytes(1)) // never fails
	}
	return h.Sum64()
}

func (s *signatures) remember(e store.Entry, located wire.Message) {
	if e.Size == 0 { // it has no block to be known by
		return
	}
	sum := signature(e, located)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byInode == nil || len(s.byInode) == maxSignatures {
		s.byInode = map[uint64]uint64{}
	}
	s.byInode[e.ID.Inode] = sum
}

func (s *signatures) match(e store.Entry, located wire.Message) bool {
	s.mu.Lock()
	sum, ok := s.byInode[e.ID.Inode]
	s.mu.Unlock()
	return ok && sum == signature(e, located)
}
