package sorter

import (
	"encoding/binary"
	"io"
	"slices"
)

// A Buffer sorts records in memory. Its user decides when it is full.
//
// Records lie end to end in blocks that hold no pointers, each as its partition, key length and
// value length (varints), key and value.
type Buffer struct {
	blockSize int
	blocks    [][]byte
	spare     [][]byte
	bytes     int64 // capacity of blocks
	counts    []int // records in each partition
	records   int
	entries   []entry
	scratch   []entry
}

// An entry stands for a record while it is sorted.
type entry struct {
	prefix        uint64 // see prefixOf
	block, offset uint32
}

const (
	entrySize = 16
	maxHeader = 3 * binary.MaxVarintLen64
)

// NewBuffer returns a buffer that is meant to grow to about the given size.
func NewBuffer(size int64) *Buffer {
	return &Buffer{blockSize: int(min(max(size/64, 256), 1<<20))}
}

// Add copies a record into the buffer.
func (b *Buffer) Add(key, value []byte) { b.add(0, key, value) }

func (b *Buffer) add(partition int, key, value []byte) {
	need, last := maxHeader+len(key)+len(value), len(b.blocks)-1
	if last < 0 || cap(b.blocks[last])-len(b.blocks[last]) < need {
		b.grow(need)
		last++
	}
	b.blocks[last] = appendRecord(binary.AppendUvarint(b.blocks[last], uint64(partition)), key, value)
	if partition >= len(b.counts) {
		b.counts = append(b.counts, make([]int, partition+1-len(b.counts))...)
	}
	b.counts[partition]++
	b.records++
}

func (b *Buffer) grow(need int) {
	var block []byte
	if last := len(b.spare) - 1; last >= 0 && need <= b.blockSize {
		block, b.spare = b.spare[last], b.spare[:last]
	} else {
		block = make([]byte, 0, max(need, b.blockSize))
	}
	b.blocks = append(b.blocks, block)
	b.bytes += int64(cap(block))
}

// Len returns the number of records.
func (b *Buffer) Len() int { return b.records }

// Size returns the memory that the records need, sorting included.
func (b *Buffer) Size() int64 { return b.sortedSize() + entrySize*int64(b.records) }

// sortedSize leaves out the room that only sorting needs.
func (b *Buffer) sortedSize() int64 { return b.bytes + entrySize*int64(b.records) }

// Reset empties the buffer and keeps its memory.
func (b *Buffer) Reset() {
	for _, block := range b.blocks {
		if cap(block) == b.blockSize {
			b.spare = append(b.spare, block[:0])
		}
	}
	clear(b.blocks)
	b.blocks, b.counts, b.bytes, b.records = b.blocks[:0], b.counts[:0], 0, 0
}

// Sorted returns the records in byte order of their keys, and equal keys in the order in which
// they were added. It is valid until the buffer is changed.
func (b *Buffer) Sorted() Iterator {
	b.sort()
	return &memoryIterator{b.blocks, b.entries}
}

// sort orders the entries by partition and key, and returns those of each partition.
func (b *Buffer) sort() [][]entry {
	b.entries = slices.Grow(b.entries[:0], b.records)[:b.records]
	b.scratch = slices.Grow(b.scratch[:0], b.records)[:b.records]
	partitions, rest := make([][]entry, len(b.counts)), b.entries
	for p, n := range b.counts {
		partitions[p], rest = rest[:0:n], rest[n:]
	}
	for i, block := range b.blocks {
		for offset := 0; offset < len(block); {
			p, n := binary.Uvarint(block[offset:])
			offset += n
			key, _, size := parseRecord(block[offset:])
			partitions[p] = append(partitions[p], entry{prefixOf(key), uint32(i), uint32(offset)})
			offset += size
		}
	}
	for _, entries := range partitions {
		b.radixSort(entries, 0)
	}
	return partitions
}

func appendRecord(dst, key, value []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(key)))
	dst = binary.AppendUvarint(dst, uint64(len(value)))
	return append(append(dst, key...), value...)
}

// parseRecord takes apart the record that data starts with. The size is 0 if data ends first.
func parseRecord(data []byte) (key, value []byte, size int) {
	keyLen, n := binary.Uvarint(data)
	if n <= 0 {
		return nil, nil, 0
	}
	valueLen, m := binary.Uvarint(data[n:])
	if m <= 0 {
		return nil, nil, 0
	}
	body := data[n+m:]
	if keyLen > uint64(len(body)) || valueLen > uint64(len(body))-keyLen {
		return nil, nil, 0
	}
	end := keyLen + valueLen
	return body[:keyLen:keyLen], body[keyLen:end:end], n + m + int(end)
}

type memoryIterator struct {
	blocks  [][]byte
	entries []entry
}

func (it *memoryIterator) Next() (key, value []byte, err error) {
	if len(it.entries) == 0 {
		return nil, nil, io.EOF
	}
	if len(it.entries)%prefetchBatch == 0 {
		prefetch(it.blocks, it.entries, 3)
	}
	e := it.entries[0]
	it.entries = it.entries[1:]
	key, value, _ = parseRecord(it.blocks[e.block][e.offset:])
	return key, value, nil
}

const prefetchBatch = 32

// prefetch reads the first cache lines of the next few records. Sorted records are scattered
// over memory, and in a loop this tight the processor waits for them all at once.
//
//go:noinline
func prefetch(blocks [][]byte, entries []entry, lines int) (sum byte) {
	const lineSize = 64
	for _, e := range entries[:min(len(entries), prefetchBatch)] {
		block := blocks[e.block]
		for line := range lines {
			sum += block[min(int(e.offset)+line*lineSize, len(block)-1)]
		}
	}
	return sum
}
