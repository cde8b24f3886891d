package sqlwriter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/record"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// A table is what the database says of one. It has no columns if it does not exist.
type table struct {
	// name is ready for use in SQL.
	name    string
	columns []column
	// copyable says that COPY does to it what INSERT would.
	copyable bool
	// linked says that it refers to itself, or has a rule of its own that is checked late.
	linked bool
	// counted says that an INSERT which reports no row has dropped it, and not put it elsewhere.
	counted bool
	// beforeValues is put before VALUES.
	beforeValues string
}

type column struct {
	name string
	text bool
	// required says that no row is accepted without a value for it.
	required bool
	// moment is Date or Timestamp for such a column of PostgreSQL, and otherwise Text.
	moment record.Kind
	// affinity is for SQLite.
	affinity affinity
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (t *table) columnNames() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

// column prefers the exact spelling, since PostgreSQL allows both "Id" and id.
func (t *table) column(name string) (column, error) {
	var found []column
	for _, c := range t.columns {
		if c.name == name {
			return c, nil
		}
		if record.Fold(c.name) == record.Fold(name) {
			found = append(found, c)
		}
	}
	if len(found) != 1 {
		return column{}, fmt.Errorf("%s is not one of the columns of %s that can be written (%s). Correct the name", name, t.name, t.columnNames())
	}
	return found[0], nil
}

func (s *sink) fills(name string) bool {
	return slices.ContainsFunc(s.params, func(p param) bool { return p.name == name })
}

// fillTable pairs columns with fields, and makes the SQL.
func (s *sink) fillTable(def *taskdef.Table, src template.Sources) error {
	t := s.table
	if len(t.columns) == 0 {
		return fmt.Errorf("there is no table %s. Correct the name, or create the table in a script step", def.Name)
	}
	for _, pair := range def.Columns {
		c, err := t.column(pair.Column)
		if err != nil {
			return err
		}
		if s.fills(c.name) {
			return fmt.Errorf("the column %s is listed twice. Keep one", c.name)
		}
		o, err := taskdef.NamedOperand(pair.Field, src)
		if err != nil {
			return fmt.Errorf("column %s: %w", c.name, err)
		}
		s.params = append(s.params, param{o, c})
	}
	if s.byName = len(def.Columns) == 0; s.byName {
		if err := s.matchByName(src.Schema); err != nil {
			return err
		}
	}
	for _, c := range t.columns {
		if c.required && !s.fills(c.name) {
			return fmt.Errorf("no field fills the column %s of %s, which is NOT NULL and has no default. The fields are %s. Correct the title, `set` the field, or name one in `columns`",
				c.name, t.name, strings.Join(src.Schema.Names(), ", "))
		}
	}
	return s.makeInsert(def.Key)
}

// matchByName gives each column the leaf of its name or, failing that, the group.
func (s *sink) matchByName(schema record.Schema) error {
	leaves := schema.Leaves()
	names := make(record.Schema, len(leaves))
	for i, leaf := range leaves {
		names[i].Name = leaf.Name
	}
	for _, c := range s.table.columns {
		at, err := names.Find(c.name)
		if err != nil {
			return err
		}
		if at >= 0 {
			s.params = append(s.params, param{taskdef.FieldOperand(leaves[at]), c})
		} else if group, _ := schema.Lookup(c.name); group.Field != nil {
			s.params = append(s.params, param{taskdef.FieldOperand(group), c})
		}
	}
	if len(s.params) == 0 {
		return fmt.Errorf("none of the fields (%s) has the name of a column of %s (%s). Pair them in `columns`",
			strings.Join(names.Names(), ", "), s.table.name, s.table.columnNames())
	}
	return nil
}

func (s *sink) makeInsert(key []string) error {
	t := s.table
	var keys, columns, marks, updates []string
	for _, name := range key {
		c, err := t.column(name)
		if err != nil {
			return fmt.Errorf("key: %w", err)
		}
		if !s.fills(c.name) {
			return fmt.Errorf("no field fills the key column %s. Add the field, or name one in `columns`", c.name)
		}
		keys = append(keys, quote(c.name))
	}
	for i, p := range s.params {
		name := quote(p.name)
		columns, marks = append(columns, name), append(marks, "$"+strconv.Itoa(i+1))
		if !slices.Contains(keys, name) {
			updates = append(updates, name+" = excluded."+name)
		}
	}
	into := fmt.Sprintf("%s (%s)", t.name, strings.Join(columns, ", "))
	s.sql = fmt.Sprintf("INSERT INTO %s %s VALUES (%s)", into, t.beforeValues, strings.Join(marks, ", "))
	s.needsRow = t.counted && (len(keys) == 0 || len(updates) > 0)
	switch conflict := " ON CONFLICT (" + strings.Join(keys, ", ") + ") DO "; {
	case len(keys) > 0 && len(updates) > 0:
		s.sql += conflict + "UPDATE SET " + strings.Join(updates, ", ")
	case len(keys) > 0:
		s.sql += conflict + "NOTHING"
	case t.copyable:
		s.copySQL = "COPY " + into + " FROM STDIN"
	}
	return nil
}
