package page

import (
	"math/bits"
	"sync"
	"unsafe"
)

// A Loan is the memory of one decoded page, which waits for others to join it. An arena would not
// do, since a file's columns wait for different times. One that is never returned is collected.
type Loan struct{ arena }

var loans = sync.Pool{New: func() any { return &Loan{arena{borrows: true}} }}

// Clone copies data into the loan, which may be nil.
func (l *Loan) Clone(data []byte) []byte { return clone(l.memory(), data) }

func (l *Loan) memory() *arena {
	if l == nil {
		return nil
	}
	return &l.arena
}

// Return lets the memory be reused. It may be called once, when nothing will read the page again.
func (l *Loan) Return() {
	if l == nil {
		return
	}
	for _, buf := range l.borrowed {
		class, _ := classOf(len(buf))
		idle[class].Put(unsafe.SliceData(buf))
	}
	clear(l.borrowed)
	l.borrowed = l.borrowed[:0]
	loans.Put(l)
}

// Buffers up to maxBorrowed come in eight sizes for each power of two.
const (
	classBits    = 3
	borrowedBits = 18
	maxBorrowed  = 1 << borrowedBits
)

// idle holds the first byte of each idle buffer, by class.
var idle [borrowedBits << classBits]sync.Pool

func classOf(size int) (class, classSize int) {
	last := max(size, 64) - 1
	shift := bits.Len(uint(last)) - 1 - classBits
	return shift<<classBits + last>>shift, (last>>shift + 1) << shift
}

func (a *arena) borrow(size int) []byte {
	class, classSize := classOf(size)
	var buf []byte
	if first, ok := idle[class].Get().(*byte); ok {
		buf = unsafe.Slice(first, classSize)
	} else {
		buf = make([]byte, classSize)
	}
	a.borrowed = append(a.borrowed, buf)
	return buf[:size:size]
}
