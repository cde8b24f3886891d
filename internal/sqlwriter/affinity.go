package sqlwriter

import (
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// An affinity is what SQLite does to a value on its way into a column. It turns anything that looks
// like a number into one, drops the digits past a float's, and keeps other text even in an INTEGER.
type affinity uint8

const (
	textAffinity affinity = iota
	noAffinity
	numberAffinity // declared as an integer or a decimal
	realAffinity
	otherAffinity   // such as DATE: numeric to SQLite, but meant for text too
	unknownAffinity // that of a statement's placeholder
)

func affinityOf(declared string) affinity {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
	}
	switch {
	case has("POINT", "INTERVAL"):
		return otherAffinity
	case has("INT"):
		return numberAffinity
	case has("CHAR", "CLOB", "TEXT"):
		return textAffinity
	case has("BLOB"), declared == "", declared == "ANY":
		return noAffinity
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for just these letters.
		return realAffinity
	case has("NUMERIC", "NUMBER", "DECIMAL"):
		return numberAffinity
	}
	return otherAffinity
}

// sqliteParam is a statement's placeholder. SQLite does not say where it goes, so quotes decide.
func sqliteParam(o taskdef.Operand) param {
	if o.Quoted {
		return param{o, column{name: "<<" + o.Names[0] + ">>", text: true}}
	}
	return param{o, column{name: "<<" + o.Names[0] + ">>", affinity: unknownAffinity}}
}

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// sqliteValue returns what to bind. Its faults have the codes that PostgreSQL gives them.
func (p *param) sqliteValue(rec *record.Record) (driver.Value, *fault) {
	text, null := p.value(rec)
	switch {
	case null:
		return nil, nil
	case strings.IndexByte(text, 0) >= 0:
		return nil, &fault{code: "22021", reason: p.name + ": the value holds a NUL character, which text cannot. Remove it"}
	case p.affinity == textAffinity:
		return text, nil
	case p.Kind == record.Boolean:
		return text == "true", nil
	}
	number, exact := parseNumber(strings.TrimSpace(text), p.affinity == realAffinity)
	switch {
	case number == nil && (p.affinity == numberAffinity || p.affinity == realAffinity):
		return nil, &fault{code: "22P02", reason: fmt.Sprintf("%s: %q is not a number", p.name, text)}
	case number == nil, p.affinity == noAffinity && (!exact || !p.IsNumber(text)):
		return text, nil
	case !exact && p.affinity == unknownAffinity:
		return nil, &fault{code: "22003", reason: fmt.Sprintf("%s: SQLite would lose digits of %s. Round it or, for a TEXT column, write '%[1]s' in quotes", p.name, text)}
	case !exact:
		return nil, &fault{code: "22003", reason: fmt.Sprintf("%s: SQLite would lose digits of %s. Round it, or make the column TEXT", p.name, text)}
	case p.affinity == unknownAffinity && !p.IsNumber(text):
		return text, nil
	}
	return number, nil
}

// parseNumber returns an int64, a float64, or nil for other text. A float is exact if it prints as
// the same digits.
func parseNumber(text string, asFloat bool) (number driver.Value, exact bool) {
	whole := text
	if before, fraction, ok := strings.Cut(text, "."); ok && len(before) > 15 && strings.Trim(fraction, "0") == "" {
		whole = before
	}
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && !asFloat {
		return n, true
	}
	if !numberPattern.MatchString(text) {
		return nil, false
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f, !math.IsInf(f, 0) && significant(text) == significant(strconv.FormatFloat(f, 'e', -1, 64))
}

func significant(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "+-0")
}
