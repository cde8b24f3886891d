package sqlite

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/internal/sqldb/dialect"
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
	case declared == unknownType:
		return unknownAffinity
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

// unknownType is the DBType of a placeholder in a user's statement.
const unknownType = "?"

// placeholderColumn stands in for the place that a placeholder goes to. SQLite does not say where
// that is, so quotes around the placeholder decide whether it is text.
func placeholderColumn(o taskdef.Operand) dialect.Column {
	name := "<<" + o.Names[0] + ">>"
	if o.Quoted {
		return dialect.Column{Name: name, DBType: "TEXT", IsText: true}
	}
	return dialect.Column{Name: name, DBType: unknownType}
}

// A param is a dialect.Param with the affinity of its column.
type param struct {
	dialect.Param
	affinity affinity
}

func newParam(p dialect.Param) param { return param{p, affinityOf(p.DBType)} }

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// bind returns the value to bind. Its faults have the codes that PostgreSQL gives them.
func (p *param) bind(rec *record.Record) (driver.Value, *dialect.Fault) {
	text, null, origin := p.Get(rec)
	switch {
	case null:
		return nil, nil
	case strings.IndexByte(text, 0) >= 0:
		return nil, &dialect.Fault{Code: "22021", Reason: p.Name + ": the value holds a NUL character, which text cannot. Remove it"}
	case p.affinity == textAffinity:
		return text, nil
	case origin == record.Binary:
		return p.bindBytes(text)
	case p.Kind == record.Boolean:
		return text == "true", nil
	}
	number, exact := parseNumber(strings.TrimSpace(text), p.affinity == realAffinity)
	if _, isFloat := number.(float64); isFloat && p.affinity == numberAffinity {
		if fault := p.CheckNumber(text, origin); fault != nil {
			return nil, fault
		}
	}
	switch {
	case number == nil && (p.affinity == numberAffinity || p.affinity == realAffinity):
		return nil, &dialect.Fault{Code: "22P02", Reason: fmt.Sprintf("%s: %q is not a number", p.Name, text)}
	case number == nil, p.affinity == noAffinity && (!exact || !p.IsNumber(text)):
		return text, nil
	case !exact && p.affinity == unknownAffinity:
		return nil, &dialect.Fault{Code: "22003", Reason: fmt.Sprintf("%s: SQLite would lose digits of %s. Round it or, for a TEXT column, write '%[1]s' in quotes", p.Name, text)}
	case !exact:
		return nil, &dialect.Fault{Code: "22003", Reason: fmt.Sprintf("%s: SQLite would lose digits of %s. Round it, or make the column TEXT", p.Name, text)}
	case p.affinity == unknownAffinity && !p.IsNumber(text):
		return text, nil
	}
	return number, nil
}

func (p *param) bindBytes(text string) (driver.Value, *dialect.Fault) {
	if p.affinity == numberAffinity || p.affinity == realAffinity {
		return nil, p.BytesForNumber()
	}
	// The slice is not nil, so that no bytes differ from NULL.
	data, err := hex.AppendDecode([]byte{}, []byte(text))
	if err != nil {
		return nil, &dialect.Fault{Code: "22P02", Reason: p.Name + ": the value is marked as binary, and is not hex. Correct the reader"}
	}
	return data, nil
}

// parseNumber returns an int64, a float64, or nil for other text. A float is exact if it prints as
// the same digits.
func parseNumber(text string, asFloat bool) (number driver.Value, exact bool) {
	// 9007199254740993.00 fits an integer, and would lose a digit as a float.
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
	return f, !math.IsInf(f, 0) && significantDigits(text) == significantDigits(strconv.FormatFloat(f, 'e', -1, 64))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "+-0")
}
