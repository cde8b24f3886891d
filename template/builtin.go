package template

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// Builtins holds what the built-in placeholders are made from.
type Builtins struct {
	TaskID        int64
	ProcessID     string
	RequesterName string
	// RequestBase plus a record's number is its <<requestId>>.
	RequestBase int64
	// Due is <<dueDate>>, which is written in Due's own zone.
	Due time.Time
}

// patternStart is what stands before the pattern in <<dueDate:yyyyMMdd>>.
const patternStart = "dueDate:"

func isDatePattern(name string) bool {
	return len(name) >= len(patternStart) && strings.EqualFold(name[:len(patternStart)], patternStart)
}

// nameKey is the same for the spellings of one name. In a date pattern, letter case counts.
func nameKey(name string) string {
	if isDatePattern(name) {
		return patternStart + name[len(patternStart):]
	}
	return record.Fold(name)
}

// IsBuiltin reports whether name, in any letter case, is that of a built-in placeholder.
func IsBuiltin(name string) bool {
	return isDatePattern(name) ||
		slices.Contains([]string{"TASKID", "PROCESSID", "REQUESTERNAME", "RECORDNO", "REQUESTID", "DUEDATE"}, record.Fold(name))
}

// source takes a name for which IsBuiltin holds.
func (b Builtins) source(name string) (Source, error) {
	label := "the built-in " + name
	number := Source{kind: counter, label: label, field: &record.Field{Kind: record.Integer}}
	switch record.Fold(name) {
	case "TASKID":
		return constantSource(label, record.Scalar{Kind: record.Integer, Text: strconv.FormatInt(b.TaskID, 10)}), nil
	case "PROCESSID":
		return constantSource(label, record.Scalar{Text: b.ProcessID}), nil
	case "REQUESTERNAME":
		return constantSource(label, record.Scalar{Text: b.RequesterName}), nil
	case "RECORDNO":
		return number, nil
	case "REQUESTID":
		number.base = b.RequestBase
		return number, nil
	}
	due := record.Scalar{Kind: record.Date, Text: b.Due.Format(time.DateOnly)}
	if isDatePattern(name) {
		pattern, err := record.ParseDatePattern(name[len(patternStart):])
		if err != nil {
			return Source{}, problem.Errorf("cannot be written: %w", err)
		}
		due = record.Scalar{Text: pattern.Format(b.Due)}
	}
	if b.Due.IsZero() {
		return Source{}, problem.Errorf("has no value: there is no due date here")
	}
	return constantSource(label, due), nil
}
