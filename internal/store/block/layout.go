package block

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"

	"mdmbatch/record"
)

// A Layout says what the values of a step's staged records are. The fields come first. After them lie
// the input's own text of each column that was typed or set, and the verdict of each `when`.
type Layout struct {
	// Fields is what writers see.
	Fields record.Schema `json:"fields"`
	// Input is what the reader gave. It is empty when that is Fields, unchanged.
	Input record.Schema `json:"input,omitempty"`
	// Raw gives the position of each column of Input, as it was read.
	Raw []int `json:"raw,omitempty"`
	// Grouped marks a step with groupBy. Raw then has one position: that of a list of the rows as read.
	Grouped bool `json:"grouped,omitempty"`
	// When gives, for each writer, the position of a value that is NULL if the writer does not take the
	// record, or -1 if it takes all. It may be shorter than the list of writers.
	When []int `json:"when,omitempty"`
}

// Columns returns the columns of the input.
func (l *Layout) Columns() record.Schema {
	if l.Input == nil {
		return l.Fields
	}
	return l.Input
}

// Equal reports whether records of the two layouts are alike.
func (l *Layout) Equal(other *Layout) bool {
	a, _ := json.Marshal(l)
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// Rows yields what a record was read from: one row or, after groupBy, several. Each is valid until the next.
func (l *Layout) Rows(values []record.Value) iter.Seq[[]record.Value] {
	return func(yield func([]record.Value) bool) {
		switch {
		case l.Input == nil:
			yield(values[:len(l.Fields)])
		case l.Grouped:
			for _, row := range values[l.Raw[0]].Items {
				if !yield(row.Items) {
					return
				}
			}
		default:
			row := make([]record.Value, len(l.Raw))
			for i, at := range l.Raw {
				row[i] = values[at]
			}
			yield(row)
		}
	}
}

// Describe returns a record for task_failure: its first row, as JSON.
func (l *Layout) Describe(values []record.Value) string {
	for row := range l.Rows(values) {
		return l.Columns().JSON(row)
	}
	return "{}"
}

// Takes reports whether the writer at a position of the step's list takes a record.
func (l *Layout) Takes(writer int, values []record.Value) bool {
	return !l.Conditional(writer) || !values[l.When[writer]].Null
}

// Conditional reports whether the writer at a position has a `when`.
func (l *Layout) Conditional(writer int) bool { return writer < len(l.When) && l.When[writer] >= 0 }

// SkipFields returns the fields that the writers of onSkip see. All are text, for the values of a
// failed record may be anything.
func (l *Layout) SkipFields() record.Schema {
	names := l.Columns().Names()
	for i, name := range names {
		if record.IsResultColumn(name) {
			names[i] = "_input" + name
		}
	}
	return record.TextSchema(append(names, record.NumberColumn, record.CodeColumn, record.ReasonColumn)...)
}

// SkipRecords yields a failed record as those writers see it, once for each row that it was read from.
func (l *Layout) SkipRecords(e *Entry, code, reason string) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		var rec record.Record
		e.Decode(&rec)
		columns := l.Columns()
		for row := range l.Rows(rec.Values) {
			skipped := record.Record{No: e.No, Line: e.Line}
			for i := range columns {
				skipped.Values = append(skipped.Values, record.Value{Text: columns[i].Cell(&row[i]), Null: row[i].Null})
			}
			skipped.Values = append(skipped.Values, record.Value{Text: strconv.FormatInt(e.No, 10)}, record.Value{Text: code}, record.Value{Text: reason})
			if !yield(&skipped) {
				return
			}
		}
	}
}
