package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// fixBatch is how many corrected records are held at once. Each batch is applied block by block.
const fixBatch = 20_000

// A Fix replaces failed records of a step by those of a corrected failed.csv, and queues those that
// now pass the checks. The others stay failed.
type Fix struct {
	Task *store.Steering
	Step *store.Step
	Plan *plan.Step
	// Context is the step's. What the corrected records change in it is not kept.
	Context record.Context
	// Queued counts the records that will be sent, Rejected those that are still at fault, and Filtered
	// those that the step's filter now leaves out.
	Queued, Rejected, Filtered int64

	checker *checker
	seen    ledger.Set
}

// Apply reads the corrected file. After an error the caller must roll the transaction back.
func (f *Fix) Apply(name string, file input.Reader) error {
	layout := &f.Step.Facts.Layout
	if layout.Grouped {
		return fmt.Errorf("the records of the step %s are groups, which cannot be corrected row by row. Submit %s as the file of a new task", f.Step.Name, name)
	}
	var err error
	if f.checker, err = newChecker(f.Plan, f.Context, layout.Columns(), f.Step.Facts.Input); err != nil {
		return err
	}
	if !f.checker.Layout.Equal(layout) {
		return fmt.Errorf("the step %s now makes other fields than when it was staged. Put them back, or submit %s as the file of a new task", f.Step.Name, name)
	}
	columns, err := matchColumns(name, layout.Columns(), file.Schema())
	if err != nil {
		return err
	}
	blocks, err := f.Task.Blocks(f.Step)
	if err != nil {
		return err
	}
	var batch []record.Record
	for row, err := range Numbered(name, file, f.Step.Facts.Stamp) {
		if err != nil {
			return err
		}
		if f.seen.Has(row.No) {
			return fmt.Errorf("%s has %s %d twice. Keep one row for each record", name, record.NumberColumn, row.No)
		}
		f.seen.Add(row.No)
		fixed := record.Record{No: row.No, Values: make([]record.Value, len(columns))}
		for i, at := range columns {
			fixed.Values[i] = row.Values[at]
		}
		if batch = append(batch, fixed); len(batch) == fixBatch {
			if err := f.applyBatch(name, blocks, batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return f.applyBatch(name, blocks, batch)
}

// Numbered yields the rows of a result file, each with the No that its _record column gives. The rows
// must have the step's stamp, where they still have one.
func Numbered(name string, file input.Reader, stamp string) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		at, _ := file.Schema().Find(record.NumberColumn)
		if at < 0 {
			yield(nil, fmt.Errorf("%s has no column %s. Start from the task's own result file, and keep that column", name, record.NumberColumn))
			return
		}
		reason, _ := file.Schema().Find(record.ReasonColumn)
		var row record.Record
		for {
			err := file.Read(&row)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				if row.No, err = strconv.ParseInt(strings.TrimSpace(row.Values[at].Text), 10, 62); err != nil || row.No < 1 {
					err = fmt.Errorf("line %d of %s has no record number in %s. Put it back, or remove the row", row.Line, name, record.NumberColumn)
				}
			}
			if err == nil && reason >= 0 {
				if found := record.ParseStamp(row.Values[reason].Text).Input; found != "" && found != stamp {
					err = fmt.Errorf("%s is a result file of another task or step: its stamp is [input %s], and this one's is [input %s]. Give the right file, or the right task", name, found, stamp)
				}
			}
			if !yield(&row, err) || err != nil {
				return
			}
		}
	}
}

// matchColumns returns where each staged field stands in the file.
func matchColumns(name string, staged, file record.Schema) ([]int, error) {
	columns := make([]int, len(staged))
	for i, field := range staged {
		at, err := file.Find(field.Name)
		if err != nil {
			return nil, err
		}
		if columns[i] = at; at < 0 {
			return nil, fmt.Errorf("%s has no column %s. Start from the task's failed.csv, and keep all its columns", name, field.Name)
		}
	}
	return columns, nil
}

func (f *Fix) applyBatch(name string, blocks []store.Block, batch []record.Record) error {
	slices.SortFunc(batch, func(a, b record.Record) int { return cmp.Compare(a.No, b.No) })
	for _, b := range blocks {
		n, _ := slices.BinarySearchFunc(batch, b.Last+1, func(r record.Record, no int64) int { return cmp.Compare(r.No, no) })
		if n > 0 {
			if err := f.applyBlock(name, b, batch[:n]); err != nil {
				return err
			}
		}
		batch = batch[n:]
	}
	if len(batch) > 0 {
		return notFailed(name, batch[0].No)
	}
	return nil
}

func notFailed(name string, no int64) error {
	return fmt.Errorf("%s holds record %d, which is not a failed record of this task. Start from its current failed.csv, or remove the row", name, no)
}

func (f *Fix) applyBlock(name string, b store.Block, fixes []record.Record) error {
	entries, failures, err := f.Task.Block(f.Step, b)
	if err != nil {
		return err
	}
	var changed []task.Failure
	var queue, corrected ledger.Set
	for i := range fixes {
		no := fixes[i].No
		failure, ok := failures[no]
		if !ok || failure.Outcome != task.RecordFailed || failure.Queued {
			return notFailed(name, no)
		}
		entry := &entries[no-b.First]
		edited, err := f.merge(name, entry, &fixes[i])
		if err != nil {
			return err
		}
		// The fields of a broken line were only a guess. Unedited, they would pass for right.
		if entry.State == block.Broken && !edited {
			f.Rejected++
			continue
		}
		if edited {
			corrected.Add(no)
		}
		rec := record.Record{No: no}
		state, reject, err := f.checker.next(func(row *record.Record) error {
			row.Line, row.Values = entry.Line, append(row.Values[:0], fixes[i].Values...)
			return nil
		}, &rec)
		if err != nil {
			return err
		}
		rec.No = no
		switch *entry = block.NewEntry(state, &rec); state {
		case block.Rejected, block.Broken:
			changed = append(changed, rejected(f.Step.Name, &f.checker.Layout, &rec, reject))
			f.Rejected++
		case block.Filtered:
			if err := f.Task.Filter(f.Step, no); err != nil {
				return err
			}
			f.Filtered++
		case block.Ready:
			failure.Step, failure.Line, failure.Pass, failure.Record = f.Step.Name, rec.Line, f.Step.Pass, f.checker.Layout.Describe(rec.Values)
			changed = append(changed, failure)
			queue.Add(no)
		}
	}
	if err := f.Task.Correct(f.Step, b, entries, corrected, changed); err != nil {
		return err
	}
	for _, records := range queue {
		n, err := f.Task.Queue(f.Step, records, task.RecordFailed)
		if err != nil {
			return err
		}
		f.Queued += n
	}
	return nil
}

// merge gives fixed the staged value of each cell that is unchanged, since a file cannot say NULL or
// hold a list. It reports whether any cell was edited.
func (f *Fix) merge(name string, entry *block.Entry, fixed *record.Record) (edited bool, err error) {
	var staged record.Record
	entry.Decode(&staged)
	layout := &f.Step.Facts.Layout
	columns := layout.Columns()
	for row := range layout.Rows(staged.Values) {
		for i := range columns {
			switch {
			case record.IsResultColumn(columns[i].Name) || columns[i].Cell(&row[i]) == fixed.Values[i].Text:
				fixed.Values[i] = row[i]
			case columns[i].Nested():
				return false, fmt.Errorf("%s changes %s of record %d, which is a list or a group. Correct it in the input, and submit those records as a new task", name, columns[i].Name, fixed.No)
			default:
				edited = true
			}
		}
	}
	return edited, nil
}
