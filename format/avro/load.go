package avro

import (
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/bale/bale/format"
	"github.com/bale/bale/internal/window"
)

// Probe reads the header.
func (Format) Probe(f format.File, o format.Options) (format.Kind, error) {
	r, err := openBlocks(f, o.Limits)
	if err != nil {
		return format.Kind{}, err
	}
	return r.kind(o)
}

func (r *blockReader) kind(o format.Options) (format.Kind, error) {
	if _, ok := r.metadata["iceberg.schema"]; ok {
		return format.Kind{}, format.Refuse("it belongs to an Iceberg table; compact that with Iceberg's rewrite_data_files")
	}
	output := r.compression
	var kind format.Kind
	if o.Codec != nil {
		var err error
		if output, err = compressionFor(*o.Codec); err != nil {
			return kind, err
		}
	}
	shown := output.name
	if shown == "null" {
		shown = "none"
	}
	if o.Codec != nil {
		kind.Codec, kind.Recode = shown, output.name != r.codec
	}
	kind.Key, kind.Label, kind.Detail = r.digest+output.name, "avro, "+shown, output
	if r.schema.kind == kindRecord {
		kind.Label += ", " + r.fields
	}
	return kind, nil
}

// A piece is a checked block, in the forms that the output may need.
type piece struct {
	count int64
	// stored and its sum are set if the block is in the output's codec.
	stored []byte
	sum    uint64
	// raw is set, and rebuild too, if the block is tiny or in another codec.
	raw     []byte
	rebuild bool
}

// pieceCost is about the memory that a piece takes besides its bytes.
const pieceCost = 128

// A part is a checked file. It holds the pieces if its share of memory allows; if not, they are
// read again.
type part struct {
	reader  *blockReader
	recode  bool
	pieces  []piece
	raw     *buffer
	records int64
	// copied counts the bytes of blocks that are copied; the others hold rebuiltRaw in rebuiltStored.
	copied, rebuiltRaw, rebuiltStored int64
}

// Load checks every record of f.
func (Format) Load(f format.File, kind format.Kind, o format.Options) (format.Part, error) {
	r, err := openBlocks(f, o.Limits)
	if err != nil {
		return nil, err
	}
	own, err := r.kind(o)
	if err != nil {
		return nil, err
	}
	if own.Key != kind.Key {
		return nil, fmt.Errorf("its header no longer matches its group, %s", kind.Label)
	}
	p := &part{reader: r, recode: own.Recode, raw: partBuffers.get()}
	held, err := p.load(o.PartMemory())
	if err != nil {
		p.Release()
		return nil, err
	}
	if !held {
		p.raw, r.window, r.offset = &buffer{}, window.New(f), r.size
	}
	return p, nil
}

// load reads to the end of the file, and reports whether its pieces fitted in memory.
func (p *part) load(memory int64) (held bool, err error) {
	for held = true; ; {
		start := p.reader.offset
		next, err := p.nextPiece()
		if errors.Is(err, io.EOF) {
			return held, nil
		}
		if err != nil {
			return false, err
		}
		size := p.reader.offset - start
		p.records += next.count
		if next.rebuild {
			p.rebuiltRaw += int64(len(next.raw))
			p.rebuiltStored += size
		} else {
			p.copied += size
		}
		// The buffer counts twice, because pieces keep the arrays that it has outgrown.
		memory -= size + pieceCost
		if held = held && 2*int64(cap(p.raw.bytes)) <= memory; held {
			p.pieces = append(p.pieces, next)
		} else {
			p.pieces, p.raw.bytes = nil, p.raw.bytes[:0]
		}
	}
}

// nextPiece reads and checks a block. If the piece has raw bytes, they are the last of p.raw.
func (p *part) nextPiece() (piece, error) {
	b, err := p.reader.next()
	if err != nil {
		return piece{}, err
	}
	kept := len(p.raw.bytes)
	if p.raw.bytes, err = p.reader.decode(p.raw.bytes, b); err != nil {
		return piece{}, err
	}
	next := piece{count: b.count}
	if !p.recode {
		next.stored, next.sum = b.stored, xxh3.Hash(b.stored)
	}
	if raw := p.raw.bytes[kept:]; p.recode || len(raw) < tinyBlock {
		next.raw, next.rebuild = raw, true
	} else {
		p.raw.bytes = p.raw.bytes[:kept]
	}
	return next, nil
}

// each passes all of the file's pieces to visit, which must not keep their bytes.
func (p *part) each(visit func(piece) error) error {
	for _, held := range p.pieces {
		if err := visit(held); err != nil {
			return err
		}
	}
	for {
		p.raw.bytes = p.raw.bytes[:0]
		next, err := p.nextPiece()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(next)
		}
		if err != nil {
			return err
		}
	}
}

func (p *part) Release() {
	if p.raw != nil {
		p.raw.release()
	}
	*p = part{}
}
