package taskdef

import (
	"regexp"
	"strconv"
	"strings"
)

var decimalPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)

// numberRule says which values of the placeholder at i are numbers. SQLite converts a value to suit
// a column, but not to suit an expression such as count(*). So the risk lies on both sides: 5 as text
// is greater than any count, and 007 as a number misses the text column that holds 007.
func (ts tokens) numberRule(i int) func(string) bool {
	before, after := ts.at(i-1), ts.at(i+1)
	ordered := before.is("<", "<=", ">", ">=", "BETWEEN", "AND") || after.is("<", "<=", ">", ">=")
	computed := ts.at(i - 2).is(")")
	switch {
	case ts[i].kind != placeholderToken:
		return func(string) bool { return false }
	case ordered && computed:
		return decimalPattern.MatchString
	case ordered || computed:
		return func(value string) bool { return decimalPattern.MatchString(value) && !isCode(value) }
	}
	return isPlainNumber
}

// isCode reports whether digits have a leading zero, or are too many for a 64-bit integer.
func isCode(digits string) bool {
	if strings.Contains(digits, ".") {
		return false
	}
	return !isPlainNumber(digits)
}

// isPlainNumber reports whether text survives becoming a number and text again.
func isPlainNumber(text string) bool {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10) == text
	}
	// SQLite spells a float with 15 digits, and with an exponent below 0.0001.
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && decimalPattern.MatchString(text) && strconv.FormatFloat(f, 'g', 15, 64) == text
}
