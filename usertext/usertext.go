// Package usertext handles the text that people write by hand: it reads their small files, checks
// their digits, shortens their words for a message, and finds the name that they meant.
package usertext

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is Read's error for text above the limit. The caller names the file and the way out.
var ErrTooLarge = errors.New("the text is too large")

// Read reads UTF-8, or what a byte-order mark says, into UTF-8 of at most limit bytes.
func Read(r io.Reader, limit int64) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	if int64(len(text)) > limit {
		return "", ErrTooLarge
	}
	return string(text), err
}

// Clip cuts text that has more than most bytes, never inside a character, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// AllDigits reports whether text holds nothing but 0 to 9. Empty text does.
func AllDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// Nearest returns the index of the first of the names that are most like word, whatever their case.
// It is -1 if each takes more than most edits.
func Nearest(word string, names []string, most int) int {
	best := -1
	for i, name := range names {
		if d := distance(strings.ToLower(word), strings.ToLower(name)); d <= most {
			best = i
			most = d - 1 // a later name must be nearer still
		}
	}
	return best
}

// distance counts the bytes to insert, delete or replace to make b of a. It keeps one row of
// Levenshtein's table, in which diagonal is the cell above and to the left.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
