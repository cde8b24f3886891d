package record

import (
	"bytes"
	"encoding/json"
)

// JSON returns values as one JSON object, with the schema's names in order. Numbers keep their digits.
func (s Schema) JSON(values []Value) string {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	quote := func(text string) {
		_ = enc.Encode(text) // a string always encodes
		buf.Truncate(buf.Len() - len("\n"))
	}
	buf.WriteByte('{')
	for i, f := range s {
		if i > 0 {
			buf.WriteByte(',')
		}
		quote(f.Name)
		buf.WriteByte(':')
		switch v := values[i]; {
		case v.Null:
			buf.WriteString("null")
		case (f.Kind == Integer || f.Kind == Decimal || f.Kind == Boolean) && json.Valid([]byte(v.Text)):
			buf.WriteString(v.Text)
		default:
			quote(v.Text)
		}
	}
	buf.WriteByte('}')
	return buf.String()
}
