package stage

import (
	"slices"
	"strings"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// keyColumns returns the places of the input's columns that a writer of the step names as its key. It
// returns none if no writer has a key that is made of such columns alone.
func keyColumns(spec *taskdef.Step, columns record.Schema) []int {
	for _, w := range spec.Write {
		var names []string
		if w.Submit != nil {
			names = w.Submit.Key
		} else if w.Table != nil {
			names = w.Table.Key
		}
		var key []int
		for _, name := range names {
			at, _ := columns.Find(name)
			key = append(key, at)
		}
		if len(key) > 0 && !slices.Contains(key, -1) {
			return key
		}
	}
	return nil
}

// An identifier tells whether a corrected row that has no stamp is the record of one block that it claims to be.
type identifier struct {
	layout  *block.Layout
	key     []int
	entries []block.Entry
	// counts says, for each column, how many records of the block have each value. It is filled when it is first needed.
	counts []map[string]int
}

// matches reports whether the row is the entry's record. If the record has a key, that must be unchanged.
// Otherwise at least half of the cells must be unchanged, and one of those must be found in no other
// record of the block: a country that all share proves nothing.
func (id *identifier) matches(entry *block.Entry, row resultRow) bool {
	staged := cellsOf(id.layout, entry)
	unchanged := func(i int) bool { return staged[i] == strings.TrimSpace(row.Values[i].Text) }
	keyIsBlank := slices.ContainsFunc(id.key, func(i int) bool { return staged[i] == "" })
	if len(id.key) > 0 && !keyIsBlank {
		return !slices.ContainsFunc(id.key, func(i int) bool { return !unchanged(i) })
	}
	var kept []int
	changed := 0
	for i, column := range id.layout.Columns() {
		switch {
		case record.IsResultColumn(column.Name):
		case unchanged(i):
			kept = append(kept, i)
		default:
			changed++
		}
	}
	if changed == 0 {
		return true
	}
	return len(kept) >= changed && slices.ContainsFunc(kept, func(i int) bool { return staged[i] != "" && id.count(i, staged[i]) == 1 })
}

func (id *identifier) count(column int, value string) int {
	if id.counts == nil {
		for range id.layout.Columns() {
			id.counts = append(id.counts, map[string]int{})
		}
		for i := range id.entries {
			for at, cell := range cellsOf(id.layout, &id.entries[i]) {
				id.counts[at][cell]++
			}
		}
	}
	return id.counts[column][value]
}

// cellsOf returns a record as a result file shows it, without the space around its cells.
func cellsOf(layout *block.Layout, entry *block.Entry) (cells []string) {
	var staged record.Record
	entry.Decode(&staged)
	columns := layout.Columns()
	for values := range layout.Rows(staged.Values) {
		for i := range columns {
			cells = append(cells, strings.TrimSpace(columns[i].Cell(&values[i])))
		}
	}
	return cells
}
