package text

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
)

// A table is the first rows of a file.
type table struct {
	rows  [][]string
	lines []int // on which each row starts, from 1
}

// parse finds the delimiter that divides the sample most evenly, and the line end.
func (l *layout) parse(sample []byte, whole bool, headerLines *int) (best table, err error) {
	text := sample
	if eol, _ := lineEnd(sample, whole, ','); eol == "\r" || bytes.IndexByte(text, '\n') < 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	needsMore := func(rows int) bool {
		return !whole && (rows == 0 || headerLines == nil && rows <= fewRows && len(sample) < manyBytes)
	}
	if len(sample) < manyBytes && needsMore(bytes.Count(text, []byte("\n"))) {
		return best, errShort
	}
	most := -1
	for _, d := range []byte(delimiters) {
		if d != ',' && bytes.IndexByte(text, d) < 0 {
			continue
		}
		if bytes.Count(text, []byte{d}) > maxFields {
			return best, errTooWide
		}
		t, even := parseRows(text, whole, d), 0
		if width := t.width(0); width > 1 {
			for _, row := range t.rows {
				if len(row) == width {
					even++
				}
			}
		}
		if even > most || most == 0 && d == ',' {
			best, most, l.delimiter = t, even, d
		}
	}
	if needsMore(len(best.rows)) {
		return best, errShort
	}
	if len(best.rows) == 0 {
		return best, errUndecided
	}
	l.eol, err = lineEnd(sample, whole, l.delimiter)
	return best, err
}

func parseRows(text []byte, whole bool, delimiter byte) (t table) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.LazyQuotes, r.FieldsPerRecord = rune(delimiter), true, -1
	limit := manyRows
	if len(text) <= firstSample && !whole {
		limit = 2 * fewRows
	}
	for len(t.rows) < limit {
		row, err := r.Read()
		if err != nil || !whole && r.InputOffset() == int64(len(text)) { // the last row may be cut
			break
		}
		line, _ := r.FieldPos(0)
		t.rows, t.lines = append(t.rows, row), append(t.lines, line)
	}
	return t
}

// width returns the commonest number of cells in the rows from the given one on.
func (t table) width(from int) (commonest int) {
	counts := map[int]int{}
	for _, row := range t.rows[from:] {
		if counts[len(row)]++; counts[len(row)] >= counts[commonest] {
			commonest = len(row)
		}
	}
	return commonest
}

// regular reports whether the rows from the given one on are all as wide as each other.
func (t table) regular(from int) bool {
	return !slices.ContainsFunc(t.rows[from:], func(row []string) bool { return len(row) != len(t.rows[from]) })
}

// titleLines returns the number of lines that stand above a header, if any do.
func (t table) titleLines() int {
	for i := 1; i < min(len(t.rows), maxTitleLines) && filled(t.rows[i-1]) < t.width(i); i++ {
		if len(t.rows[i]) > 1 && t.regular(i) && judge(t.rows[i:]) == hasHeader {
			return t.lines[i] - 1
		}
	}
	return 0
}

func filled(row []string) (n int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}
