package record

import (
	"strings"
	"unicode"

	"mdmbatch/problem"
)

// A Kind says how the text of a field's values is spelled.
type Kind uint8

// The kinds of field. Their numbers are stored, so new ones go at the end.
const (
	Text      Kind = iota // anything
	Integer               // -12
	Decimal               // -12.50, with no exponent
	Boolean               // true or false
	Date                  // 2006-01-02
	Timestamp             // 2006-01-02T15:04:05.999999999, then Z or an offset if it has one
	Group                 // no text; Items has a value for each of the field's Fields, unless it is NULL
	List                  // no text; each of Items is a value of the field's one Fields[0]
)

// Numeric reports whether the kind is Integer or Decimal.
func (k Kind) Numeric() bool { return k == Integer || k == Decimal }

// A Field is a named column of an input.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind,omitempty"`
	// Fields holds the members of a Group, or the one unnamed field of a List's items.
	Fields Schema `json:"fields,omitempty"`
}

// Nested reports whether the field's values are made of other values.
func (f *Field) Nested() bool { return f.Kind == Group || f.Kind == List }

// ListOf returns a field that is a list of records.
func ListOf(name string, items Schema) Field {
	return Field{Name: name, Kind: List, Fields: Schema{{Kind: Group, Fields: items}}}
}

// A Column is a field's place in a line of fixed width: from From to To, both included, counted from 1.
// They are 0 where only the name matters.
type Column struct {
	Name     string
	From, To int
}

// A Schema lists the fields that every record of an input has.
type Schema []Field

// TextSchema returns a schema of text fields with the given names.
func TextSchema(names ...string) Schema {
	s := make(Schema, len(names))
	for i, name := range names {
		s[i].Name = name
	}
	return s
}

// Names returns the names of the fields, in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Find returns the position of the field that answers to name, or -1. Names are compared by Fold.
// Failing a whole match, CONT_ID and CONTACT.CONT_ID answer to each other. It is an error when two
// fields answer equally well.
func (s Schema) Find(name string) (int, error) {
	want := Fold(name)
	exactly := func(have string) bool { return have == want }
	byLastPart := func(have string) bool { return strings.HasSuffix(have, "."+want) || strings.HasSuffix(want, "."+have) }
	for _, answers := range []func(string) bool{exactly, byLastPart} {
		found := -1
		for i, f := range s {
			if !answers(Fold(f.Name)) {
				continue
			}
			if found >= 0 {
				return -1, problem.Errorf("%s could be the column %s or the column %s. Rename one of them", name, problem.Quote(s[found].Name), problem.Quote(f.Name))
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return -1, nil
}

// Fold returns the form in which names are compared: upper case, trimmed, with each run of spaces
// and each - read as _.
func Fold(name string) string {
	words := strings.FieldsFunc(strings.ToUpper(name), unicode.IsSpace)
	return strings.ReplaceAll(strings.Join(words, "_"), "-", "_")
}
