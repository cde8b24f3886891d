package publish

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// columnTotals sums every column in which all values are plain numbers, for a task that names no
// totals and waits to be confirmed. The sum of an id column is a hash total.
type columnTotals struct {
	columns record.Schema
	// sums is nil for a column that has had something else, and absent until its first number.
	sums map[int]*decimal.Decimal
}

func (t *columnTotals) add(column int, text string) {
	sum, seen := t.sums[column]
	if text == "" || seen && sum == nil {
		return
	}
	if len(text) > 40 || strings.Trim(text, "-.0123456789") != "" {
		t.sums[column] = nil
		return
	}
	value, err := decimal.NewFromString(text)
	switch {
	case err != nil:
		t.sums[column] = nil
	case seen:
		*sum = sum.Add(value)
	default:
		t.sums[column] = &value
	}
}

func (t *columnTotals) result() map[string]string {
	totals := map[string]string{}
	for column, sum := range t.sums {
		if sum != nil {
			totals[t.columns[column].Name] = sum.StringFixed(-sum.Exponent())
		}
	}
	return totals
}

// sumSucceeded notes the step's totals over the records that succeeded, if those are not the staged ones.
func (p *Publisher) sumSucceeded(ctx context.Context, step *store.Step) (err error) {
	staged, l := step.Facts.Totals(), &step.Ledger
	var sums map[string]string
	// A later pass may bring corrected records, which the staged totals lack.
	if len(staged) > 0 && l.Total > 0 && (l.Succeeded+l.Filtered < l.Total || step.Pass > 1) {
		if sums, err = p.succeededTotals(ctx, step, slices.Sorted(maps.Keys(staged))); err != nil {
			return err
		}
	}
	if maps.EqualFunc(sums, staged, func(a, b string) bool { return decimal.RequireFromString(a).Equal(decimal.RequireFromString(b)) }) {
		sums = nil
	}
	if maps.Equal(sums, step.Facts.SucceededTotals) {
		return nil
	}
	step.Facts.SucceededTotals = sums
	return p.Run.Save(ctx, step)
}

func (p *Publisher) succeededTotals(ctx context.Context, step *store.Step, names []string) (map[string]string, error) {
	layout := &step.Facts.Layout
	columns := &columnTotals{columns: layout.Columns(), sums: map[int]*decimal.Decimal{}}
	add, result := func(rec *record.Record) {
		for row := range layout.Rows(rec.Values) {
			for i := range columns.columns {
				columns.add(i, row[i].Text)
			}
		}
	}, columns.result
	if len(step.Facts.ColumnTotals) == 0 {
		sums, err := transform.NewSums(layout, names)
		if err != nil {
			return nil, err
		}
		add, result = sums.Add, sums.Totals
	}
	var rec record.Record
	for f, err := range fates(ctx, p.Run, step, true) {
		if err != nil {
			return nil, err
		}
		if f.outcome == task.RecordSucceeded {
			f.Decode(&rec)
			add(&rec)
		}
	}
	all, totals := result(), map[string]string{}
	for _, name := range names {
		totals[name] = cmp.Or(all[name], "0")
	}
	return totals, nil
}
