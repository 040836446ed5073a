package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A cellKind is what a cell looks like. Those from number on are values.
type cellKind uint8

const (
	null cellKind = iota
	other
	name
	number // whole
	decimal
	percentage
	year
	date
)

const digits = "0123456789"

var (
	digitRuns   = regexp.MustCompile(`\d+`)
	nullMarkers = setOf(`\n null nil none na n/a n.a. n/d n.d. #n/a nan nat inf -inf infinity - -- ? . unknown missing undefined (null) <null> <na>`)
	// stateWords stand in for a number that could not be had, but may also name a column.
	stateWords = setOf(`unknown missing absent empty blank void unavailable invalid error err fail failed failure timeout
		offline off down closed pending skipped cancelled canceled withheld suppressed redacted tbd tba nd nodata true false yes`)
	// valueWords are the letters that numbers and dates may hold.
	valueWords = setOf(`t z e am pm utc gmt mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep sept oct nov dec
		january february march april june july august september october november december`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func bare(cell string) string { return strings.ToLower(strings.Trim(cell, ` "'`)) }

func classify(cell string) cellKind {
	cell = bare(cell)
	if !strings.ContainsAny(cell, digits) && (cell == "" || nullMarkers[cell]) {
		return null
	}
	first, _ := utf8.DecodeRuneInString(cell)
	notValue := other
	if unicode.IsLetter(first) || first == '_' || first == utf8.RuneError {
		notValue = name
	}
	if !strings.ContainsAny(cell, digits) {
		return notValue
	}
	words := 0
	for word := range strings.FieldsFuncSeq(cell, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if words++; !valueWords[word] || len(word) < 3 && notValue == name && words == 1 {
			return notValue
		}
	}
	switch {
	case len(cell) == 4 && cell >= "1900" && cell <= "2100" && strings.Trim(cell, digits) == "":
		return year
	case strings.ContainsAny(cell[1:], "/:-") && !strings.Contains(cell, "e-"), words > 0 && !strings.Contains(cell, "e"):
		return date
	case strings.HasSuffix(cell, "%"):
		return percentage
	case strings.ContainsAny(cell, ".,e"):
		return decimal
	}
	return number
}
