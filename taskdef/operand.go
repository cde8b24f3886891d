package taskdef

import (
	"strings"

	"mdmbatch/record"
	"mdmbatch/template"
)

// An Operand gives the value of one parameter for any record.
type Operand struct {
	// Names lists the placeholders that it is made from.
	Names []string
	Kind  record.Kind
	// Quoted marks a string with placeholders in it. Its Kind is Text.
	Quoted bool
	// Value returns the text, which is JSON for a list or a group.
	Value func(rec *record.Record) (text string, null bool)
	// Source returns the value as the record holds it, and Field says what that is. Both are nil for an
	// operand that is made of several pieces.
	Source func(rec *record.Record) *record.Value
	Field  *record.Field
	// isNumber judges values of the kind Text.
	isNumber func(string) bool
	// size is the length of a value that is the same for every record.
	size int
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
	return sourceOperand(m.Name, m.Field, func(rec *record.Record) *record.Value { return m.Path.Get(rec.Values) })
}

func sourceOperand(name string, field *record.Field, source func(*record.Record) *record.Value) Operand {
	return Operand{Names: []string{name}, Kind: field.Kind, Field: field, Source: source, Value: func(rec *record.Record) (string, bool) {
		v := source(rec)
		return field.Cell(v), v.Null
	}}
}

// NamedOperand returns the operand that <<name>> stands for.
func NamedOperand(name string, src template.Sources) (Operand, error) {
	source, err := src.Resolve(name)
	if err != nil {
		return Operand{}, err
	}
	return sourceOperand(name, source.Field(), source.Value), nil
}

// textOperands returns an operand for each of the texts.
func textOperands(texts []string) []Operand {
	operands := make([]Operand, len(texts))
	for i, text := range texts {
		operands[i] = textOperand(text)
	}
	return operands
}

func textOperand(text string) Operand {
	return Operand{size: len(text), Value: func(*record.Record) (string, bool) { return text, false }}
}

// concatenate returns the operand whose value is those of the pieces, end to end.
func concatenate(pieces []Operand) Operand {
	if len(pieces) == 1 {
		return pieces[0]
	}
	var whole Operand
	for _, piece := range pieces {
		whole.size += piece.size
	}
	whole.Value = func(rec *record.Record) (string, bool) {
		var text strings.Builder
		for _, piece := range pieces {
			value, _ := piece.Value(rec)
			text.WriteString(value)
		}
		return text.String(), false
	}
	return whole
}
