package sqlwriter

import (
	"fmt"

	"mdmbatch/internal/engine/transform"
	"mdmbatch/record"
)

// momentKinds is keyed by a PostgreSQL type's output function, which a domain shares with its base.
var momentKinds = map[string]record.Kind{"date_out": record.Date, "timestamp_out": record.Timestamp, "timestamptz_out": record.Timestamp}

// postgresValue returns what to send. The server would read 01.02.2025 by its DateStyle, so it gets
// dates only year first.
func (p *param) postgresValue(rec *record.Record) (text string, null bool, f *fault) {
	text, null = p.value(rec)
	if null || p.moment == record.Text || p.Kind == record.Date || p.Kind == record.Timestamp || text == "infinity" || text == "-infinity" {
		return text, null, nil
	}
	text, err := transform.ISOMoment(p.moment, text)
	if err != nil {
		return "", false, &fault{code: "22007", reason: fmt.Sprintf("%s: %v. Correct it, or give %s its type and format in `fields`", p.name, err, p.Names[0])}
	}
	return text, text == "", nil
}
