package publish

import (
	"strings"

	"github.com/shopspring/decimal"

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
