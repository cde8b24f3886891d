package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"mdmbatch/input"
	"mdmbatch/internal/block"
	"mdmbatch/internal/ledger"
	"mdmbatch/internal/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
	"mdmbatch/record"
)

// fixBatch is how many corrected records are held at once. Each batch is applied block by block.
const fixBatch = 20_000

// A Fix replaces failed records of a step by those of a corrected failed.csv, and queues those that
// now pass the checks. The others stay failed.
type Fix struct {
	Task     *store.Steering
	Step     *store.Step
	Requests *plan.Requests
	// Queued counts the records that will be sent, and Rejected those that are still at fault.
	Queued, Rejected int64

	seen ledger.Set
}

// Apply reads the corrected file. After an error the caller must roll the transaction back.
func (f *Fix) Apply(name string, file input.Reader) error {
	columns, err := matchColumns(name, f.Step.Facts.Schema, file.Schema())
	if err != nil {
		return err
	}
	blocks, err := f.Task.Blocks(f.Step)
	if err != nil {
		return err
	}
	var batch []record.Record
	for row, err := range Numbered(name, file) {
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

// Numbered yields the rows of a result file, each with the No that its _record column gives.
func Numbered(name string, file input.Reader) func(yield func(*record.Record, error) bool) {
	return func(yield func(*record.Record, error) bool) {
		at, _ := file.Schema().Find(record.NumberColumn)
		if at < 0 {
			yield(nil, fmt.Errorf("%s has no column %s. Start from the task's own result file, and keep that column", name, record.NumberColumn))
			return
		}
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
	var queue ledger.Set
	var old record.Record
	for i := range fixes {
		fixed := &fixes[i]
		failure, ok := failures[fixed.No]
		if !ok || failure.Outcome != task.RecordFailed || failure.Queued {
			return notFailed(name, fixed.No)
		}
		entry := &entries[fixed.No-b.First]
		entry.Decode(&old)
		fixed.Line = old.Line
		edited := false
		for i, v := range old.Values {
			if v.Text == fixed.Values[i].Text {
				fixed.Values[i] = v // a file cannot say NULL
			} else {
				edited = true
			}
		}
		// The fields of a broken line were only a guess. Unedited, they would pass for right.
		if entry.State == block.Rejected && !edited && f.Requests.Check(fixed) == nil {
			f.Rejected++
			continue
		}
		if reject, ok := errors.AsType[*record.Reject](f.Requests.Check(fixed)); ok {
			*entry = block.NewEntry(block.Rejected, fixed)
			changed = append(changed, rejected(f.Step.Name, f.Step.Facts.Schema, fixed, reject))
			f.Rejected++
			continue
		}
		*entry = block.NewEntry(block.Ready, fixed)
		failure.Step, failure.Line, failure.Pass, failure.Record = f.Step.Name, fixed.Line, f.Step.Pass, f.Step.Facts.Schema.JSON(fixed.Values)
		changed = append(changed, failure)
		queue.Add(fixed.No)
	}
	if err := f.Task.Correct(f.Step, b, entries, changed); err != nil {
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
