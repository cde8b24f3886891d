package taskdef

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mdmbatch/record"
	"mdmbatch/template"
)

// Bound is a statement of a job, with the sources of its parameters $1, $2 and so on.
type Bound struct {
	SQL      string
	Operands []Operand
	// Line is where the statement starts in its script, from 1.
	Line int
}

// An Operand gives the value of one parameter for any record.
type Operand struct {
	// Names lists the placeholders that it is made from.
	Names []string
	Kind  record.Kind
	// Quoted marks a string with placeholders in it. Its Kind is Text.
	Quoted bool
	// Value returns the text, which is JSON for a list or a group.
	Value func(rec *record.Record) (text string, null bool)
	// isNumber judges values of the kind Text.
	isNumber func(string) bool
}

// IsNumber reports whether a value stands for a number, as Arg.Number does.
func (o *Operand) IsNumber(text string) bool {
	if o.Kind == record.Text {
		return o.isNumber != nil && o.isNumber(text)
	}
	return o.Kind.Numeric()
}

// FieldOperand returns the operand that reads a field.
func FieldOperand(m record.Member) Operand {
	return Operand{Names: []string{m.Name}, Kind: m.Field.Kind, Value: func(rec *record.Record) (string, bool) {
		v := m.Path.Get(rec.Values)
		return m.Field.Cell(v), v.Null
	}}
}

// NamedOperand returns the operand that <<name>> stands for.
func NamedOperand(name string, src template.Sources) (Operand, error) {
	source, err := src.Resolve(name)
	if err != nil {
		return Operand{}, err
	}
	return Operand{Names: []string{name}, Kind: source.Kind(), Value: func(rec *record.Record) (string, bool) {
		v := source.Value(rec)
		return source.Field().Cell(v), v.Null
	}}, nil
}

func (s slot) operand(src template.Sources) (Operand, error) {
	var names []string
	pieces := make([]Operand, len(s.parts))
	for i, part := range s.parts {
		if !part.Placeholder {
			pieces[i].Value = func(*record.Record) (string, bool) { return part.Text, false }
			continue
		}
		var err error
		if pieces[i], err = NamedOperand(part.Text, src); err != nil {
			return Operand{}, fmt.Errorf("the placeholder %w", err)
		}
		names = append(names, part.Text)
	}
	o := pieces[0]
	o.Names, o.Quoted, o.isNumber = names, s.quoted, s.isNumber
	if s.quoted {
		o.Kind = record.Text
	}
	if len(pieces) > 1 {
		o.Value = func(rec *record.Record) (string, bool) {
			var whole strings.Builder
			for _, piece := range pieces {
				text, _ := piece.Value(rec)
				whole.WriteString(text)
			}
			return whole.String(), false
		}
	}
	return o, nil
}

// constant is operand for SQL that runs with no record at hand.
func (s slot) constant(src template.Sources) (Operand, error) {
	for _, part := range s.parts {
		if name := record.Fold(part.Text); part.Placeholder && (name == "RECORDNO" || name == "REQUESTID") {
			return Operand{}, fmt.Errorf("<<%s>> belongs to a record, and there is none here. Use it in a writer", part.Text)
		}
	}
	src.Schema = nil
	return s.operand(src)
}

// bound makes a parameter of each slot.
func (ts tokens) bound(sql string, operand func(slot) (Operand, error)) (b Bound, err error) {
	b.SQL, err = ts.bind(sql, func(s slot) (string, error) {
		o, err := operand(s)
		if b.Operands = append(b.Operands, o); len(b.Operands) > maxArgs {
			return "", errTooManyValues
		}
		return "$" + strconv.Itoa(len(b.Operands)), err
	})
	return b, err
}

// BindQuery returns a job's query, with each <<NAME>> bound from the variables and built-ins of src.
func BindQuery(sql string, src template.Sources) (Query, error) {
	ts, err := tokenize(sql)
	if err != nil {
		return Query{}, err
	}
	var b binder
	bound, err := ts.bind(sql, func(s slot) (string, error) {
		o, err := s.constant(src)
		if err != nil {
			return "", err
		}
		text, null := o.Value(&record.Record{})
		if null {
			return "NULL", nil
		}
		return b.add([]string{text}, o.IsNumber)
	})
	if err != nil {
		return Query{}, err
	}
	q := Query{SQL: bound, Args: b.args}
	if q.SQL, err = q.Statement(); err != nil {
		return Query{}, err
	}
	return q, nil
}

// BindStatement returns the statement of a writer: one INSERT, UPDATE or DELETE.
func BindStatement(sql string, src template.Sources) (Bound, error) {
	ts, err := tokenize(sql)
	if err != nil {
		return Bound{}, err
	}
	statements := ts.split()
	if len(statements) > 1 {
		return Bound{}, errors.New("the SQL holds more than one statement. Give each a writer of its own")
	}
	if len(statements) == 0 || !statements[0].changesRows() {
		return Bound{}, errors.New("the SQL is not an INSERT, UPDATE or DELETE. Write one of those, or use a script step")
	}
	return statements[0].bound(sql, func(s slot) (Operand, error) { return s.operand(src) })
}

func (ts tokens) changesRows() bool {
	if !ts[0].is("WITH") {
		return ts[0].is("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
	}
	for i := range ts {
		if ts.writesAt(i) {
			return true
		}
	}
	return false
}
