package datasource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	lite "mdmbatch/internal/sqldb/sqlite"
	"mdmbatch/taskdef"
)

// SQLiteURI returns the file: URI of a path.
func SQLiteURI(path string) string { return lite.URI(path) }

func openSQLite(path string) (*sql.DB, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the SQLite file %s does not exist. Correct the path", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file. Name the SQLite database's file", path)
	}
	// Without _dqs=0, a mistyped "column" is taken for a string and becomes every record's value.
	connector, err := sqlite.NewConnector(SQLiteURI(path) + "?mode=ro&_dqs=0&_pragma=busy_timeout(10000)&_pragma=query_only(1)")
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func querySQLite(ctx context.Context, db *sql.DB, statement string, args []taskdef.Arg) (*sql.Rows, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, connectError{err}
	}
	columns, err := sqliteColumns(ctx, conn, statement)
	if err := errors.Join(err, conn.Close()); err != nil {
		return nil, err
	}
	return runSQLite(ctx, db, enclose(statement, columns), args)
}

func runSQLite(ctx context.Context, db querier, statement string, args []taskdef.Arg) (*sql.Rows, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = sqliteValue(arg)
	}
	return db.QueryContext(ctx, statement, values...)
}

// sqliteColumns compiles the statement without running it.
func sqliteColumns(ctx context.Context, conn *sql.Conn, statement string) (columns []sqlite.ColumnInfo, err error) {
	// This reads the schema, which also tells a file that is no database from a query that is wrong.
	if _, err := lite.Protect(ctx, conn, false); err != nil {
		return nil, connectError{err}
	}
	err = conn.Raw(func(driverConn any) error {
		columns, err = driverConn.(interface {
			ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(statement)
		return err
	})
	return columns, err
}

// enclose makes the statement a subquery, which does two things. Only a single query compiles both
// alone and in parentheses, so SQLite's own parser keeps out writes, ATTACH and a second statement.
// And the unary + drops each column's declared type, by which the driver would re-spell dates.
func enclose(statement string, columns []sqlite.ColumnInfo) string {
	inner, outer := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		inner[i] = "c" + strconv.Itoa(i)
		outer[i] = "+" + inner[i] + ` AS "` + strings.ReplaceAll(column.Name, `"`, `""`) + `"`
	}
	return fmt.Sprintf("WITH mdmbatch_rows(%s) AS NOT MATERIALIZED (%s\n) SELECT %s FROM mdmbatch_rows",
		strings.Join(inner, ", "), statement, strings.Join(outer, ", "))
}

func sqliteValue(arg taskdef.Arg) any {
	if arg.Number {
		if n, err := strconv.ParseInt(arg.Text, 10, 64); err == nil {
			return n
		}
		if f, err := strconv.ParseFloat(arg.Text, 64); err == nil {
			return f
		}
	}
	return arg.Text
}
