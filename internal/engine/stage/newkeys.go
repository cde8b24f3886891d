package stage

import (
	"crypto/sha256"
	"slices"
	"strings"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// maxNewKeys is how many changed keys are held before the step's records are searched for them.
const maxNewKeys = 100_000

// newKeys refuses a correction that would turn a record into another one of its step, which would then be
// sent twice and the first never. Where the step has no key, all of a record's values stand for it.
type newKeys struct {
	file    *ResultFile
	columns []int
	// what is the word for those columns in a message.
	what    string
	changed map[keySum]keyChange
}

type keySum [sha256.Size]byte

// A keyChange is a row that gives its record another key.
type keyChange struct {
	no, line int64
	from     keySum
}

func watchKeys(file *ResultFile, key []int) *newKeys {
	k := &newKeys{file: file, columns: key, what: "key", changed: map[keySum]keyChange{}}
	if len(key) > 0 {
		return k
	}
	k.what = "values"
	for i, column := range file.Step.Facts.Layout.Columns() {
		if !record.IsResultColumn(column.Name) {
			k.columns = append(k.columns, i)
		}
	}
	return k
}

// add notes the rows that change a key. After the last of them the caller must call search.
func (k *newKeys) add(c *blockRows) error {
	for _, row := range c.rows {
		var cells []string
		for _, value := range row.Values {
			cells = append(cells, strings.TrimSpace(value.Text))
		}
		from, to := k.sum(cellsOf(&k.file.Step.Facts.Layout, c.entry(row.No))), k.sum(cells)
		isBlank := !slices.ContainsFunc(k.columns, func(i int) bool { return cells[i] != "" })
		if from == to || isBlank {
			continue
		}
		change := keyChange{no: row.No, line: row.Line, from: from}
		// Records that have shared a key may go on sharing one.
		if other, taken := k.changed[to]; taken && other.from != from {
			return k.refuse(change, other.no)
		}
		k.changed[to] = change
	}
	if len(k.changed) < maxNewKeys {
		return nil
	}
	return k.search()
}

// search looks through all the step's records for the keys that have been noted, and then forgets those.
func (k *newKeys) search() error {
	if len(k.changed) == 0 {
		return nil
	}
	defer clear(k.changed)
	step := k.file.Step
	blocks, err := k.file.Task.Blocks(step)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		entries, err := k.file.Task.Entries(step, b)
		if err != nil {
			return err
		}
		for i := range entries {
			if change, taken := k.changed[k.sum(cellsOf(&step.Facts.Layout, &entries[i]))]; taken {
				return k.refuse(change, entries[i].No)
			}
		}
	}
	return nil
}

func (k *newKeys) sum(cells []string) keySum {
	var key []byte
	for _, i := range k.columns {
		key = append(key, cells[i]...)
		key = append(key, 0)
	}
	return sha256.Sum256(key)
}

func (k *newKeys) refuse(change keyChange, other int64) error {
	return problem.Errorf("line %d of %s gives record %d the %s of record %d, which might then arrive twice. Nothing was changed. "+
		"Start again from the task's failed.csv, and keep each row whole. If both are meant, send that row by a task of its own, without %s and %s",
		change.line, k.file.Name, change.no, k.what, other, record.NumberColumn, record.ReasonColumn)
}
