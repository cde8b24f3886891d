package sqldb

import (
	"errors"
	"strings"

	"mdmbatch/internal/dates"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// A textDate is a parameter whose text is read as a date only when it is written.
type textDate struct {
	statement *dialect.Statement
	param     *dialect.Param
	column    dates.Column
}

func (w *Writer) watchDates(s *dialect.Statement) {
	for i := range s.Params {
		if p := &s.Params[i]; p.ReadsDates && p.Kind == record.Text {
			w.textDates = append(w.textDates, textDate{statement: s, param: p})
		}
	}
}

// CheckDates refuses an input in which a date such as 04.13.2025 shows that 04.05.2025 would be misread. When
// that record is written it is too late, for earlier blocks have committed. So one goroutine gives
// it every record before any is written.
func (w *Writer) CheckDates(rec *record.Record) error {
	for i := range w.textDates {
		d := &w.textDates[i]
		if d.column.DayFirst() || !w.layout.Takes(d.statement.Position, rec.Values) {
			continue
		}
		text, _ := d.param.Value(rec)
		text = strings.TrimSpace(text)
		if !strings.Contains(text[:min(len(text), len("31."))], ".") {
			continue
		}
		if _, _, err := d.column.Parse(text); errors.Is(err, dates.ErrMonthFirst) {
			return d.statement.At.Errorf("in record %d, %s %v: %s. Give it a type and a format in `fields`: MM.dd.yyyy, or dd.MM.yyyy if this value is a mistake",
				rec.No, d.param.Names[0], err, problem.Quote(text))
		}
	}
	return nil
}
