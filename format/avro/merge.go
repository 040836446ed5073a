package avro

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/pipeline"
	"github.com/bale/bale/work"
)

const (
	// tinyBlock is half the smallest size at which common writers close a block. Smaller ones are joined.
	tinyBlock = 8000
	// joinedBlock is the size, before compression, that joined blocks approach.
	joinedBlock = 256 << 10
)

// A merger copies large blocks, and compresses batches of the others on every core.
type merger struct {
	w           *bufio.Writer
	compression compression
	options     format.Options
	marker      [syncSize]byte
	description *description // of the first part

	open  *batch
	queue *pipeline.Queue[*batch]

	size   int64 // bytes written
	blocks ledger
	// records is the number that Load found in the parts.
	records int64
	// pendingRaw and pendingCopied are the bytes that were added and are not yet written.
	pendingRaw, pendingCopied int64
	// Batches have so far turned doneRaw bytes into doneStored.
	doneRaw, doneStored int64
}

// A batch becomes one block of the output.
type batch struct {
	count       int64
	raw, stored *buffer
	// copied marks a large block that only waits its turn.
	copied bool
	// encoded is set once stored and sum are.
	encoded bool
	sum     uint64
	err     error
}

func newBatch() *batch { return &batch{raw: batchBuffers.get(), stored: batchBuffers.get()} }

// NewMerger implements format.Mergeable. The output gets the header of the first part.
func (Format) NewMerger(w io.Writer, kind format.Kind, o format.Options) (format.Merger, error) {
	c, ok := kind.Detail.(compression)
	if !ok {
		return nil, fmt.Errorf("%q is not a kind of Avro file", kind.Label)
	}
	o.Limits = o.OrDefault()
	m := &merger{w: bufio.NewWriterSize(w, 64<<10), compression: c, options: o, queue: pipeline.NewQueue[*batch](o.Jobs)}
	_, err := rand.Read(m.marker[:])
	return m, err
}

func (m *merger) Fits(p format.Part) (bool, error) {
	if m.estimate(p.(*part)) <= m.options.TargetSize {
		return true, nil
	}
	// Joined blocks may compress far better than expected, so find out before giving up.
	err := m.flush()
	return m.estimate(p.(*part)) <= m.options.TargetSize, err
}

// estimate returns the size that the output would have with p.
func (m *merger) estimate(p *part) int64 {
	ratio := 1.0
	switch {
	case m.doneRaw > 0:
		ratio = float64(m.doneStored) / float64(m.doneRaw)
	case p.rebuiltRaw > 0 && !p.recode:
		ratio = float64(p.rebuiltStored) / float64(p.rebuiltRaw)
	}
	return m.size + m.pendingCopied + p.copied + int64(ratio*float64(m.pendingRaw+p.rebuiltRaw))
}

func (m *merger) Add(added format.Part) error {
	p := added.(*part)
	if m.description == nil {
		m.description = p.reader.description
		if err := m.write(m.description.appendHeader(nil, m.compression.name, m.marker[:])); err != nil {
			return err
		}
	}
	m.records += p.records
	return p.each(m.addPiece)
}

func (m *merger) addPiece(p piece) error {
	if p.count == 0 {
		return nil
	}
	if b := m.open; b != nil && (!p.rebuild || len(b.raw.bytes)+len(p.raw) > joinedBlock || b.count+p.count > math.MaxInt32) {
		if err := m.submit(); err != nil {
			return err
		}
	}
	if !p.rebuild && m.queue.Len() == 0 {
		return m.writeBlock(p.count, p.stored, p.sum)
	}
	if m.open == nil {
		// A block that stays alone need not be compressed again.
		m.open = newBatch()
		m.open.stored.bytes = append(m.open.stored.bytes, p.stored...)
		m.open.sum, m.open.encoded = p.sum, p.stored != nil
	} else {
		m.open.encoded = false
	}
	m.open.count += p.count
	m.open.raw.bytes = append(m.open.raw.bytes, p.raw...)
	m.pendingRaw += int64(len(p.raw))
	if p.rebuild {
		return nil
	}
	m.open.copied = true
	m.pendingCopied += int64(len(p.stored))
	return m.submit()
}

