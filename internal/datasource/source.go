// Package datasource runs the SQL of task rows on PostgreSQL and SQLite. Whoever may insert a task
// writes that SQL, so the database itself is made to hold it to one statement that only reads.
package datasource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"mdmbatch/config"
	"mdmbatch/taskdef"
)

// A Source is a database that can only be read. It is safe for concurrent use.
type Source struct {
	name     string
	db       *sql.DB
	isSQLite bool
}

// Open checks the datasource's settings. It connects only when first used.
func Open(ds config.Datasource) (*Source, error) {
	s := &Source{name: ds.Name}
	var err error
	if path, ok := strings.CutPrefix(ds.URL, "sqlite:"); ok {
		s.db, err = openSQLite(path)
		s.isSQLite = true
	} else {
		s.db, err = openPostgres(ds)
	}
	if err != nil {
		return nil, fmt.Errorf("datasource.%s.url: %w", ds.Name, err)
	}
	// Each query has a connection of its own, so nothing that one task sets reaches another.
	s.db.SetMaxIdleConns(0)
	return s, nil
}

// Query starts q and streams its rows. To stop early, cancel ctx before closing them: PostgreSQL
// otherwise sends the rest. The columns of a SQLite query have no declared types, since SQLite
// does not hold values to them.
func (s *Source) Query(ctx context.Context, q taskdef.Query) (*sql.Rows, error) {
	statement, err := q.Statement()
	if err != nil {
		return nil, err
	}
	rows, err := s.query(ctx, statement, q.Args)
	if err != nil {
		return nil, s.refused(err)
	}
	return rows, nil
}

// query runs a checked statement in the way that the kind of database needs.
func (s *Source) query(ctx context.Context, statement string, args []taskdef.Arg) (*sql.Rows, error) {
	if s.isSQLite {
		return querySQLite(ctx, s.db, statement, args)
	}
	return runPostgres(ctx, s.db, statement, args)
}

// A querier is a *sql.DB, or the *sql.Conn of a snapshot.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func (s *Source) refused(err error) error {
	return s.explain(err, "refused the query", "Correct the task's SQL or its parameters")
}

// Ping checks that the database can be reached and read.
func (s *Source) Ping(ctx context.Context) error {
	rows, err := s.query(ctx, "SELECT 1", nil)
	if err == nil {
		defer rows.Close()
		rows.Next()
		err = rows.Err()
	}
	if err != nil {
		return s.explain(err, "cannot be read", "Check datasource."+s.name+".url")
	}
	return nil
}

// Close frees the connections.
func (s *Source) Close() error { return s.db.Close() }

// A connectError is a failure before any of the task's SQL was seen.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

func (s *Source) explain(err error, what, advice string) error {
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("datasource %s: %w", s.name, err)
	case errors.As(err, new(connectError)):
		what, advice = "cannot be opened", "Check that the database is there, and the settings datasource."+s.name+".*"
	case isReadOnlyViolation(err):
		advice = "A task's SQL is read-only: remove what writes or locks rows"
	}
	return fmt.Errorf("datasource %s %s: %w. %s", s.name, what, err, advice)
}
