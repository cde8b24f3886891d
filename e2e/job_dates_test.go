package e2e

import (
	"testing"

	"mdmbatch/internal/testdb"
)

func TestMonthFirstDatesWithNoTypeLoadNothing(t *testing.T) {
	h := newJobHome(t, testdb.Postgres(t), "CREATE TABLE visit (day date)")
	h.write(t, "jobs/visits.yaml", "steps: [{name: load, read: csv, write: [{table: {datasource: dw, name: visit}}]}]")
	h.write(t, "input/us.csv", "DAY\n04.05.2025\n04.13.2025\n")
	row := h.ended(t, 1, "run", "visits", "--file", "us.csv")
	wantMentions(t, row.reason, "04.13.2025", "MM.dd.yyyy")
	h.wantRows(t, "SELECT count(*) FROM visit", "0")

	h.write(t, "input/de.csv", "DAY\n31.12.2025\n04.13.2025\n04.05.2025\n")
	h.ended(t, 3, "run", "visits", "--file", "de.csv")
	h.wantRows(t, "SELECT day::text FROM visit ORDER BY 1", "2025-05-04 2025-12-31")
}
