// Package sorter sorts more records than fit in memory. Records are pairs of byte strings. They
// are ordered by the bytes of their keys, so any other order is expressed by encoding the keys.
package sorter

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/work"
)

// An Iterator is a sorted sequence of records.
type Iterator interface {
	// Next returns a record that is valid until the following call, or io.EOF after the last.
	Next() (key, value []byte, err error)
}

// Options configure a Sorter.
type Options struct {
	// Memory bounds the records held. Jobs is how many writers, and later merges, run at once.
	work.Limits
	// Dir holds the temporary files; empty means the system's directory for them.
	Dir string
	// Codec compresses the temporary files.
	Codec codec.Codec
}

// A Sorter takes records from any number of writers, and then gives each partition back in order.
// Equal keys keep the order of their writers' ranks, and then the order in which they were added.
type Sorter struct {
	Options
	kept atomic.Int64 // memory of the runs that closed writers left there

	mu      sync.Mutex
	runs    map[int][]run // by partition
	idle    []*os.File
	spilled int64
}

// A run is a sorted part of one partition, on disk or else in memory.
type run struct {
	rank   int
	spill  *spill
	memory memoryIterator
}

// New returns an empty sorter.
func New(o Options) *Sorter {
	o.Limits = o.OrDefault()
	return &Sorter{Options: o, runs: map[int][]run{}}
}

// Spilled returns the number of bytes written to disk so far.
func (s *Sorter) Spilled() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spilled
}

// Close frees the temporary files. Nothing may be using the sorter.
func (s *Sorter) Close() error {
	var err error
	for _, file := range s.idle {
		err = errors.Join(err, file.Close())
	}
	s.idle, s.runs = nil, nil
	return err
}

// A Writer adds records to a sorter. One goroutine may use it at a time.
type Writer struct {
	sorter *Sorter
	rank   int
	buffer *Buffer
}

// Writer returns a new writer. No two may have the same rank.
func (s *Sorter) Writer(rank int) *Writer {
	return &Writer{s, rank, NewBuffer(s.Memory / int64(s.Jobs))}
}

// Add copies a record into a partition, which is a small number.
func (w *Writer) Add(partition int, key, value []byte) error {
	w.buffer.add(partition, key, value)
	if s := w.sorter; w.buffer.Size()*int64(s.Jobs) < s.Memory-s.kept.Load() {
		return nil
	}
	return w.flush(true)
}

// Close hands the remaining records over. They stay in memory if that leaves enough for others.
func (w *Writer) Close() error {
	s, size := w.sorter, w.buffer.sortedSize()
	toDisk := len(w.buffer.spare) > 0 // left over from a spill, so memory is short
	if !toDisk {
		if toDisk = s.kept.Add(size) > s.Memory/4*3; toDisk {
			s.kept.Add(-size)
		}
	}
	err := w.flush(toDisk)
	w.buffer = nil
	return err
}

func (w *Writer) flush(toDisk bool) (err error) {
	s := w.sorter
	for partition, entries := range w.buffer.sort() {
		if len(entries) == 0 {
			continue
		}
		r := run{rank: w.rank}
		if records := (memoryIterator{w.buffer.blocks, entries}); !toDisk {
			r.memory = records
		} else if r.spill, err = s.spill(&records); err != nil {
			return err
		}
		s.mu.Lock()
		s.runs[partition] = append(s.runs[partition], r)
		s.mu.Unlock()
	}
	if toDisk {
		w.buffer.Reset()
	}
	return nil
}

// Sorted returns the records of a partition. It is called once for each, after all writers have
// been closed.
func (s *Sorter) Sorted(partition int) (Iterator, error) {
	s.mu.Lock()
	runs := s.runs[partition]
	delete(s.runs, partition)
	s.mu.Unlock()
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.rank, b.rank) })

	for width := s.mergeWidth(); countSpills(runs) > width; {
		var merged []run
		for group := range slices.Chunk(runs, width) {
			records, err := s.merge(group)
			if err != nil {
				return nil, err
			}
			sp, err := s.spill(records)
			if err != nil {
				return nil, err
			}
			merged = append(merged, run{spill: sp})
		}
		runs = merged
	}
	return s.merge(runs)
}

// mergeWidth is how many spills one merge has the memory to read at once.
func (s *Sorter) mergeWidth() int {
	const decoderSize = 4 << 20
	each := int64(ioSize)
	if s.Codec != codec.None {
		each += decoderSize
	}
	return int(max((s.Memory-s.kept.Load())/int64(s.Jobs)/each, 4))
}

func countSpills(runs []run) (n int) {
	for _, r := range runs {
		if r.spill != nil {
			n++
		}
	}
	return n
}

func (s *Sorter) merge(runs []run) (Iterator, error) {
	sources := make([]Iterator, len(runs))
	for i, r := range runs {
		if r.spill == nil {
			sources[i] = &r.memory
		} else {
			sources[i] = s.readSpill(r.spill)
		}
	}
	return merge(sources)
}
