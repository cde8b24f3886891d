// Package sqlwriter writes blocks of records to PostgreSQL and SQLite, and runs scripts there. Each
// commits together with a marker, so it takes effect once however often it is repeated.
package sqlwriter

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"mdmbatch/config"
	"mdmbatch/taskdef"
)

// A Target is a database that a job writes to. It is safe for concurrent use.
type Target struct {
	name string
	db   *sql.DB
	dialect
	hasMarkerTable atomic.Bool
}

// A dialect is all that differs between the databases.
type dialect interface {
	// exists is false for a database that connecting would create.
	exists() bool
	// lock waits until this process may start a transaction.
	lock(ctx context.Context) (unlock func(), err error)
	beginSQL() string
	describe(ctx context.Context, conn *sql.Conn, table string) (*table, error)
	// compile checks a sink's SQL without running it, and completes its params.
	compile(ctx context.Context, conn *sql.Conn, s *sink) error
	// script returns what runs one statement of a script, and what checks the whole after the last.
	script(ctx context.Context, conn *sql.Conn) (exec func(taskdef.Bound) error, check func() error, err error)
	// checkDurable refuses a transaction that a crash after its commit would undo in part.
	checkDurable(ctx context.Context, conn *sql.Conn) error
	// batcher readies a transaction for the writer's records. It sets the savepoint.
	batcher(ctx context.Context, conn *sql.Conn, w *Writer) (batcher, error)
	// judge reports whether trying again may help, and returns an error that is safe to log.
	judge(err error) (transient bool, safe error)
}

// Open checks the datasource's settings, and connects only when first used. PostgreSQL ends a
// transaction that is idle for idleInTransaction, so that a frozen node cannot block its successor.
func Open(ds config.Datasource, idleInTransaction time.Duration) (*Target, error) {
	t := &Target{name: ds.Name}
	var err error
	if path, ok := strings.CutPrefix(ds.URL, "sqlite:"); ok {
		t.db, t.dialect, err = openSQLite(path)
	} else {
		t.db, t.dialect, err = openPostgres(ds, idleInTransaction)
	}
	if err != nil {
		return nil, fmt.Errorf("datasource %s: %w", ds.Name, err)
	}
	// There are never more connections than writers at work, and each keeps its own.
	const mostWriters = 64
	t.db.SetMaxIdleConns(mostWriters)
	return t, nil
}

// Close frees the connections.
func (t *Target) Close() error { return t.db.Close() }

type transientError struct{ error }

// Transient reports whether repeating the call may succeed: after a lost connection, a server that is
// down, a deadlock, a serialization failure or a lock that was not had in time. Repeating is always safe.
func Transient(err error) bool { return errors.As(err, new(transientError)) }

// explain is the way out for every error of the database.
func (t *Target) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("datasource %s: %w", t.name, ctx.Err())
	}
	transient, safe := t.judge(err)
	err = fmt.Errorf("datasource %s: %w", t.name, safe)
	if transient || errors.Is(safe, driver.ErrBadConn) || errors.Is(safe, sql.ErrConnDone) {
		return transientError{err}
	}
	return err
}

// errCommittedBefore ends a transaction that found its marker. It succeeds without a second COMMIT,
// whose reply could be lost as the first one's was.
var errCommittedBefore = errors.New("committed before")

// transact commits if do returns nil, and returns do's error as it is. A connection that has seen an
// error is closed, which rolls back whatever state it is in; so is one that must not be reused.
func (t *Target) transact(ctx context.Context, reuse bool, do func(*sql.Conn) error) (err error) {
	unlock, err := t.lock(ctx)
	if err != nil {
		return t.explain(ctx, err)
	}
	defer unlock()
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return t.explain(ctx, err)
	}
	defer func() {
		if err != nil || !reuse {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
		conn.Close()
	}()
	if _, err := conn.ExecContext(ctx, t.beginSQL()); err != nil {
		return t.explain(ctx, err)
	}
	end := "COMMIT"
	if err := do(conn); errors.Is(err, errCommittedBefore) {
		end = "ROLLBACK"
	} else if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, end)
	return t.explain(ctx, err)
}
