package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file holds SQL that several engines spell alike. An engine uses what suits it.

// Quote puts a name in double quotes.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// DollarParameter spells parameter n as $n.
func DollarParameter(n int) string { return "$" + strconv.Itoa(n) }

// A Batch keeps two savepoints: one before the block, and one that moves on with each try that succeeds.
const (
	StartBatchSQL = "SAVEPOINT mdmbatch_block; SAVEPOINT mdmbatch_try"
	KeepTrySQL    = "RELEASE mdmbatch_try; SAVEPOINT mdmbatch_try"
	UndoTrySQL    = "ROLLBACK TO mdmbatch_try"
	ResetBatchSQL = "ROLLBACK TO mdmbatch_block; SAVEPOINT mdmbatch_try"
)

// MarkerTable is the name of the marker table, without a schema.
const MarkerTable = "mdmbatch_marker"

// MarkerDDL returns the statement that makes a marker table.
func MarkerDDL(table string) string { return "CREATE TABLE IF NOT EXISTS " + table + markerColumns }

const markerColumns = ` (
  run        text    NOT NULL,
  step       text    NOT NULL,
  block      bigint  NOT NULL,
  pass       integer NOT NULL,
  rejects    text    NOT NULL DEFAULT '[]',
  written_at timestamp with time zone NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (run, step, block, pass)
)`

// ClaimOnConflict is Writer.ClaimMarker for an engine that has ON CONFLICT.
func ClaimOnConflict(ctx context.Context, conn *sql.Conn, table string, m Marker) (bool, error) {
	claim := "INSERT INTO " + table + " (run, step, block, pass) VALUES ($1, $2, $3, $4) ON CONFLICT (run, step, block, pass) DO NOTHING"
	result, err := conn.ExecContext(ctx, claim, m.Run, m.Step, m.Block, m.Pass)
	if err != nil {
		return false, err
	}
	inserted, err := result.RowsAffected()
	return inserted == 1, err
}

// TableAndColumns returns the part of an INSERT that follows INTO.
func TableAndColumns(s *Statement) string {
	columns := make([]string, len(s.Params))
	for i, p := range s.Params {
		columns[i] = Quote(p.Name)
	}
	return fmt.Sprintf("%s (%s)", s.Table.Name, strings.Join(columns, ", "))
}

// ValuesOnConflict returns the end of an INSERT: its VALUES and, for an upsert, an ON CONFLICT clause.
func ValuesOnConflict(s *Statement) string {
	var parameters, keys, updates []string
	for i, p := range s.Params {
		parameters = append(parameters, DollarParameter(i+1))
		if !slices.Contains(s.Key, p.Name) {
			updates = append(updates, Quote(p.Name)+" = excluded."+Quote(p.Name))
		}
	}
	values := "VALUES (" + strings.Join(parameters, ", ") + ")"
	if len(s.Key) == 0 {
		return values
	}
	for _, name := range s.Key {
		keys = append(keys, Quote(name))
	}
	action := "NOTHING"
	if len(updates) > 0 {
		action = "UPDATE SET " + strings.Join(updates, ", ")
	}
	return fmt.Sprintf("%s ON CONFLICT (%s) DO %s", values, strings.Join(keys, ", "), action)
}

// A KeyMatch is an engine's SQL for one key of a child.
type KeyMatch struct {
	// Filter is true for the rows whose key is in the batch.
	Filter string
	// Value must equal the key.
	Value string
}

// ChildColumn returns the name that JoinChildToKeys gives to a column of the child.
func ChildColumn(position int) string { return "c" + strconv.Itoa(position) }

// KeyColumn returns the name that JoinChildToKeys gives to a column of keys.
func KeyColumn(position int) string { return "k" + strconv.Itoa(position) }

// JoinChildToKeys is Reader.ChildQuery for an engine that has materialized WITH queries. keysQuery is the
// WITH query mdmbatch_keys, from its AS on. It has a row for each parent: its position, and then its keys.
//
// The child's query is first only filtered, on its bare columns, which uses its index and keeps its
// order. Its rows are numbered before the join, which keeps no order. The filters stand before the keys,
// so that a parameter which is in both takes its type from the child's column.
func JoinChildToKeys(child Child, keysQuery string, matches []KeyMatch) string {
	var columns, results, keys, values, filters, joins []string
	for i, c := range child.Columns {
		columns = append(columns, ChildColumn(i))
		results = append(results, "r."+ChildColumn(i)+" AS "+Quote(c.Name))
	}
	for i, match := range matches {
		keys = append(keys, KeyColumn(i))
		filters = append(filters, match.Filter)
		values = append(values, fmt.Sprintf("%s AS j%d", match.Value, i))
		joins = append(joins, fmt.Sprintf("r.j%d = k.%s", i, KeyColumn(i)))
	}
	list := func(parts []string) string { return strings.Join(parts, ", ") }
	return "WITH mdmbatch_child(" + list(columns) + ") AS NOT MATERIALIZED (" + child.Query + "\n),\n" +
		"mdmbatch_found AS MATERIALIZED (SELECT " + list(columns) + ", " + list(values) +
		" FROM mdmbatch_child WHERE " + strings.Join(filters, " AND ") + "),\n" +
		"mdmbatch_keys(place, " + list(keys) + ") " + keysQuery + ",\n" +
		"mdmbatch_numbered AS MATERIALIZED (SELECT row_number() OVER () AS n, * FROM mdmbatch_found)\n" +
		"SELECT k.place AS mdmbatch_parent, " + list(results) +
		" FROM mdmbatch_keys k CROSS JOIN mdmbatch_numbered r WHERE " + strings.Join(joins, " AND ") + " ORDER BY k.place, r.n"
}