// submit closes the open batch, and writes older ones if too many are waiting.
func (m *merger) submit() error {
	b, c := m.open, m.compression
	m.open = nil
	if b.encoded && m.queue.Len() == 0 {
		return m.writeBatch(b)
	}
	m.queue.Submit(func() *batch {
		if !b.encoded {
			b.err = b.encode(c)
		}
		return b
	})
	for m.queue.Len() > 2*m.options.Jobs || m.queue.Len() > 0 && m.pendingRaw+m.pendingCopied > m.options.Memory/8 {
		if err := m.writeBatch(m.queue.Next()); err != nil {
			return err
		}
	}
	return nil
}

// encode compresses the batch, and shows that the result decodes to it.
func (b *batch) encode(c compression) (err error) {
	if b.stored.bytes, err = c.EncodeBlock(b.stored.bytes[:0], b.raw.bytes); err != nil {
		return err
	}
	b.sum = xxh3.Hash(b.stored.bytes)
	again := batchBuffers.get()
	defer again.release()
	again.bytes, err = c.DecodeBlock(slices.Grow(again.bytes, len(b.raw.bytes)), b.stored.bytes, len(b.raw.bytes))
	if err != nil || !bytes.Equal(again.bytes, b.raw.bytes) {
		return errors.Join(codec.ErrVerify, err)
	}
	return nil
}

func (m *merger) writeBatch(b *batch) error {
	defer b.raw.release()
	defer b.stored.release()
	if b.err != nil {
		return b.err
	}
	raw, stored := int64(len(b.raw.bytes)), int64(len(b.stored.bytes))
	if b.copied {
		m.pendingCopied -= stored
	} else {
		m.pendingRaw, m.doneRaw, m.doneStored = m.pendingRaw-raw, m.doneRaw+raw, m.doneStored+stored
	}
	return m.writeBlock(b.count, b.stored.bytes, b.sum)
}

func (m *merger) writeBlock(count int64, stored []byte, sum uint64) error {
	m.blocks.add(count, sum)
	head := binary.AppendVarint(binary.AppendVarint(m.w.AvailableBuffer(), count), int64(len(stored)))
	return m.write(head, stored, m.marker[:])
}

func (m *merger) write(chunks ...[]byte) error {
	for _, chunk := range chunks {
		if _, err := m.w.Write(chunk); err != nil {
			return err
		}
		m.size += int64(len(chunk))
	}
	return nil
}

func (m *merger) flush() (err error) {
	if m.open != nil {
		err = m.submit()
	}
	for err == nil && m.queue.Len() > 0 {
		err = m.writeBatch(m.queue.Next())
	}
	return err
}

func (m *merger) Close() (format.Merged, error) {
	if m.description == nil {
		return format.Merged{}, errors.New("an Avro output needs at least one input")
	}
	if err := m.flush(); err != nil {
		return format.Merged{}, err
	}
	want, limits := ledger{m.records, m.blocks.sum}, m.options.Limits
	key := m.description.digest + m.compression.name
	return format.Merged{Check: func(f format.File) error { return checkOutput(f, key, want, limits) }}, m.w.Flush()
}

// A ledger sums up a sequence of blocks.
type ledger struct {
	records int64
	sum     uint64
}

func (l *ledger) add(count int64, sum uint64) {
	var entry [16]byte
	binary.LittleEndian.PutUint64(entry[:], uint64(count))
	binary.LittleEndian.PutUint64(entry[8:], sum)
	l.records, l.sum = l.records+count, xxh3.HashSeed(entry[:], l.sum)
}

// checkOutput shows that a reader finds in f the very blocks that were checked, in order.
func checkOutput(f format.File, key string, want ledger, limits work.Limits) error {
	r, err := openBlocks(f, limits)
	if err != nil {
		return err
	}
	r.limit *= 2 // Another codec may have enlarged a block.
	var got ledger
	for {
		b, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		got.add(b.count, xxh3.Hash(b.stored))
	}
	if got != want || r.digest+r.codec != key {
		return fmt.Errorf("the output, with %d records, does not match the inputs, with %d", got.records, want.records)
	}
	return nil
}
