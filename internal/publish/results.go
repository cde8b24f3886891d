package publish

import (
	"context"
	"encoding/csv"
	"slices"
	"strconv"

	"mdmbatch/internal/block"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
	"mdmbatch/record"
)

// results writes the three CSV files of a step, each in input order.
type results struct {
	succeeded, failed, inDoubt *csv.Writer
	// columns lists the staged fields to write. An input that was itself a result file has
	// columns that ours replace.
	columns []int
	row     []string
	rec     record.Record
}

func writeResults(ctx context.Context, run *store.Run, f *folder, step *store.Step) error {
	r, err := newResults(f, &step.Facts)
	if err != nil {
		return err
	}
	blocks, err := run.Blocks(ctx, step.Name)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		if err := r.writeBlock(ctx, run, step, b); err != nil {
			return err
		}
	}
	for _, w := range []*csv.Writer{r.succeeded, r.failed, r.inDoubt} {
		if w.Flush(); w.Error() != nil {
			return w.Error()
		}
	}
	return nil
}

func newResults(f *folder, facts *store.Facts) (r *results, err error) {
	r = &results{}
	var titles []string
	for i, field := range facts.Schema {
		if name := record.Fold(field.Name); name != record.Fold(record.NumberColumn) && name != record.Fold(record.ReasonColumn) {
			r.columns, titles = append(r.columns, i), append(titles, record.GuardCell(field.Name))
		}
	}
	titles = append(titles, record.NumberColumn)
	withCaptures := slices.Clone(titles)
	for _, name := range facts.Captured {
		for slices.ContainsFunc(withCaptures, func(title string) bool { return record.Fold(title) == record.Fold(name) }) {
			name = "_" + name
		}
		withCaptures = append(withCaptures, name)
	}
	start := func(name string, titles []string) *csv.Writer {
		var d *draft
		if err == nil {
			d, err = f.create(name)
		}
		if err != nil {
			return nil
		}
		w := csv.NewWriter(d.Writer)
		err = w.Write(titles)
		return w
	}
	titles = append(titles, record.ReasonColumn)
	r.succeeded, r.failed, r.inDoubt = start(SucceededFile, withCaptures), start(FailedFile, titles), start(InDoubtFile, titles)
	return r, err
}

func (r *results) writeBlock(ctx context.Context, run *store.Run, step *store.Step, b store.Block) error {
	entries, err := run.Entries(ctx, step.Name, b)
	if err != nil {
		return err
	}
	l := &step.Ledger
	var failures map[int64]task.Failure
	if l.Succeeded+l.Filtered < l.Total {
		if failures, err = run.Failures(ctx, step.Name, b); err != nil {
			return err
		}
	}
	var captures map[int64]block.Entry
	if len(step.Facts.Captured) > 0 {
		stored, err := run.Captures(ctx, step.Name, b.No)
		if err != nil {
			return err
		}
		if captures, err = block.UnpackCaptures(stored); err != nil {
			return err
		}
	}
	for i := range entries {
		e := &entries[i]
		switch failure, hasRow := failures[e.No]; {
		case hasRow && failure.Queued:
		case hasRow && failure.Outcome == task.RecordInDoubt:
			err = r.inDoubt.Write(append(r.cells(e), record.GuardCell(failure.Code+": "+failure.Reason)))
		case hasRow:
			err = r.failed.Write(append(r.cells(e), record.GuardCell(failure.Code+": "+failure.Reason)))
		case e.State == block.Ready && l.Settled(e.No):
			r.row = r.cells(e)
			if n := len(step.Facts.Captured); n > 0 {
				r.addCaptured(captures[e.No], n)
			}
			err = r.succeeded.Write(r.row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cells returns a record's columns and its number.
func (r *results) cells(e *block.Entry) []string {
	e.Decode(&r.rec)
	r.row = r.row[:0]
	for _, i := range r.columns {
		r.row = append(r.row, record.GuardCell(r.rec.Values[i].Text))
	}
	r.row = append(r.row, strconv.FormatInt(e.No, 10))
	return r.row
}

// addCaptured adds n cells. A record that an earlier run sent, or that an operator resolved, may have fewer values.
func (r *results) addCaptured(captured block.Entry, n int) {
	captured.Decode(&r.rec)
	for i := range n {
		text := ""
		if i < len(r.rec.Values) {
			text = record.GuardCell(r.rec.Values[i].Text)
		}
		r.row = append(r.row, text)
	}
}
