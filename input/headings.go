package input

import (
	"slices"
	"strings"
	"unicode"
)

// This file judges what one of the first rows of a CSV file or a sheet is: a heading, titles or a record.

// isHeading reports whether the row, by itself, looks like a heading over so many columns: a
// comment, a label with its value, a lone phrase, or a sentence with too few commas for a record.
func (r sampleRow) isHeading(columns int) bool {
	filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	switch {
	case len(filled) == 0, strings.HasPrefix(filled[0], "# "), strings.HasSuffix(filled[0], ":"):
		return true
	case len(filled) == 1 && columns > 1:
		return r.fields < columns || !isNumeric(filled[0])
	}
	return r.spaced && r.fields < columns
}

// couldBeRecord reports whether the row has the shape of the records below the title line.
func (r sampleRow) couldBeRecord(columns int, records []sampleRow) bool {
	if r.isHeading(columns) {
		return false
	}
	if r.fields < columns {
		return isNumeric(r.cells[0])
	}
	for i, cell := range r.cells {
		numbers := len(records) > 0 && !slices.ContainsFunc(records, func(b sampleRow) bool {
			return i >= len(b.cells) || !isNumeric(b.cells[i])
		})
		if numbers && cell != "" && !isNumeric(cell) {
			return false
		}
	}
	// In one column the shape says little, but ids and codes hold no spaces.
	phrase := func(b sampleRow) bool { return strings.Contains(b.text, " ") }
	return columns > 1 || !phrase(r) || slices.ContainsFunc(records, phrase)
}

// groupsTitles reports whether the row is the upper of two rows of titles, as merged cells leave it:
// half of it is empty, while the next is full, and has a word over a column of numbers.
func (r sampleRow) groupsTitles(next sampleRow, records []sampleRow) bool {
	filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	if len(filled) < 2 || 2*len(filled) > len(next.cells) || r.fields < len(next.cells) {
		return false
	}
	if slices.Contains(next.cells, "") || slices.ContainsFunc(next.cells, isNumeric) || slices.ContainsFunc(filled, isNumeric) {
		return false
	}
	return !next.isHeading(len(next.cells)) && !next.couldBeRecord(len(next.cells), records)
}

// isFirstRecord reports whether a row that has the shape of a title line is rather a record, so that
// what seems a heading above it is the title line.
func (r sampleRow) isFirstRecord(above sampleRow, below []sampleRow) bool {
	if above.line < r.line-1 {
		return false
	}
	recurs := false
	for i, cell := range r.cells {
		for _, b := range below {
			switch {
			case i >= len(b.cells) || cell == "" || slices.Equal(b.cells, r.cells):
			case isNumeric(b.cells[i]):
				return false // a word over numbers is a title
			case b.cells[i] == cell:
				recurs = true
			}
		}
	}
	// Values such as "Smith, John" under the title NAME have a space after each comma.
	return recurs || r.spaced && len(above.cells) == 1
}

// isNumeric reports whether text has digits and no letters, as numbers and dates do.
func isNumeric(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
}
