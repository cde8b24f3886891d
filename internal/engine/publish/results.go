package publish

import (
	"context"
	"encoding/csv"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// results writes the CSV files of a step, each in input order.
type results struct {
	files map[task.Outcome]*csv.Writer
	input record.Schema
	// columns lists the input's columns to write. An input that was itself a result file has
	// columns that ours replace.
	columns []int
	row     []string
	rec     record.Record
	// totals is nil unless the pending records are to be summed.
	totals  *columnTotals
	replies *replies
}

func (p *Publisher) writeResults(ctx context.Context, f *folder, step *store.Step, validated bool) error {
	replies, err := newReplies(ctx, p.Run, step)
	if err != nil {
		return err
	}
	r, err := newResults(f, step, replies, validated)
	if err != nil {
		return err
	}
	if validated && len(step.Facts.Context.Totals()) == 0 {
		r.totals = &columnTotals{columns: r.input, sums: map[int]*decimal.Decimal{}}
		defer func() { step.Facts.ColumnTotals = r.totals.result() }()
	}
	for fate, err := range fates(ctx, p.Run, step, step.Facts.Submits) {
		if err == nil && r.files[fate.outcome] != nil {
			err = p.writeResult(ctx, r, step, fate)
		}
		if err != nil {
			return err
		}
	}
	replies.sumUp()
	for _, w := range r.files {
		if w.Flush(); w.Error() != nil {
			return w.Error()
		}
	}
	return nil
}

func newResults(f *folder, step *store.Step, replies *replies, validated bool) (*results, error) {
	facts := &step.Facts
	r := &results{files: map[task.Outcome]*csv.Writer{}, input: facts.Layout.Columns(), replies: replies}
	var titles []string
	for i, field := range r.input {
		if !record.IsResultColumn(field.Name) {
			r.columns, titles = append(r.columns, i), append(titles, record.GuardCell(field.Name))
		}
	}
	titles = append(titles, record.NumberColumn)
	withReason, withCaptures := append(slices.Clone(titles), record.ReasonColumn), slices.Clone(titles)
	for _, name := range facts.Captured {
		// Planning refuses such a clash, but a step may have been staged with a capture that was renamed since.
		for slices.ContainsFunc(withCaptures, func(title string) bool { return record.Fold(title) == record.Fold(name) }) {
			name = "_" + name
		}
		withCaptures = append(withCaptures, name)
	}
	if replies.hasWarnings {
		withCaptures = append(withCaptures, record.WarningColumn)
	}
	for _, file := range []struct {
		name    string
		outcome task.Outcome
		titles  []string
		wanted  bool
	}{
		{SucceededFile, task.RecordSucceeded, withCaptures, facts.Submits && !validated},
		{FailedFile, task.RecordFailed, withReason, true},
		{InDoubtFile, task.RecordInDoubt, withReason, facts.Submits && !validated},
		{PendingFile, task.RecordPending, titles, step.Ledger.Pending > 0 && !validated},
		{ValidFile, task.RecordPending, titles, validated},
	} {
		if !file.wanted {
			continue
		}
		d, err := f.create(file.name)
		if err != nil {
			return nil, err
		}
		r.files[file.outcome] = csv.NewWriter(d.Writer)
		if err := r.files[file.outcome].Write(file.titles); err != nil {
			return nil, err
		}
	}
	if step.Ledger.Pending == 0 {
		if err := f.root.Remove(f.prefix + PendingFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return r, nil
}

func (p *Publisher) writeResult(ctx context.Context, r *results, step *store.Step, f *fate) error {
	f.Decode(&r.rec)
	var replied []string
	if f.outcome == task.RecordSucceeded {
		var err error
		if replied, err = r.replies.cells(ctx, f.block, f.No); err != nil {
			return err
		}
	}
	for values := range step.Facts.Layout.Rows(r.rec.Values) {
		r.row = r.row[:0]
		for _, i := range r.columns {
			r.row = append(r.row, r.input[i].Cell(&values[i]))
		}
		cells := len(r.row)
		r.row = append(r.row, strconv.FormatInt(f.No, 10))
		switch f.outcome {
		case task.RecordFailed, task.RecordInDoubt:
			stamp := record.Stamp{Input: step.Facts.Stamp}
			if f.State == block.Broken {
				stamp.Guessed = record.Digest(r.row[:cells])
			}
			r.row = append(r.row, f.failure.Code+": "+f.failure.Reason+stamp.String())
		case task.RecordPending:
			for i := 0; r.totals != nil && i < cells; i++ {
				r.totals.add(r.columns[i], r.row[i])
			}
		case task.RecordSucceeded:
			r.row = append(r.row, replied...)
		}
		for i, cell := range r.row {
			r.row[i] = record.GuardCell(cell)
		}
		if err := r.files[f.outcome].Write(r.row); err != nil {
			return err
		}
	}
	return nil
}
