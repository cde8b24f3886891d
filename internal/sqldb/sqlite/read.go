package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	modernc "modernc.org/sqlite"

	"mdmbatch/input"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/taskdef"
)

// A reader implements dialect.Reader.
type reader struct{ driver.Connector }

func (r reader) Connect(ctx context.Context) (driver.Conn, error) {
	c, err := connect(ctx, r.Connector, false)
	if err != nil {
		return nil, err
	}
	if _, err := c.ExecContext(ctx, "BEGIN", nil); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return readConn{Conn: c, inner: c}, nil
}

// A readConn offers nothing of its connection but enclosed queries.
type readConn struct {
	driver.Conn
	inner *conn
}

func (readConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

func (c readConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	columns, err := c.inner.ColumnInfo(query)
	if err != nil {
		return nil, err
	}
	return c.inner.QueryContext(ctx, enclose(query, columns), args)
}

// enclose makes the query a subquery, which does two things. Only a single query compiles both
// alone and in parentheses, so SQLite's own parser keeps out writes, ATTACH and a second statement.
// And the unary + drops each column's declared type, by which the driver would re-spell dates.
func enclose(query string, columns []modernc.ColumnInfo) string {
	inner := make([]string, len(columns))
	outer := make([]string, len(columns))
	for i, column := range columns {
		inner[i] = "c" + strconv.Itoa(i)
		outer[i] = "+" + inner[i] + " AS " + dialect.Quote(column.Name)
	}
	return fmt.Sprintf("WITH mdmbatch_rows(%s) AS NOT MATERIALIZED (%s\n) SELECT %s FROM mdmbatch_rows",
		strings.Join(inner, ", "), query, strings.Join(outer, ", "))
}

// Argument binds a number as one, since SQLite holds any text to be greater than any number.
func (reader) Argument(arg taskdef.Arg) any {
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

// ColumnType is the same for all columns. SQLite has a type for each value, and hands over bytes only
// for a BLOB. Past 15 significant digits, those of a REAL are noise.
func (reader) ColumnType(string) input.ColumnType {
	return input.ColumnType{Binary: true, FloatDigits: 15}
}
