package plan

import (
	"slices"
	"strings"

	"github.com/bale/bale/store"
)

const (
	// hiddenTableFiles is a quick test that passes every hidden file by which a layout is recognised.
	hiddenTableFiles = `\.hoodie.*|\.regioninfo|_(master)?index|_metadata|_(started|committed)_.*`
	signsOfWork      = `\.bale|` + scratch
)

// Markers gathers those children of a directory that may mark a table or a job in flight: all its
// subdirectories, and a few files. The zero value is ready for use.
type Markers struct {
	Entries []store.Entry
	// seen holds the patterns that files have matched. A table may have millions that do.
	seen []string
}

// Add takes a child. It does not keep e.
func (m *Markers) Add(e *store.Entry) {
	switch name := e.Name(); {
	case e.Type == store.Directory:
	case store.Hidden(name) || name[0] == '-':
		if strings.HasSuffix(name, ".crc") || !marked(signsOfWork, *e) && (!marked(hiddenTableFiles, *e) || !m.isFirstOfPattern(e)) {
			return
		}
	case !mayBeTableFile(name) || !m.isFirstOfPattern(e):
		return
	}
	m.Entries = append(m.Entries, *e)
}

// mayBeTableFile is a quick test that passes every data file by which a layout is recognised.
func mayBeTableFile(name string) bool {
	return name == "data" || name == "index" || strings.HasPrefix(name, "bucket_") || strings.HasSuffix(name, "_flush_length") ||
		strings.HasPrefix(name, "ducklake-") || len(name) > 50 && name[5] == '-' && isDigit(name[0])
}

func (m *Markers) isFirstOfPattern(e *store.Entry) bool {
	matches := func(pattern string) bool { return marked(pattern, *e) }
	if slices.ContainsFunc(m.seen, matches) {
		return false
	}
	for _, l := range layouts {
		if at := slices.IndexFunc(l.children, matches); at >= 0 {
			m.seen = append(m.seen, l.children[at])
			return true
		}
	}
	return false
}
