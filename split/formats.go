package split

import (
	"fmt"
	"io"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/format/text"
	"github.com/bale/bale/formats"
	"github.com/bale/bale/work"
)

// An Input is one chunk, with its file open.
type Input struct {
	Chunk
	// File is the whole file, so that a reader can finish a record beyond the chunk.
	File   format.File
	Limits work.Limits
}

// An InputFormat opens the records of one chunk. Chunks that tile a file must yield each of its
// records once. The simplest way is to yield them all if Offset is 0, and otherwise none.
type InputFormat func(Input) (format.Records, error)

// Lines reads every file as text, decoded as its suffix says.
func Lines(o lines.Options) InputFormat {
	return func(in Input) (format.Records, error) { return in.lines(codec.BySuffix(in.Path), o) }
}

func (in Input) lines(c codec.Codec, o lines.Options) (format.Records, error) {
	return lines.Open(lines.File{File: in.File, Codec: c, AtBlock: in.AtBlock}, in.Offset, in.Length, o, in.Limits)
}

// As reads every file in the given format.
func As(f format.Readable) InputFormat {
	return func(in Input) (format.Records, error) { return f.Records(in.File, in.Offset, in.Length, in.Limits) }
}

// Auto reads a file that has a codec's suffix as Lines does, and tells any other by its content: text,
// which may be compressed, or a container such as a SequenceFile or an Avro file. It refuses UTF-16.
func Auto(o lines.Options) InputFormat {
	o.RefuseWide = true
	return func(in Input) (format.Records, error) {
		if c := codec.BySuffix(in.Path); c != codec.None {
			return in.lines(c, o)
		}
		f, err := formats.Detect(in.File)
		if err != nil {
			return nil, err
		}
		switch f := f.(type) {
		case text.Format:
			c, err := text.Codec(in.File)
			if err != nil {
				return nil, err
			}
			return in.lines(c, o)
		case format.Readable:
			return As(f)(in)
		}
		return nil, fmt.Errorf("jobs cannot read %s files", f.Name())
	}
}

// WholeFile reads each file as one record: the key is its path, and the value its content, decoded
// as its suffix says.
func WholeFile(in Input) (format.Records, error) {
	if in.Offset > 0 {
		return &oneRecord{done: true}, nil
	}
	limit := in.Limits.OrDefault().Memory / 4
	decoder := codec.BySuffix(in.Path).NewReader(in.File.From(0), in.Limits)
	defer decoder.Close()
	content, err := io.ReadAll(io.LimitReader(decoder, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("it is larger than the %d bytes that --memory leaves for one record", limit)
	}
	return &oneRecord{record: format.Record{Key: []byte(in.Path), Value: content}}, err
}

type oneRecord struct {
	record format.Record
	done   bool
}

func (r *oneRecord) Next() (format.Record, error) {
	if r.done {
		return format.Record{}, io.EOF
	}
	r.done = true
	return r.record, nil
}

func (*oneRecord) Close() error { return nil }
