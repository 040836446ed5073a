package text

import (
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

func bare(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return r == ' ' || r == '"' || r == '\'' })
}

// What the bytes of a cell can show.
const (
	hasDigit  = 1 << iota
	hasLetter // or a byte of a longer character
	hasDateMark
	hasPoint
)

var byteTraits = func() (traits [256]uint8) {
	for b := range traits {
		switch c := byte(b); {
		case isDigit(c):
			traits[b] = hasDigit
		case isLetter(c) || c >= utf8.RuneSelf:
			traits[b] = hasLetter
		case c == '/' || c == ':' || c == '-':
			traits[b] = hasDateMark
		case c == '.' || c == ',':
			traits[b] = hasPoint
		}
	}
	return traits
}()

func classify(cell string) cellKind {
	if cell = bare(cell); cell == "" {
		return null
	}
	traits := byteTraits[cell[0]] &^ hasDateMark // which there is a sign
	for i := 1; i < len(cell); i++ {
		traits |= byteTraits[cell[i]]
	}
	if traits&hasLetter != 0 || traits&hasDigit == 0 {
		if cell = lowered(cell); len(cell) > longestWorded {
			return textKind(cell)
		}
		words, kind, isValue := valueWordsIn(cell, traits&hasDigit != 0)
		if !isValue {
			return kind
		}
		if strings.Contains(cell, "e-") {
			traits &^= hasDateMark
		}
		if strings.Contains(cell, "e") {
			traits |= hasPoint
		} else if words > 0 {
			return date
		}
	}
	switch {
	case len(cell) == 4 && cell >= "1900" && cell <= "2100" && strings.Trim(cell, digits) == "":
		return year
	case traits&hasDateMark != 0:
		return date
	case cell[len(cell)-1] == '%':
		return percentage
	case traits&hasPoint != 0:
		return decimal
	}
	return number
}

// longestWorded is more than any date, null marker or state takes.
const longestWorded = 64

// lowered returns a cell in lower case, unless it is too long for that to matter.
func lowered(cell string) string {
	if len(cell) > longestWorded {
		return cell
	}
	return strings.ToLower(cell)
}

func textKind(cell string) cellKind {
	if first, _ := utf8.DecodeRuneInString(cell); unicode.IsLetter(first) || first == '_' || first == utf8.RuneError {
		return name
	}
	return other
}

// valueWordsIn counts the words in a number or a date, or else returns the kind of the cell.
func valueWordsIn(cell string, numbered bool) (words int, kind cellKind, isValue bool) {
	if !numbered && nullMarkers[cell] {
		return 0, null, false
	}
	kind = textKind(cell)
	if !numbered {
		return 0, kind, false
	}
	for word := range strings.FieldsFuncSeq(cell, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if words++; !valueWords[word] || len(word) < 3 && kind == name && words == 1 {
			return 0, kind, false
		}
	}
	return words, kind, true
}

// sameButForNumbers reports whether a and b differ only in their runs of digits.
func sameButForNumbers(a, b string) bool {
	for a != "" && b != "" {
		switch {
		case isDigit(a[0]) && isDigit(b[0]):
			a, b = strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		default:
			return false
		}
	}
	return a == b
}
