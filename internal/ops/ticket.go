package ops

import (
	"encoding/json"
	"unicode/utf8"

	"mdmbatch/problem"
	"mdmbatch/record"
	"mdmbatch/template"
)

// RecordOf returns the JSON object of a record that is given as NAME=value pairs.
func RecordOf(fields []template.Variable) (json.RawMessage, error) {
	var schema record.Schema
	var values []record.Value
	for _, f := range fields {
		if at, _ := schema.Find(f.Name); at >= 0 && record.Fold(schema[at].Name) == record.Fold(f.Name) {
			return nil, problem.WrongCall.Errorf("the record has %s twice. A ticket is one record, so give each field once", f.Name)
		}
		if !utf8.ValidString(f.Name + f.Value) {
			return nil, problem.WrongCall.Errorf("the record's field %q is not UTF-8. Set the terminal or the script to UTF-8", f.Name)
		}
		schema = append(schema, record.Field{Name: f.Name})
		values = append(values, record.Value{Text: f.Value})
	}
	return schema.AppendJSON(nil, values), nil
}
