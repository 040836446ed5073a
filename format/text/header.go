package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/bale/bale/format"
)

const (
	// A verdict rests on at least fewRows rows, if the file has them. Without one, bale reads on
	// to manyRows or manyBytes.
	fewRows   = 8
	manyRows  = 200
	manyBytes = 128 << 10
	// maxTitleLines is how far down a header is looked for.
	maxTitleLines = 10
	// maxFields is the limit on the fields of a file's first rows.
	maxFields = 500_000
)

// delimiters is in order of preference: a comma may also be a decimal mark.
const delimiters = "\t\x01;,|"

func needsHeaderFlag(reason string, args ...any) error {
	return &format.Refusal{Reason: fmt.Sprintf(reason, args...), NeedsDecision: true}
}

var errUndecided = needsHeaderFlag("the data does not show whether its first line is a header; say so with --header 1 or --header 0")

var errTooWide = format.Refuse("its first rows have more than %d fields"+packHint, maxFields)

// examineDelimited fills in the layout of a file that is named as delimited text.
func (l *layout) examineDelimited(sample []byte, whole bool, headerLines *int) (format.Naming, error) {
	t, err := l.parse(sample, whole, headerLines)
	if err != nil {
		return 0, err
	}
	if headerLines != nil {
		return format.NamesOptional, l.takeHeader(sample, whole, t, *headerLines)
	}
	verdict := judge(t.rows[:min(len(t.rows), 2*fewRows)])
	if verdict != noHeader && len(t.rows) > 2*fewRows {
		verdict = judge(t.rows)
	}
	if verdict != hasHeader && verdict != noHeader {
		if title := t.titleLines(); title > 0 {
			return 0, titleRefusal(title)
		}
		if !whole && len(t.rows) < manyRows && len(sample) < manyBytes {
			return 0, errShort
		}
	}
	header, _, err := l.cutHeader(sample, whole)
	if err != nil {
		return 0, err
	}
	if l.columns = len(t.rows[0]); verdict != noHeader {
		l.header, l.headerSize = format.Digest(header), len(header)
	}
	switch verdict {
	case hasHeader:
		l.shape = delimited
		return format.NamesOptional, nil
	case noHeader:
		l.shape = delimited
	case noNames, labelled:
		l.shape = maybeFirstData
	case undecided:
		l.shape = maybeHeader
	}
	return format.NamesAlike, nil
}

func titleRefusal(lines int) error {
	return needsHeaderFlag("a title stands above its header; --header %d merges files in which both are the same", lines+1)
}

var documentStart = regexp.MustCompile(`^(<[?!a-z]|#!/|%pdf-|%!ps|-----begin )`)

// examineLines refuses other text if it is a document or seems to have a header.
func (l *layout) examineLines(sample []byte, whole bool, c class, headerLines *int) error {
	start := bytes.ToLower(bytes.TrimSpace(sample[:min(len(sample), 64)]))
	if c != logName && documentStart.Match(start) {
		return format.Refuse("it is a document or source code, not records" + packHint)
	}
	told := headerLines != nil
	if told && *headerLines == 0 || (!told || c == logName) && startsWithValue(sample) {
		return nil
	}
	if c == logName && !told && whole && isOneLine(sample) { // with no record below it
		return nil
	}
	table := *l
	t, err := table.parse(sample, whole || len(sample) >= manyBytes && !told, headerLines)
	if errors.Is(err, errTooWide) && !told {
		return nil
	} else if err != nil {
		return err
	}
	title := t.titleLines()
	verdict := judge(t.rows)
	seems := title > 0 || verdict == hasHeader && (c != logName || len(t.rows[0]) > 1 && t.regular(0)) ||
		verdict == labelled && c != logName && t.regular(0)
	switch {
	case told && (seems || c != logName):
		*l = table
		return l.takeHeader(sample, whole, t, *headerLines)
	case title > 0:
		return titleRefusal(title)
	case seems:
		return needsHeaderFlag("its first line seems to be a header; say so with --header 1, or --header 0 if it is a record")
	}
	return nil
}

func isOneLine(content []byte) bool {
	line, rest, _ := bytes.Cut(content, []byte("\n"))
	return len(rest) == 0 && bytes.IndexByte(line, '\r') < 0
}

// startsWithValue is a quick test that spares most logs from being parsed as tables.
func startsWithValue(sample []byte) bool {
	end := bytes.IndexAny(sample, delimiters+"\r\n")
	return end > 0 && classify(string(sample[:end])) >= number
}

// takeHeader takes as many lines for the header as the user said.
func (l *layout) takeHeader(sample []byte, whole bool, t table, n int) error {
	l.shape, l.headerLines = delimited, n
	if n == 0 {
		l.columns = t.width(0)
		return nil
	}
	header, _, err := l.cutHeader(sample, whole)
	l.header, l.headerSize = format.Digest(header), len(header)
	return err
}

// cutHeader returns the header at the start of content, in the form in which headers are compared,
// and where the body starts.
func (l *layout) cutHeader(content []byte, whole bool) (header []byte, end int, err error) {
	start := 0
	if l.headerLines == 0 {
		start = len(content) - len(bytes.TrimLeft(content, "\r\n"))
	}
	t := tracker{quoting: doubled, delimiter: l.delimiter}
	end = start
	for range max(l.headerLines, 1) {
		n, _ := t.recordEnds(content[end:min(len(content), end+firstSample)], l.eol[len(l.eol)-1])
		if n == 0 {
			n, _ = t.recordEnds(content[end:], l.eol[len(l.eol)-1])
		}
		if n == 0 && !whole {
			return nil, 0, errShort
		} else if n == 0 {
			return slices.Concat(content[start:], []byte(l.eol)), len(content), nil
		}
		end += n
	}
	return content[start:end], end, nil
}
