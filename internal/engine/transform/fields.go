package transform

import (
	"fmt"
	"slices"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// A typing gives the rows of an input the kinds that `fields` declares.
type typing struct {
	schema record.Schema
	fields []typedField
}

type typedField struct {
	taskdef.Field
	path   record.Path
	parser *parser
}

func newTyping(fields []taskdef.Field, input record.Schema) (*typing, error) {
	t := &typing{schema: withKinds(input, innerKind)}
	for _, f := range fields {
		m, err := scalarColumn(t.schema, f.At, "fields", f.Name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(t.fields, func(other typedField) bool { return slices.Equal(other.path, m.Path) }) {
			return nil, f.Errorf("fields names the column %s twice. Remove one", m.Name)
		}
		p, err := newParser(f, m.Field.Kind)
		if err != nil {
			return nil, f.Errorf("field %s: %w", f.Name, err)
		}
		m.Field.Kind = f.Kind
		t.fields = append(t.fields, typedField{f, m.Path, p})
	}
	return t, nil
}

// scalarColumn finds the column that a key of the step names.
func scalarColumn(s record.Schema, at taskdef.At, key, name string) (record.Member, error) {
	m, err := s.Lookup(name)
	switch {
	case err != nil:
		return m, at.Errorf("%s: %w", key, err)
	case m.Field == nil:
		return m, at.Errorf("%s names %s, which is not a column. The columns are %s", key, name, problem.Quote(columns(s)))
	case m.Field.Nested() || inList(s, m.Path):
		return m, at.Errorf("%s names %s, which is a group, a list or part of a list. Name a single column", key, name)
	}
	return m, nil
}

// apply types a row in place, and leaves what it cannot type as it is. The reject is that of the
// first such field.
func (t *typing) apply(values []record.Value, at place) (reject *record.Reject, err error) {
	for i := range t.fields {
		f := &t.fields[i]
		v := f.path.Get(values)
		var text string
		var bad *flaw
		if !v.Null {
			text, bad = f.parser.parseValue(v)
		}
		if f.Required && bad == nil && strings.TrimSpace(text) == "" {
			bad = missing
		}
		switch {
		case bad != nil && bad.ambiguous:
			return reject, f.Errorf("%s of the input: %w", at, bad.stops(f.Name, v.Text))
		case bad != nil && reject == nil:
			reject = &record.Reject{Code: codeType, Reason: bad.reason(f.Name)}
			if bad == missing {
				reject.Code = codeRequired
			}
		case bad != nil || v.Null:
		case f.Kind == record.Text && v.Origin == 0:
		case text == "" || text != v.Text || v.Origin != 0:
			// The declared kind takes the place of what the source knew.
			store(t.schema, values, f.path, record.Value{Text: text, Null: text == "" && f.Kind != record.Text})
		}
	}
	return reject, nil
}

// A place is a line of the input or, if negative, the number of a row in an input without lines.
type place int64

func placeOf(line, row int64) place {
	if line > 0 {
		return place(line)
	}
	return place(-row)
}

func (p place) String() string {
	if p > 0 {
		return fmt.Sprintf("line %d", int64(p))
	}
	return fmt.Sprintf("row %d", int64(-p))
}
