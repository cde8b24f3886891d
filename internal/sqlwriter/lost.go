package sqlwriter

import (
	"slices"
	"strings"

	"mdmbatch/record"
)

// unfilled returns the columns that matching by name has left without a field.
func (s *sink) unfilled() (names []string) {
	if !s.byName {
		return nil
	}
	for _, c := range s.table.columns {
		if !s.fills(c.name) {
			names = append(names, c.name)
		}
	}
	return names
}

// unwritten returns the leaves of the named fields that go to no SQL writer.
func (w *Writer) unwritten(fields []string) (names []string) {
	schema := w.layout.Fields
	var used []record.Path
	for _, s := range w.sinks {
		for _, p := range s.params {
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

// checkNothingLost refuses what a mistyped title looks like: a column of the input that no SQL writer
// uses, beside a column of the table that nothing fills.
func (w *Writer) checkNothingLost(s *sink) error {
	unfilled := s.unfilled()
	for _, name := range unfilled {
		if m, _ := w.layout.Input.Lookup(name); w.layout.Grouped && m.Field != nil {
			return s.at.Errorf("no field fills the column %s of %s: after groupBy, %s belongs to the rows of `group`. `set` it, as to sum(group, .%[3]s) or group[0].%[3]s, or list what to write in `columns`",
				name, s.table.name, m.Name)
		}
	}
	if unused := w.unwritten(w.layout.Columns().Names()); len(unfilled) > 0 && len(unused) > 0 {
		return s.at.Errorf("%s has no column for the input's %s, and no field fills its %s. Correct the title if it is mistyped, or list what to write in `columns`",
			s.table.name, strings.Join(unused, ", "), strings.Join(unfilled, ", "))
	}
	return nil
}

// CheckSet refuses what a mistyped `set` looks like. fields are those that the step sets and nothing
// but a SQL writer could use.
func (w *Writer) CheckSet(fields []string) error {
	unused := w.unwritten(fields)
	for _, s := range w.sinks {
		if unfilled := s.unfilled(); len(unfilled) > 0 && len(unused) > 0 {
			return s.at.Errorf("nothing uses %s, which the step sets, and no field fills the column %s of %s. Correct the name if it is mistyped, or list what to write in `columns`",
				strings.Join(unused, ", "), strings.Join(unfilled, ", "), s.table.name)
		}
	}
	return nil
}
