// Package text merges files of lines, delimited records and JSON records, plain or compressed.
//
// Bytes are never transcoded. An output is
//
//	[byte order mark] [header] body body body ...
//
// where the mark and the header are those of its first input, and each body is an input without
// them, with a line end added if the last is missing.
package text

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/work"
)

// Format implements format.Mergeable, format.Settler and format.Readable.
type Format struct{}

// Name implements format.Format.
func (Format) Name() string { return "text" }

// Match implements format.Format: whatever is in no other format may be text.
func (Format) Match([]byte) bool { return true }

// Codec tells the codec of f by its content.
func Codec(f format.File) (codec.Codec, error) {
	head, err := f.Slice(0, min(f.Size, codec.HeadSize))
	return codec.Detect(f.Name, head), err
}

// Decode writes the decompressed content of f to w, whether or not that is text.
func Decode(w io.Writer, f format.File, limits work.Limits) error {
	c, err := Codec(f)
	if err != nil {
		return err
	}
	r := c.NewReader(f.From(0), limits)
	defer r.Close()
	_, err = r.WriteTo(w)
	return err
}

// Check implements format.Format. It also fails a file that Hadoop would take for compressed.
func (Format) Check(f format.File, limits work.Limits) error {
	c, err := Codec(f)
	if named := codec.BySuffix(f.Name); err == nil && named != codec.None && named != c {
		return fmt.Errorf("named as %s, but its content is %s", named.Name(), strings.Replace(c.Name(), "none", "not compressed, or damaged", 1))
	}
	return Decode(io.Discard, f, limits)
}

// Records implements format.Readable.
func (Format) Records(f format.File, offset, length int64, limits work.Limits) (format.Records, error) {
	c, err := Codec(f)
	if err != nil {
		return nil, err
	}
	r, err := lines.Open(lines.File{File: f, Codec: c}, offset, length, lines.Options{}, limits)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// A shape is what a file's records look like.
type shape uint8

const (
	plainLines shape = iota
	jsonLines
	jsonRun // objects with no line ends between them
	delimited

	// One file does not prove the shapes below. Settle decides them.
	empty
	loneObject     // a record, or a document
	maybeHeader    // the first line may be a header
	maybeFirstData // nothing in the first line is a name, but nothing shows that it is data
)

// A layout is what files must share to be merged. It is the Detail of a Kind.
type layout struct {
	shape  shape
	suffix string      // in lower case, without the codec's
	output codec.Codec // of the merged file
	eol    string      // of delimited text
	// header is a digest of the header, or for an undecided shape of the first line. What it digests
	// is without blank lines above it, ends with eol, and is headerSize long.
	header      string
	headerSize  int
	headerLines int // as the user gave them; 0 if the header was found in the data
	delimiter   byte
	columns     int    // where there is no header
	firstKey    string // a digest, of JSON records until they are settled
}

func (l *layout) key() string {
	numbers := string([]byte{byte(l.shape), l.delimiter}) + strconv.Itoa(l.columns)
	if l.shape == delimited && l.header != "" {
		numbers = l.header
	} else {
		numbers += l.header + l.firstKey
	}
	return l.suffix + "/" + l.output.Name() + "/" + l.eol + "/" + numbers
}

func (l *layout) label() string {
	label := "lines"
	switch l.shape {
	case jsonLines:
		label = "JSON Lines"
	case jsonRun:
		label = "JSON objects run together"
	case empty:
		label = "empty files"
	case delimited:
		label = "delimited text with a header"
		if l.header == "" {
			label = "delimited text without a header"
		}
	default:
	}
	if l.output != codec.None {
		label += ", " + l.output.Name()
	}
	return label
}
