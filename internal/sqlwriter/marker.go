package sqlwriter

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

const markerTable = "mdmbatch_marker"

// MarkerDDL makes the marker table, on either database.
const MarkerDDL = `CREATE TABLE IF NOT EXISTS mdmbatch_marker (
  run        text    NOT NULL,
  step       text    NOT NULL,
  block      bigint  NOT NULL,
  pass       integer NOT NULL,
  rejects    text    NOT NULL DEFAULT '[]',
  written_at timestamp with time zone NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (run, step, block, pass)
)`

const whereMarker = " WHERE run = $1 AND step = $2 AND block = $3 AND pass = $4"

// A Marker names one transaction: a pass over a block, or a script.
type Marker struct {
	Run, Step string
	Block     int64
	Pass      int
}

// A Reject is a record that the target refused.
type Reject struct {
	No int64 `json:"no"`
	// Code is a SQLSTATE, the name of SQLite's extended code, or NO_ROW.
	Code string `json:"code"`
	// Reason may quote the record, so it must stay out of logs.
	Reason string `json:"reason"`
}

// HasMarkerTable reports whether the marker table is there. It creates nothing.
func (t *Target) HasMarkerTable(ctx context.Context) (bool, error) {
	if !t.exists() {
		return false, nil
	}
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return false, t.explain(ctx, err)
	}
	defer conn.Close()
	table, err := t.describe(ctx, conn, markerTable)
	if err != nil {
		return false, t.explain(ctx, err)
	}
	return len(table.columns) > 0, nil
}

func (t *Target) ensureMarkerTable(ctx context.Context) error {
	if t.hasMarkerTable.Load() {
		return nil
	}
	// Even with IF NOT EXISTS, PostgreSQL asks for the right to create, and the loser of a race fails.
	has, err := t.HasMarkerTable(ctx)
	if err != nil {
		return err
	}
	if !has {
		if _, err := t.db.ExecContext(ctx, MarkerDDL); err != nil {
			if has, lookErr := t.HasMarkerTable(ctx); lookErr != nil {
				return lookErr
			} else if !has {
				return fmt.Errorf("the marker table cannot be created: %w. Have it created, and grant this account SELECT, INSERT and UPDATE on it:\n%s", t.explain(ctx, err), MarkerDDL)
			}
		}
	}
	t.hasMarkerTable.Store(true)
	return nil
}

// claim inserts the marker, and reports whether it is new. It waits for a transaction that is
// inserting the same one, so a stale worker and its successor cannot both go on.
func (t *Target) claim(ctx context.Context, conn *sql.Conn, m Marker) (bool, error) {
	result, err := conn.ExecContext(ctx, "INSERT INTO mdmbatch_marker (run, step, block, pass) VALUES ($1, $2, $3, $4) ON CONFLICT (run, step, block, pass) DO NOTHING", m.Run, m.Step, m.Block, m.Pass)
	if err != nil {
		return false, t.explain(ctx, err)
	}
	n, err := result.RowsAffected()
	return n == 1, t.explain(ctx, err)
}

func storeRejects(ctx context.Context, conn *sql.Conn, m Marker, rejects []Reject) error {
	if len(rejects) == 0 {
		return nil
	}
	text, err := json.Marshal(rejects)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "UPDATE mdmbatch_marker SET rejects = $5"+whereMarker, m.Run, m.Step, m.Block, m.Pass, string(text))
	return err
}

// Committed returns the markers of a step, by pass and block.
func (t *Target) Committed(ctx context.Context, run, step string) ([]Marker, error) {
	if has, err := t.HasMarkerTable(ctx); !has {
		return nil, err
	}
	rows, err := t.db.QueryContext(ctx, "SELECT block, pass FROM mdmbatch_marker WHERE run = $1 AND step = $2 ORDER BY pass, block", run, step)
	if err != nil {
		return nil, t.explain(ctx, err)
	}
	defer rows.Close()
	var markers []Marker
	for rows.Next() {
		m := Marker{Run: run, Step: step}
		if err := rows.Scan(&m.Block, &m.Pass); err != nil {
			return nil, t.explain(ctx, err)
		}
		markers = append(markers, m)
	}
	return markers, t.explain(ctx, rows.Err())
}

// Rejects returns what a committed marker holds, in the order of the records.
func (t *Target) Rejects(ctx context.Context, m Marker) ([]Reject, error) {
	rejects, err := loadRejects(ctx, t.db, m)
	return rejects, t.explain(ctx, err)
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func loadRejects(ctx context.Context, q querier, m Marker) (rejects []Reject, err error) {
	var text string
	err = q.QueryRowContext(ctx, "SELECT rejects FROM mdmbatch_marker"+whereMarker, m.Run, m.Step, m.Block, m.Pass).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("%s has no row for block %d of step %s. Delete markers only of tasks that will not be restarted", markerTable, m.Block, m.Step)
	}
	if err != nil || text == "[]" {
		return nil, err
	}
	err = json.Unmarshal([]byte(text), &rejects)
	return rejects, err
}
