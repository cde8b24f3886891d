package sqlwriter

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	lite "mdmbatch/internal/sqldb/sqlite"
	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

type sqliteFile struct {
	path string
	// turn queues this process's writers, which SQLite would have poll for its one lock.
	turn chan struct{}
}

func openSQLite(path string) (*sql.DB, dialect, error) {
	// Without _dqs=0, a mistyped "column" is taken for a string. The journal mode stays the owner's choice.
	connector, err := sqlite.NewConnector(lite.URI(path) + "?_dqs=0&_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, nil, err
	}
	return sql.OpenDB(privateConnector{connector, path}), sqliteFile{path, make(chan struct{}, 1)}, nil
}

// A privateConnector makes a missing file before SQLite can.
type privateConnector struct {
	driver.Connector
	path string
}

func (c privateConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if err := lite.CreatePrivate(c.path); err != nil {
		return nil, fmt.Errorf("%s cannot be opened. Check that its folder exists and may be written", c.path)
	}
	return c.Connector.Connect(ctx)
}

func (sqliteFile) checkDurable(context.Context, *sql.Conn) error { return nil }

func (f sqliteFile) script(ctx context.Context, conn *sql.Conn) (func(taskdef.Bound) error, func() error, error) {
	privacy, err := lite.Protect(ctx, conn, true)
	exec := func(b taskdef.Bound) error {
		if err := f.exec(ctx, conn, b); err != nil {
			return err
		}
		return privacy.Refresh(ctx, conn)
	}
	return exec, func() error { return privacy.CheckAtomic(ctx, conn) }, err
}

