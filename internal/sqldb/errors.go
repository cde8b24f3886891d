package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
)

type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// Transient reports whether repeating the call may succeed: after a lost connection, a server that is
// down, a deadlock, a serialization failure or a lock that was not had in time. Repeating is always safe.
func Transient(err error) bool { return errors.As(err, new(transientError)) }

// mark makes err transient if the failure behind it is.
func mark(err error, failure dialect.Failure) error {
	if failure.Transient || errors.Is(failure.Err, driver.ErrBadConn) || errors.Is(failure.Err, sql.ErrConnDone) {
		return transientError{err}
	}
	return err
}

// explain words an error of the database. Every one that leaves a Target passes through here.
func (t *Target) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return problem.Errorf("datasource %s: %w", t.settings.Name, ctx.Err())
	}
	failure := t.writer.Classify(err)
	if failure.Advice != "" {
		return mark(problem.Errorf("datasource %s: %w. %s", t.settings.Name, failure.Err, failure.Advice), failure)
	}
	return mark(problem.Errorf("datasource %s: %w", t.settings.Name, failure.Err), failure)
}

// A connectError is a failure before any of the task's SQL was seen.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// refused words an error of a query.
func (s *Source) refused(err error) error {
	return s.explain(err, "refused the query", "Correct the task's SQL or its parameters")
}

// explain says what happened and gives the advice, unless it knows better.
func (s *Source) explain(err error, what, advice string) error {
	failure := s.reader.Classify(err)
	switch {
	case errors.Is(err, context.Canceled):
		return problem.Errorf("datasource %s: %w", s.name, err)
	case errors.As(err, new(connectError)):
		failure.Err = problem.Vouch(failure.Err)
		what = "cannot be opened"
		advice = "Check that the database is there, and the settings datasource." + s.name + ".*"
	case errors.Is(err, context.DeadlineExceeded):
		return transientError{problem.Errorf("datasource %s: %w", s.name, err)}
	}
	return mark(problem.Errorf("datasource %s %s: %w. %s", s.name, what, failure.Err, cmp.Or(failure.Advice, advice)), failure)
}
