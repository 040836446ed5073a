// Package entrycodec writes a store's entries as bytes, so that a listing can be sorted on disk.
package entrycodec

import (
	"encoding/binary"
	"time"

	"github.com/bale/bale/store"
)

// A Codec reads back what it has written itself. The zero value is ready for use.
type Codec struct {
	// The access rules are few, so they are numbered.
	rules   []store.Access
	numbers map[store.Access]int64
}

// Append appends all of e but its path.
func (c *Codec) Append(dst []byte, e *store.Entry) []byte {
	number, ok := c.numbers[e.Access]
	if !ok {
		if c.numbers == nil {
			c.numbers = map[store.Access]int64{}
		}
		number, c.rules = int64(len(c.rules)), append(c.rules, e.Access)
		c.numbers[e.Access] = number
	}
	var offline int64
	if e.Offline {
		offline = 1
	}
	for _, n := range [...]int64{
		number, e.Size, e.ModTime.Unix(), int64(e.ModTime.Nanosecond()), int64(e.ID.Inode), e.ID.Changed,
		int64(e.Links), int64(e.Type), int64(e.Busy), offline, int64(len(e.ID.ETag)),
	} {
		dst = binary.AppendVarint(dst, n)
	}
	return append(append(dst, e.ID.ETag...), e.Version...)
}

// Parse returns the entry that is all of b.
func (c *Codec) Parse(b []byte) (e store.Entry) {
	next := func() int64 {
		n, size := binary.Varint(b)
		b = b[size:]
		return n
	}
	e.Access, e.Size, e.ModTime = c.rules[next()], next(), time.Unix(next(), next())
	e.ID.Inode, e.ID.Changed = uint64(next()), next()
	e.Links, e.Type, e.Busy, e.Offline = uint32(next()), store.Type(next()), store.Busy(next()), next() == 1
	split := next()
	e.ID.ETag, e.Version = string(b[:split]), string(b[split:])
	return e
}
