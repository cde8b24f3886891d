package record

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// An Origin is what a source knew about one value, and its field's Kind cannot say: in a sheet, in JSON and
// in SQLite, each value has a type of its own. The zero Origin adds nothing. A writer that ignores the
// Origin still gets a sound text.
type Origin uint8

// The origins. Their numbers are stored, so new ones go at the end.
const (
	// Absent marks a NULL that the source did not mention, such as a key that a line of JSON lacks.
	Absent Origin = iota + 1
	// Binary marks bytes. Text has them in hex.
	Binary
	// Number marks a number in a Text field. Its point is a decimal point, whatever the spelling of the
	// text around it. A number with no point needs no mark.
	Number
	// JSON marks a value whose Text is JSON, on one line. A Group has such text beside its Items
	// only where those would not give it back.
	JSON
)

// IsNumber reports whether the source held the value as a number, though its field may be Text.
func (v *Value) IsNumber() bool {
	return v.Origin == Number || v.Origin == JSON && looksNumeric(v.Text)
}

// Edited returns the value that a person means who has changed v's text in a result file. Bytes that are
// still hex stay bytes, and a number that is still spelled with a point stays a number.
func (v *Value) Edited(text string) Value {
	edited := Value{Text: text}
	switch {
	case text == "":
	case v.Origin == Binary:
		if _, err := hex.DecodeString(text); err == nil {
			edited.Origin = Binary
		}
	case v.IsNumber():
		if _, err := strconv.ParseFloat(text, 64); err == nil && looksNumeric(text) {
			edited.Origin = Number
		}
	}
	return edited
}

// Rounded reports whether text is a number such as 1.00234E+17, whose exponent stands for digits that it
// no longer has. A spreadsheet goes over to that spelling at 12 digits.
func Rounded(text string) bool {
	at := strings.IndexAny(text, "eE")
	if at < 0 {
		return false
	}
	exponent, err := strconv.ParseInt(strings.TrimSpace(text[at+1:]), 10, 32)
	whole, places := 0, 0
	for _, c := range []byte(text[:at]) {
		switch {
		case isDigit(c):
			places++
		case c == '.' || c == ',':
			whole += places
			places = 0
		}
	}
	if !strings.ContainsAny(text[:at], ".,") {
		whole, places = places, 0
	}
	return err == nil && whole+places > 0 && int(exponent) > places && whole+int(exponent) >= 12
}
