package transform

import (
	"strings"
	"time"

	"mdmbatch/internal/dates"
	"mdmbatch/record"
)

var monthFirst = &flaw{dates.ErrMonthFirst.Error(), "Give the field a format: MM.dd.yyyy, or dd.MM.yyyy if this value is a mistake", true}

// dateFlaws holds the flaw that each error of package dates stands for.
var dateFlaws = map[error]*flaw{
	dates.ErrNotDate:        {dates.ErrNotDate.Error(), "Correct the value, or give the field a format", false},
	dates.ErrHasTime:        {dates.ErrHasTime.Error(), "Make the field a timestamp", false},
	dates.ErrAmbiguousOrder: {dates.ErrAmbiguousOrder.Error(), "Give the field a format, such as dd/MM/yyyy or MM/dd/yyyy", true},
	dates.ErrMonthFirst:     monthFirst,
	dates.ErrAmbiguousYear:  {dates.ErrAmbiguousYear.Error(), "Give the field a format, such as dd/MM/yy", true},
}

// moment reads a date or timestamp that is not canonical.
func (p *parser) moment(text string) (string, *flaw) {
	var t time.Time
	var zoned bool
	var err error
	if p.pattern == nil {
		t, zoned, err = p.column.Parse(text)
	} else if t, zoned, err = p.patternMoment(text); err != nil {
		return "", p.mismatch
	}
	if err == nil {
		text, err = dates.FormatWhole(p.kind, t, zoned)
	}
	if err != nil {
		return "", dateFlaws[err]
	}
	return text, nil
}

func (p *parser) patternMoment(text string) (t time.Time, zoned bool, err error) {
	format := p.pattern.String()
	if p.from == record.Integer {
		text = strings.Repeat("0", max(0, len(format)-len(text))) + text
	}
	t, zoned, err = p.pattern.Parse(text)
	// A spreadsheet's date cells arrive as ISO whatever they show, among cells of text that need the pattern.
	if err != nil && dates.StartsWithDate(text) && !strings.HasPrefix(strings.ToLower(format), "yyyy-") {
		return dates.Parse(text)
	}
	return t, zoned, err
}

// timeOf reads the canonical text of a date or timestamp. One without an offset counts as UTC.
func (e *env) timeOf(text string) (t time.Time, zoned bool) {
	layout := dates.LocalTimestamp
	switch {
	case len(text) <= len(time.DateOnly):
		layout = time.DateOnly
	case strings.ContainsAny(text[len(time.DateOnly):], "Z+-"):
		layout = time.RFC3339Nano
		zoned = true
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		e.fail("a date is outside the years 1 to 9999. Filter such records out")
	}
	return t, zoned
}
