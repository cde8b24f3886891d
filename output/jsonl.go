package output

import (
	"slices"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// JSONL writes a JSON object for each record, on a line of its own, with groups and lists as they are.
func JSONL(spec Spec) (Writer, error) {
	if err := spec.onlyOf("jsonl"); err != nil {
		return nil, err
	}
	cs, err := newCharset(spec.Encoding)
	if err != nil {
		return nil, err
	}
	var columns []column
	if len(spec.Columns) == 0 {
		for i, f := range spec.Sources.Schema {
			columns = append(columns, column{Name: f.Name, Path: record.Path{i}, Field: &spec.Sources.Schema[i]})
		}
	} else if columns, err = spec.columns(); err != nil {
		return nil, err
	}
	var schema record.Schema
	for _, c := range columns {
		if slices.Contains(schema.Names(), c.Name) {
			return nil, problem.Errorf("two fields are named %s, and JSON keeps only one. Rename one, or leave it out with columns", problem.Quote(c.Name))
		}
		schema = append(schema, record.Field{Name: c.Name, Kind: c.Field.Kind, Fields: c.Field.Fields})
	}
	if m := checkNames(cs, schema); m != nil {
		return nil, m.refuse("the name of a field")
	}
	return &lines{charset: cs, append: func(b []byte, rec *record.Record) ([]byte, error) {
		values := make([]record.Value, 0, 16)
		for i := range columns {
			v := columns[i].Path.Get(rec.Values)
			if m := checkDeep(cs.check, v); m != nil {
				return b, m.reject(columns[i].Name)
			}
			values = append(values, *v)
		}
		return append(schema.AppendPresent(b, values), '\n'), nil
	}}, nil
}

func checkNames(cs charset, schema record.Schema) *misfit {
	for _, f := range schema {
		if m := cs.check(f.Name); m != nil {
			return m
		}
		if m := checkNames(cs, f.Fields); m != nil {
			return m
		}
	}
	return nil
}

// checkDeep checks the text of a value and of all that it holds.
func checkDeep(check func(string) *misfit, v *record.Value) *misfit {
	for i := range v.Items {
		if m := checkDeep(check, &v.Items[i]); m != nil {
			return m
		}
	}
	return check(v.Text)
}
