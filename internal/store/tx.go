package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"
)

// A tx runs statements, in a transaction or, for reading, outside one.
type tx struct {
	ctx   context.Context
	db    sqlx.ExtContext
	store *Store
	raw   *sql.Tx
}

// A dbError came from the database or the way to it, and not from our own rules.
type dbError struct{ error }

func (e dbError) Unwrap() error { return e.error }

func fromDB(err error) error {
	if err == nil || errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return dbError{err}
}

// Transient reports whether the same transaction may succeed later. A full disk counts: waiting for
// room loses nothing, where giving up would lose outcomes.
func (s *Store) Transient(err error) bool {
	var e dbError
	return errors.As(err, &e) && !s.dialect.permanent(e.error)
}

func (s *Store) read(ctx context.Context) *tx { return &tx{ctx: ctx, db: s.reader, store: s} }

// write runs fn in a transaction, once.
func (s *Store) write(ctx context.Context, fn func(*tx) error) error {
	defer s.dialect.turn()()
	t, err := s.writer.BeginTxx(ctx, nil)
	if err != nil {
		return fromDB(err)
	}
	defer func() { _ = t.Rollback() }()
	if err := fn(&tx{ctx: ctx, db: t, store: s, raw: t.Tx}); err != nil {
		return err
	}
	return fromDB(t.Commit())
}

// count runs a statement and returns the number of rows that it changed.
func (t *tx) count(query string, args ...any) (int64, error) {
	res, err := t.db.ExecContext(t.ctx, t.store.sql(query), args...)
	if err != nil {
		return 0, fromDB(err)
	}
	return res.RowsAffected()
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.count(query, args...)
	return err
}

func (t *tx) get(dest any, query string, args ...any) error {
	return fromDB(sqlx.GetContext(t.ctx, t.db, dest, t.store.sql(query), args...))
}

func list[T any](t *tx, query string, args ...any) ([]T, error) {
	rows := []T{}
	err := sqlx.SelectContext(t.ctx, t.db, &rows, t.store.sql(query), args...)
	return rows, fromDB(err)
}

// storable makes text fit a text column of either database: valid UTF-8 with no NUL, and of a
// bounded length.
func storable(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// The most bytes that a reason, and a record in task_failure, take. The result files hold the whole record.
const (
	maxReason        = 8 << 10
	maxFailureRecord = 64 << 10
)
