package input

import (
	"slices"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// givenSchema returns the schema of a file whose columns are named from outside.
func givenSchema(columns []record.Column) (record.Schema, error) {
	schema := make(record.Schema, len(columns))
	seen := map[string]bool{}
	for i, c := range columns {
		if seen[record.Fold(c.Name)] {
			return nil, problem.Errorf("two columns are named %s. Rename one of them", problem.Quote(c.Name))
		}
		schema[i].Name = c.Name
		seen[record.Fold(c.Name)] = true
	}
	return schema, nil
}

// openUntitled reads CSV that has no title line. Its delimiter is the one that gives most of the first
// rows a field for each column.
func (r *csvReader) openUntitled(src Source) error {
	l := r.rows.lines
	schema, err := givenSchema(src.Columns)
	if err != nil {
		return err
	}
	ahead, err := l.preview(sampleSize)
	if err != nil {
		return err
	}
	delims, err := delimiters(&ahead, src, r.rows.dialect)
	if err != nil {
		return err
	}
	r.schema = schema
	r.untitled = true
	r.rows.delim = []byte(delims[0])
	most := 0
	rival := ""
	for _, delim := range delims {
		all := sample(ahead, delim, r.rows.dialect)
		fitting := slices.DeleteFunc(slices.Clone(all), func(row sampleRow) bool { return len(row.cells) > len(schema) || row.fields < len(schema) })
		switch {
		case len(fitting) > most:
			most = len(fitting)
			rival = ""
			r.rows.delim = []byte(delim)
			r.maxFields = 0
			if !slices.ContainsFunc(all, func(row sampleRow) bool { return row.fields != fitting[0].fields }) {
				r.maxFields = fitting[0].fields
			}
		case len(fitting) == most && most > 0:
			rival = delim
		}
		// Any delimiter that the file lacks fits one column, and would hide the rows that have more.
		if len(schema) == 1 {
			break
		}
	}
	if rival != "" {
		return problem.Errorf("the fields of %s could be divided by %q or by %q. Set the reader's delimiter", l.name, r.rows.delim, rival)
	}
	r.firstLine = ahead.no + 1
	return l.skipTo(ahead.no)
}
