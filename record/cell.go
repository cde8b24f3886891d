package record

import "strings"

// The columns that result files add after those of the input. A file with a NumberColumn is taken
// for a result file, whose cells are guarded.
const (
	NumberColumn  = "_record"
	CodeColumn    = "_reason_code"
	ReasonColumn  = "_reason"
	WarningColumn = "_warning"
)

// IsResultColumn reports whether name is one of those.
func IsResultColumn(name string) bool {
	return strings.EqualFold(name, NumberColumn) || strings.EqualFold(name, CodeColumn) || strings.EqualFold(name, ReasonColumn) ||
		strings.EqualFold(name, WarningColumn)
}

// GuardCell puts an apostrophe before text that a spreadsheet would run as a formula.
func GuardCell(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// UnguardCell undoes GuardCell.
func UnguardCell(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && needsGuard(rest) {
		return rest
	}
	return text
}

// needsGuard reports whether a spreadsheet might run text as a formula. It looks past apostrophes, so
// that a value such as '=1 gets a guard of its own, and UnguardCell gives it back whole.
func needsGuard(text string) bool {
	for text != "" && (text[0] == '\'' || text[0] == ' ') {
		text = text[1:]
	}
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '+', '@', '\t', '\r', '\n':
		return true
	case '-':
		// A negative number is no formula.
		return strings.Trim(text[1:], "0123456789.") != ""
	}
	return false
}
