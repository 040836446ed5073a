package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/format"
	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/work"
)

const (
	firstSample = 2 << 10
	// maxSample is the limit on a file's first records, from which its shape is told.
	maxSample = 32 << 20
)

var (
	bom      = []byte("\xef\xbb\xbf")
	errShort = errors.New("the sample is too short to tell")
	// largeSample is held while a sample is large, since parsing it takes several times its size.
	largeSample   sync.Mutex
	sampleBuffers = sync.Pool{New: func() any { return new([firstSample]byte) }}
)

// Probe implements format.Mergeable.
func (Format) Probe(f format.File, o format.Options) (format.Kind, error) {
	pooled, _ := sampleBuffers.Get().(*[firstSample]byte)
	defer sampleBuffers.Put(pooled)
	buf := pooled[:]
	sample, whole, err := readSample(f, codec.None, buf)
	if err != nil {
		return format.Kind{}, err
	}
	input := codec.Detect(f.Name, sample)
	foreign := !input.HadoopReads(sample) || codec.BySuffix(f.Name) != input
	stem, _ := SplitCodecSuffix(f.Name)
	l := &layout{suffix: suffixOf(stem), output: input}
	kind := format.Kind{Detail: l}
	limit := min(maxSample, max(cmp.Or(o.RunMemory, o.OrDefault().Memory)/32, manyBytes))
	for ; ; buf = make([]byte, 4*len(buf)) {
		if len(buf) == 4*manyBytes {
			largeSample.Lock()
			defer largeSample.Unlock()
		}
		if input != codec.None || len(buf) > firstSample {
			if sample, whole, err = readSample(f, input, buf); err != nil {
				return kind, err
			}
		}
		if kind.Naming, err = l.examine(sample, whole, stem, o); !errors.Is(err, errShort) {
			break
		} else if 4*int64(len(buf)) > limit {
			return kind, format.Refuse("its first record is longer than %d KiB, the limit at this --memory"+packHint, len(buf)>>10)
		}
	}
	if errors.Is(err, errBinary) && codec.BySuffix(f.Name) != codec.None && input == codec.None {
		err = fmt.Errorf("damaged: named as %s, but it is neither that nor text", codec.BySuffix(f.Name).Name())
	}
	if o.Codec != nil {
		l.output = *o.Codec
		kind.Recode = foreign || l.output.Base() != input
		kind.Cut = f.Size > o.TargetSize && !l.output.Splittable()
		if isLZO(input) != isLZO(l.output) {
			kind.Caution = "converting to or from LZO changes the input format that a table over these files must declare (DeprecatedLzoTextInputFormat for LZO, else TextInputFormat)"
		}
	}
	kind.Key, kind.Label, kind.Codec = l.key(), l.label(), l.output.Name()
	return kind, err
}

func isLZO(c codec.Codec) bool { return c.Base() == codec.LZO || c.Base() == codec.Lzop }

// readSample fills buf with the start of f's content, and reports whether that is all of it.
func readSample(f format.File, c codec.Codec, buf []byte) (sample []byte, whole bool, err error) {
	if c == codec.None {
		sample = buf[:min(int64(len(buf)), f.Size)]
		_, err = io.ReadFull(f.From(0), sample)
		return sample, int64(len(sample)) == f.Size, err
	}
	r := c.NewReader(f.From(0), work.Limits{Jobs: 1})
	defer r.Close()
	n := 0
	for n < len(buf) && err == nil { // io.ReadFull would make a truncated stream look like a short one
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // A clean end is never wrapped.
		return buf[:n], true, nil
	}
	return buf[:n], false, err
}

var errBinary = errors.New("it holds binary data or UTF-16, though it is named as text; if it is not damaged, bale pack can archive it")

const packHint = "; bale pack can archive it"

// examine fills in the layout from the start of a file, or fails with errShort.
func (l *layout) examine(sample []byte, whole bool, stem string, o format.Options) (format.Naming, error) {
	class := classOf(l.suffix, stem)
	if lines.IsWide(sample) {
		return 0, lines.ErrWide
	}
	switch binary := isBinary(sample); {
	case binary && (class == unnamed || class == unknown || class == document):
		return 0, format.Refuse("it is binary, in no format that bale merges" + packHint)
	case binary:
		return 0, errBinary
	case class == document:
		return 0, format.Refuse("it is a document or source code, not records" + packHint)
	}
	naming := format.NamesAlike
	if class == unknown {
		naming = format.NamesRequired
	}
	sample = bytes.TrimPrefix(sample, bom)
	if len(bytes.TrimSpace(sample)) == 0 {
		if l.shape = empty; !whole {
			return 0, errShort
		}
		return naming, nil
	}
	if class == delimitedName {
		return l.examineDelimited(sample, whole, o.HeaderLines)
	}
	if err := l.examineJSON(sample, whole, class); err != nil {
		return 0, err
	}
	if l.shape != plainLines && (class == jsonName || class == unnamed) {
		return format.NamesOptional, nil
	}
	if l.shape != plainLines { // a log in JSON is still a log
		l.shape, l.firstKey = plainLines, ""
		return naming, nil
	}
	return naming, l.examineLines(sample, whole, class, o.HeaderLines)
}

// isBinary lets the control characters pass that separate Hive's fields or colour a log.
func isBinary(sample []byte) bool {
	if bytes.IndexByte(sample, 0) >= 0 {
		return true
	}
	if utf8.Valid(sample) {
		return false
	}
	odd := 0
	for _, b := range sample {
		if b >= 0x0e && b <= 0x19 {
			odd++
		}
	}
	return odd > len(sample)/100
}
