package text

import (
	"slices"
	"strconv"
)

// A verdict is what the rows show about the first of them.
type verdict uint8

const (
	undecided verdict = iota
	hasHeader
	noHeader
	noNames  // nothing in it is a name above values, but nothing shows that it is data
	labelled // its values are unlike those below, as years are above amounts
)

// judge compares each cell of the first row with the column of numbers or dates below it, if any.
func judge(rows [][]string) verdict {
	first, below := rows[0], rows[1:]
	var names, values, labels, columns int
	var lastName string
	doubts := 0     // cells that a header may have, but that are likelier in a record
	isData := false // a cell belongs to the column of text below it
	for i, text := range first {
		cell, column := classify(text), summarise(below, i)
		word := lowered(bare(text))
		state := stateWords[word]
		if cell == null && !state && word != "" {
			doubts += 2
		}
		switch {
		case len(below) == 0 && cell >= number:
			values++
		case column.secondHeader:
			return undecided
		case column.text || column.kinds == 0:
			isData = isData || cell >= number || cell != null && resemblesColumn(text, below, i)
			continue
		case cell == name:
			if names++; text == lastName {
				doubts += 2
			} else if state {
				doubts++
			}
			lastName = text
		case cell >= number && !column.admits(cell):
			labels++
		case cell >= number:
			values++
		}
		columns++
	}
	if numbersColumns(first) && (len(below) == 0 || first[0] == "0" || !numbersColumns(below[0])) {
		values, labels = 0, values+labels
	}
	isTitle := len(below) > 0 && (len(first) < len(below[0])-1 || len(below[0]) > 1 && filled(first) == 1 && first[0] != "")
	switch {
	case names > doubts && values == 0 && !isTitle && !isData:
		return hasHeader
	case names == 0 && values > labels:
		return noHeader
	case names == 0 && labels > 1:
		return labelled
	case names == 0 && columns > 0:
		return noNames
	}
	return undecided
}

// resemblesColumn reports whether a cell of column i is like text, apart from its numbers.
func resemblesColumn(text string, rows [][]string, i int) bool {
	return slices.ContainsFunc(rows, func(row []string) bool { return i < len(row) && sameButForNumbers(row[i], text) })
}

// numbersColumns reports whether a row counts upwards, as pandas' default names and pivoted days do.
func numbersColumns(row []string) bool {
	const fewest = 3
	indexed := row[0] == ""
	if classify(row[0]) < number {
		row = row[1:]
	}
	if len(row) == 0 || len(row) < fewest && (!indexed || row[0] != "0") {
		return false
	}
	start, _ := strconv.Atoi(row[0])
	for i, cell := range row {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

type column struct {
	kinds        uint8 // a bit for each kind of value
	text         bool
	secondHeader bool // only its top cell is text, as in a row of units
}

// admits reports whether a value of this kind would be at home in the column.
func (c column) admits(cell cellKind) bool {
	kinds := uint8(1) << cell
	if cell == number || cell == decimal {
		kinds |= 1<<number | 1<<year
	}
	return c.kinds&kinds != 0
}

func summarise(rows [][]string, i int) (c column) {
	for n, row := range rows {
		if i >= len(row) {
			continue
		}
		switch cell := classify(row[i]); {
		case cell >= number:
			c.kinds |= 1 << cell
		case cell != null && n > 0:
			return column{text: true}
		case cell != null:
			c.text = true
		}
	}
	c.secondHeader = c.text && c.kinds != 0 && !slices.ContainsFunc(rows[0], func(s string) bool { return classify(s) >= number })
	return c
}
