package sqldb

import (
	"slices"
	"strings"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// unfilled returns the columns of a statement's table that get no value.
func unfilled(s *dialect.Statement) (names []string) {
	for _, c := range s.Table.Columns {
		if !fills(s, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// unwritten returns the leaves of the named fields that go to no SQL writer.
func (w *Writer) unwritten(fields []string) (names []string) {
	schema := w.layout.Fields
	var used []record.Path
	for _, s := range w.statements {
		for _, p := range s.Params {
			for _, name := range p.Names {
				if m, _ := schema.Lookup(name); m.Field != nil {
					used = append(used, m.Path)
				}
			}
		}
	}
	for _, leaf := range schema.Leaves() {
		covers := func(p record.Path) bool {
			n := min(len(p), len(leaf.Path))
			return slices.Equal(p[:n], leaf.Path[:n])
		}
		if slices.Contains(fields, schema[leaf.Path[0]].Name) && !slices.ContainsFunc(used, covers) {
			names = append(names, leaf.Name)
		}
	}
	return names
}

// checkTitles refuses what a mistyped title looks like: a column of the input that no SQL writer
// uses, beside a column of the table that nothing fills.
func (w *Writer) checkTitles(s *dialect.Statement) error {
	empty := unfilled(s)
	for _, name := range empty {
		if m, _ := w.layout.Input.Lookup(name); w.layout.Grouped && m.Field != nil {
			return s.At.Errorf("no field fills the column %s of %s: after groupBy, %s belongs to the rows of `group`. `set` it, as to sum(group, .%[3]s) or group[0].%[3]s, or list what to write in `columns`",
				name, s.Table.Name, m.Name)
		}
	}
	if unused := w.unwritten(w.layout.Columns().Names()); len(empty) > 0 && len(unused) > 0 {
		return s.At.Errorf("%s has no column for the input's %s, and no field fills its %s. Correct the title if it is mistyped, or list what to write in `columns`",
			s.Table.Name, problem.Quote(strings.Join(unused, ", ")), strings.Join(empty, ", "))
	}
	return nil
}

// CheckSet refuses what a mistyped `set` looks like. fields are those that the step sets and nothing
// but a SQL writer could use.
func (w *Writer) CheckSet(fields []string) error {
	unused := w.unwritten(fields)
	for _, s := range w.matchedByName {
		if empty := unfilled(s); len(empty) > 0 && len(unused) > 0 {
			return s.At.Errorf("nothing uses %s, which the step sets, and no field fills the column %s of %s. Correct the name if it is mistyped, or list what to write in `columns`",
				strings.Join(unused, ", "), strings.Join(empty, ", "), s.Table.Name)
		}
	}
	return nil
}
