package block

import (
	"iter"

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
	return writer >= len(l.When) || l.When[writer] < 0 || !values[l.When[writer]].Null
}
