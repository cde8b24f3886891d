package record

import (
	"encoding/json"
	"unicode/utf8"
)

// JSON returns values as one JSON object, with the schema's names in order. Numbers keep their digits.
func (s Schema) JSON(values []Value) string { return string(s.AppendJSON(nil, values)) }

// AppendJSON is JSON into a buffer.
func (s Schema) AppendJSON(b []byte, values []Value) []byte { return s.appendObject(b, values, true) }

// AppendPresent is AppendJSON without the values that are Absent.
func (s Schema) AppendPresent(b []byte, values []Value) []byte {
	return s.appendObject(b, values, false)
}

func (s Schema) appendObject(b []byte, values []Value, withAbsent bool) []byte {
	b = append(b, '{')
	start := len(b)
	for i := range s {
		if values[i].Origin == Absent && !withAbsent {
			continue
		}
		if len(b) > start {
			b = append(b, ',')
		}
		b = appendString(b, s[i].Name)
		b = append(b, ':')
		b = s[i].AppendJSON(b, &values[i])
	}
	return append(b, '}')
}

// AppendJSON writes one value of the field.
func (f *Field) AppendJSON(b []byte, v *Value) []byte {
	switch {
	case v.Origin == JSON:
		return append(b, v.Text...)
	case v.Null, f.Kind == Group && len(v.Items) != len(f.Fields):
		return append(b, "null"...)
	case f.Kind == Group:
		return f.Fields.AppendPresent(b, v.Items)
	case f.Kind == List:
		b = append(b, '[')
		for i := range v.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = f.Fields[0].AppendJSON(b, &v.Items[i])
		}
		return append(b, ']')
	// The value of a rejected record need not be of its kind, and must not pass for another.
	case f.Kind == Boolean && (v.Text == "true" || v.Text == "false"):
		return append(b, v.Text...)
	case f.Kind.Numeric() && looksNumeric(v.Text):
		start := len(b)
		b = append(b, v.Text...)
		if json.Valid(b[start:]) {
			return b
		}
		b = b[:start]
	}
	return appendString(b, v.Text)
}

// looksNumeric reports whether text starts and ends as a number does. If it is valid JSON too, it is one.
func looksNumeric(text string) bool {
	return text != "" && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Cell returns a value as one piece of text. That of a group or a list is JSON.
func (f *Field) Cell(v *Value) string {
	if f.Nested() && !v.Null && v.Origin != JSON {
		return string(f.AppendJSON(nil, v))
	}
	return v.Text
}

// appendString quotes text. Unlike encoding/json it leaves < > & as they are, and allocates nothing.
func appendString(b []byte, text string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
