package dialect

import (
	"fmt"

	"mdmbatch/record"
)

// Get returns the value that a record has for the parameter, with a group or a list as JSON. An empty
// value is NULL, unless it goes into text or is bytes.
func (p *Param) Get(rec *record.Record) (text string, null bool, origin record.Origin) {
	if p.Source == nil {
		text, null = p.Value(rec)
	} else {
		v := p.Source(rec)
		text, null, origin = p.Field.Cell(v), v.Null, v.Origin
	}
	return text, null || text == "" && !p.IsText && origin != record.Binary, origin
}

// CheckNumber refuses, for a column of exact numbers, what the database would take for a number that the
// source never held: the hex of bytes, and text that a spreadsheet has rounded.
func (p *Param) CheckNumber(text string, origin record.Origin) *Fault {
	switch {
	case origin == record.Binary:
		return p.BytesForNumber()
	case p.Kind == record.Text && origin != record.JSON && record.Rounded(text):
		const reason = "%s: %q has an exponent in place of its last digits, as when a spreadsheet rounds a long number. Export the column as text"
		return &Fault{Code: "FIELD_TYPE", Reason: fmt.Sprintf(reason, p.Name, text)}
	}
	return nil
}

// BytesForNumber returns the fault of a binary value in a column of numbers.
func (p *Param) BytesForNumber() *Fault {
	return &Fault{Code: "22P02", Reason: p.Name + ": the value is binary, and the column holds numbers. Convert it in the query"}
}
