package output

import (
	"fmt"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// The codes of this package's rejects.
const (
	codeFit       = "DOES_NOT_FIT"
	codeCharacter = "CHARACTER"
	codeNumber    = "NOT_A_NUMBER"
)

// A column is a field that a writer writes.
type column record.Member

// columns returns the fields that the options choose, or all, with groups flattened.
func (s *Spec) columns() ([]column, error) {
	var columns []column
	for _, c := range s.Columns {
		found, err := s.column(c.Name)
		if err != nil {
			return nil, problem.Errorf("columns: %w", err)
		}
		columns = append(columns, found)
	}
	if len(columns) == 0 {
		for _, m := range s.Sources.Schema.Leaves() {
			columns = append(columns, column(m))
		}
	}
	return columns, nil
}

// column finds a field. It keeps the name as the job file spells it, which is the title that is wanted.
func (s *Spec) column(name string) (column, error) {
	m, err := s.Sources.Schema.Lookup(name)
	if err != nil {
		return column{}, err
	}
	if m.Field == nil {
		return column{}, problem.Errorf("there is no field %s. The fields are %s", name, problem.Quote(strings.Join(s.Sources.Schema.Names(), ", ")))
	}
	m.Name = name
	return column(m), nil
}

func (c *column) text(rec *record.Record) string { return c.Field.Cell(c.Path.Get(rec.Values)) }

// checked is text for a value that passes check. A group or a list is looked into first, because its
// JSON would hide bytes that are not text.
func (c *column) checked(rec *record.Record, check func(string) *misfit) (string, *misfit) {
	v := c.Path.Get(rec.Values)
	if c.Field.Nested() {
		if m := checkDeep(charset{}.check, v); m != nil {
			return "", m
		}
	}
	text := c.Field.Cell(v)
	return text, check(text)
}

func (c *column) numeric() bool {
	return c.Field.Kind.Numeric()
}

// A misfit says why a value cannot be written. Its text lacks the subject, and never quotes the value.
type misfit struct{ code, text string }

func misfitf(code, format string, args ...any) *misfit {
	return &misfit{code, fmt.Sprintf(format, args...)}
}

func (m *misfit) reject(field string) error {
	return &record.Reject{Code: m.code, Reason: "the field " + field + " " + m.text}
}

// refuse is for text that belongs to no record, and so is the job file's fault.
func (m *misfit) refuse(what string) error { return problem.Errorf("%s %s", what, m.text) }
