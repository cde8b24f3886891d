// Package datasource forwards to sqldb, which new code uses directly.
package datasource

import (
	"database/sql"

	"mdmbatch/input"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/sqldb/postgres"
	"mdmbatch/internal/sqldb/sqlite"
)

func init() {
	input.DefaultColumnType = func(t *sql.ColumnType) input.ColumnType {
		if _, isSQLite := t.Nullable(); isSQLite {
			return input.ColumnType{Binary: true, FloatDigits: 15}
		}
		return postgres.ColumnType(t.DatabaseTypeName())
	}
}

// Fetch has moved.
type Fetch = sqldb.Fetch

// These have moved.
var (
	Open        = sqldb.OpenSource
	Unreachable = sqldb.Transient
	SQLiteURI   = sqlite.URI
)
