package postgres

import (
	"fmt"

	"mdmbatch/internal/dates"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/record"
)

// momentKinds is keyed by the output function of a type, which is the DBType of a column that is written.
var momentKinds = map[string]record.Kind{"date_out": record.Date, "timestamp_out": record.Timestamp, "timestamptz_out": record.Timestamp}

// A param is a dialect.Param with what its type asks of a value.
type param struct {
	dialect.Param
	// moment is Date or Timestamp if text has to be read as one, and otherwise Text.
	moment record.Kind
}

func newParam(p dialect.Param) param {
	if p.Kind == record.Date || p.Kind == record.Timestamp {
		return param{Param: p}
	}
	return param{Param: p, moment: momentKinds[p.DBType]}
}

// spell returns what to send. The server would read 01.02.2025 by its DateStyle, so it gets dates
// only with the year first.
func (p *param) spell(rec *record.Record) (text string, null bool, fault *dialect.Fault) {
	text, null = p.Text(rec)
	if null || p.moment == record.Text || text == "infinity" || text == "-infinity" {
		return text, null, nil
	}
	text, err := dates.ISO(p.moment, text)
	if err != nil {
		reason := fmt.Sprintf("%s: the value %v. Correct it, or give %s its type and format in `fields`", p.Name, err, p.Names[0])
		return "", false, &dialect.Fault{Code: "22007", Reason: reason}
	}
	return text, text == "", nil
}