func (f sqliteFile) exists() bool {
	_, err := os.Stat(f.path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f sqliteFile) lock(ctx context.Context) (func(), error) {
	select {
	case f.turn <- struct{}{}:
		return func() { <-f.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (sqliteFile) beginSQL() string { return "BEGIN IMMEDIATE" }

func (sqliteFile) describe(ctx context.Context, conn *sql.Conn, name string) (*table, error) {
	name = strings.Trim(strings.TrimPrefix(name, "main."), `"`)
	rows, err := conn.QueryContext(ctx, `
SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_list($1) WHERE "table" = $1 COLLATE NOCASE),
  NOT EXISTS (SELECT 1 FROM sqlite_master WHERE tbl_name = $1 COLLATE NOCASE
    AND (type = 'view' OR type = 'trigger' AND sql LIKE '%RAISE%(%IGNORE%' OR sql LIKE 'CREATE VIRTUAL%')),
  name, upper(type), "notnull" AND dflt_value IS NULL AND NOT pk
FROM pragma_table_xinfo($1) WHERE NOT hidden ORDER BY cid`, name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	t := &table{name: quote(name)}
	for rows.Next() {
		var c column
		var declared string
		if err := rows.Scan(&t.linked, &t.counted, &c.name, &declared, &c.required); err != nil {
			return nil, err
		}
		c.affinity = affinityOf(declared)
		c.text = c.affinity == textAffinity || c.affinity == noAffinity
		t.columns = append(t.columns, c)
	}
	return t, rows.Err()
}

func (sqliteFile) compile(ctx context.Context, conn *sql.Conn, s *sink) error {
	if _, err := lite.Protect(ctx, conn, true); err != nil {
		return err
	}
	if s.table == nil {
		for i := range s.params {
			s.params[i] = sqliteParam(s.params[i].Operand)
		}
	}
	_, err := conn.ExecContext(ctx, "EXPLAIN "+s.sql, make([]any, len(s.params))...)
	return err
}

func (sqliteFile) exec(ctx context.Context, conn *sql.Conn, b taskdef.Bound) error {
	values := make([]any, len(b.Operands))
	for i, o := range b.Operands {
		p := sqliteParam(o)
		p.text = true
		var f *fault
		if values[i], f = p.sqliteValue(&record.Record{}); f != nil {
			return errors.New(f.reason)
		}
	}
	_, err := conn.ExecContext(ctx, b.SQL, values...)
	return err
}

func (f sqliteFile) judge(err error) (transient bool, safe error) {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false, err
	}
	primary := e.Code() & 0xff
	if primary == sqlite3.SQLITE_CANTOPEN {
		err = fmt.Errorf("%s cannot be opened. Check that its folder exists and may be written", f.path)
	}
	return primary == sqlite3.SQLITE_BUSY || primary == sqlite3.SQLITE_LOCKED || primary == sqlite3.SQLITE_PROTOCOL, err
}

var sqliteFaults = map[int]string{
	sqlite3.SQLITE_CONSTRAINT:            "SQLITE_CONSTRAINT",
	sqlite3.SQLITE_CONSTRAINT_CHECK:      "SQLITE_CONSTRAINT_CHECK",
	sqlite3.SQLITE_CONSTRAINT_DATATYPE:   "SQLITE_CONSTRAINT_DATATYPE",
	sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: "SQLITE_CONSTRAINT_FOREIGNKEY",
	sqlite3.SQLITE_CONSTRAINT_NOTNULL:    "SQLITE_CONSTRAINT_NOTNULL",
	sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY: "SQLITE_CONSTRAINT_PRIMARYKEY",
	sqlite3.SQLITE_CONSTRAINT_ROWID:      "SQLITE_CONSTRAINT_ROWID",
	sqlite3.SQLITE_CONSTRAINT_TRIGGER:    "SQLITE_CONSTRAINT_TRIGGER",
	sqlite3.SQLITE_CONSTRAINT_UNIQUE:     "SQLITE_CONSTRAINT_UNIQUE",
	sqlite3.SQLITE_MISMATCH:              "SQLITE_MISMATCH",
	sqlite3.SQLITE_TOOBIG:                "SQLITE_TOOBIG",
}

// sqliteFault returns nil unless a record's data can be the cause of err.
func sqliteFault(err error, at int) *fault {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return nil
	}
	reason := strings.TrimPrefix(strings.TrimSuffix(e.Error(), fmt.Sprintf(" (%d)", e.Code())), "constraint failed: ")
	if code, ok := sqliteFaults[e.Code()]; ok {
		return &fault{code, reason, at}
	}
	// These have no code of their own.
	if strings.HasSuffix(reason, ": malformed JSON") || strings.HasSuffix(reason, ": integer overflow") {
		return &fault{"SQLITE_ERROR", reason, at}
	}
	return nil
}

type sqliteBatcher struct {
	*Writer
	conn       *sql.Conn
	statements []*sql.Stmt
}

func (sqliteFile) batcher(ctx context.Context, conn *sql.Conn, w *Writer) (batcher, error) {
	if _, err := conn.ExecContext(ctx, startSQL); err != nil {
		return nil, err
	}
	b := &sqliteBatcher{Writer: w, conn: conn}
	for _, s := range w.sinks {
		statement, err := conn.PrepareContext(ctx, s.sql)
		if err != nil {
			b.close()
			return nil, err
		}
		b.statements = append(b.statements, statement)
	}
	return b, nil
}

func (b *sqliteBatcher) close() {
	for _, statement := range b.statements {
		statement.Close()
	}
}

func (b *sqliteBatcher) reset(ctx context.Context) error {
	_, err := b.conn.ExecContext(ctx, resetSQL)
	return err
}

func (b *sqliteBatcher) try(ctx context.Context, entries []block.Entry) (*fault, error) {
	f, err := b.insert(ctx, entries)
	if err == nil && f == nil {
		f, err = b.checkDeferred()
	}
	if err != nil {
		return nil, err
	}
	if f == nil {
		_, err = b.conn.ExecContext(ctx, keepSQL)
		return nil, err
	}
	if _, err = b.conn.ExecContext(ctx, undoSQL); err != nil && strings.Contains(err.Error(), "no such savepoint") {
		err = errors.New("a record broke a rule that ends the whole transaction, so it cannot be skipped. Write ABORT in place of ROLLBACK in the trigger or the conflict clause")
	}
	return f, err
}

func (b *sqliteBatcher) insert(ctx context.Context, entries []block.Entry) (*fault, error) {
	var rec record.Record
	var values []any
	// Watching a context costs more than a plain insert, which is over at once anyway.
	brief := context.WithoutCancel(ctx)
	for at := range entries {
		entries[at].Decode(&rec)
		for i, s := range b.sinks {
			if !b.layout.Takes(s.position, rec.Values) {
				continue
			}
			values = values[:0]
			for j := range s.params {
				value, f := s.params[j].sqliteValue(&rec)
				if f != nil {
					f.at = at
					return f, nil
				}
				values = append(values, value)
			}
			rowCtx := ctx
			if s.table != nil {
				rowCtx = brief
			}
			result, err := b.statements[i].ExecContext(rowCtx, values...)
			if f := sqliteFault(err, at); f != nil {
				return f, nil
			} else if err != nil {
				return nil, err
			}
			if n, _ := result.RowsAffected(); n == 0 && s.needsRow {
				return noRow(at, s), nil
			}
		}
	}
	return nil, nil
}

// checkDeferred reads the count of broken foreign keys by which COMMIT would fail.
func (b *sqliteBatcher) checkDeferred() (f *fault, err error) {
	err = b.conn.Raw(func(c any) error {
		broken, _, err := c.(sqlite.DBStatus).Status(sqlite.DBStatusDeferredFKs, false)
		if broken > 0 {
			f = &fault{sqliteFaults[sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY], "FOREIGN KEY constraint failed", late}
		}
		return err
	})
	return f, err
}
