// Package precondition asks a job's datasources whether what its `require` lists is true now.
package precondition

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/sqldb"
	"mdmbatch/taskdef"
)

// timeout bounds the query of one precondition.
const timeout = time.Minute

// FirstUnmet returns the first precondition that does not hold, or nil. With an error it returns the one
// that could not be tried.
func FirstUnmet(ctx context.Context, p *plan.Plan) (*taskdef.Requirement, error) {
	for i := range p.Job.Require {
		required := &p.Job.Require[i]
		met, err := holds(ctx, p, required)
		if err != nil {
			return required, required.Errorf("require: %w", err)
		}
		if !met {
			return required, nil
		}
	}
	return nil, nil
}

func holds(ctx context.Context, p *plan.Plan, required *taskdef.Requirement) (bool, error) {
	query, ds, err := p.Precondition(required)
	if err != nil {
		return false, err
	}
	db, err := sqldb.OpenSource(ds)
	if err != nil {
		return false, err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, err := db.Query(ctx, query)
	if err != nil {
		return false, err
	}
	defer func() {
		cancel() // Without this, closing would wait for the rest of the rows.
		_ = rows.Close()
	}()
	return startsWithTrue(rows)
}

// startsWithTrue reports whether there is a row, and its first value is not NULL, empty, zero or false.
func startsWithTrue(rows *sql.Rows) (bool, error) {
	if !rows.Next() {
		return false, rows.Err()
	}
	columns, err := rows.Columns()
	if err != nil || len(columns) == 0 {
		return true, err
	}
	var first sql.NullString
	values := []any{&first}
	for range columns[1:] {
		values = append(values, new(sql.NullString))
	}
	if err := rows.Scan(values...); err != nil {
		return false, err
	}
	text := strings.ToLower(strings.TrimSpace(first.String))
	isZero := strings.Trim(text, "0.") == ""
	return !isZero && !slices.Contains([]string{"false", "f", "no", "n"}, text), nil
}
