package page

import (
	"sync"
	"unsafe"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"
)

// An arena hands out memory that is reused after reset. A nil arena leaves it to the collector.
type arena struct {
	buf []byte
	// asked is the size of all that was asked for since the last reset, whether buf had room or not.
	asked int
	// The arena of a Loan has no buf, and borrows each allocation.
	borrows  bool
	borrowed [][]byte
}

// maxArena keeps one huge page from leaving huge buffers in the pool.
const maxArena = 8 << 20

var arenas = sync.Pool{New: func() any { return new(arena) }}

func newArena() *arena { return arenas.Get().(*arena) }

// reset also makes room for as much again. It does not double: an idle arena counts as live memory.
func (a *arena) reset() {
	if size := min(a.asked+a.asked/8, maxArena); a.asked > cap(a.buf) && size > cap(a.buf) {
		a.buf = make([]byte, size)
	}
	a.buf, a.asked = a.buf[:0], 0
}

func (a *arena) release() {
	a.reset()
	arenas.Put(a)
}

// alloc returns n elements of arbitrary content, with the spare capacity that unpacking reads.
func alloc[T byte | uint32 | uint64](a *arena, n int) []T {
	size := (n*int(unsafe.Sizeof(T(0))) + bitpack.PaddingInt64 + 7) &^ 7
	return unsafecast.Slice[T](a.take(size))[:n]
}

func (a *arena) take(size int) []byte {
	switch {
	case a == nil || size > maxArena || a.borrows && size > maxBorrowed:
		return make([]byte, size)
	case a.borrows:
		return a.borrow(size)
	}
	start := len(a.buf)
	if a.asked += size; size > cap(a.buf)-start {
		return make([]byte, size)
	}
	a.buf = a.buf[:start+size]
	return a.buf[start : start+size : start+size]
}

func clone[T byte | uint32](a *arena, src []T) []T {
	if a == nil {
		return append(src[:0:0], src...)
	}
	dst := alloc[T](a, len(src))
	copy(dst, src)
	return dst
}
