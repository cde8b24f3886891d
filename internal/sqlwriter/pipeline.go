package sqlwriter

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"mdmbatch/internal/store/block"
	"mdmbatch/record"
)

// Rules that wait for COMMIT are checked at the end of each try, where a savepoint can still undo it.
const (
	checkSQL = "SET CONSTRAINTS ALL IMMEDIATE"
	deferSQL = "SET CONSTRAINTS ALL DEFERRED; "
)

type postgresBatcher struct {
	*Writer
	conn *sql.Conn
	// names holds each sink's prepared statement. It is empty when all of them use COPY.
	names []string
}

func (postgres) batcher(ctx context.Context, conn *sql.Conn, w *Writer) (batcher, error) {
	b := &postgresBatcher{Writer: w, conn: conn}
	return b, withPgx(conn, func(c *pgx.Conn) error {
		// A statement may read what the writers before it did for the same record, so all must go in step.
		if slices.ContainsFunc(w.sinks, func(s *sink) bool { return s.copySQL == "" }) {
			for _, s := range w.sinks {
				prepared, err := c.Prepare(ctx, s.sql, s.sql)
				if err != nil {
					return err
				}
				b.names = append(b.names, prepared.Name)
			}
		}
		return c.PgConn().Exec(ctx, deferSQL+startSQL).Close()
	})
}

func (b *postgresBatcher) close() {}

func (b *postgresBatcher) reset(ctx context.Context) error {
	_, err := b.conn.ExecContext(ctx, resetSQL)
	return err
}

func (b *postgresBatcher) try(ctx context.Context, entries []block.Entry) (f *fault, err error) {
	send := b.pipeline
	if len(b.names) == 0 {
		send = b.copy
	}
	err = withPgx(b.conn, func(c *pgx.Conn) (err error) {
		if f, err = send(ctx, c.PgConn(), entries); err != nil {
			return err
		}
		if f != nil {
			return c.PgConn().Exec(ctx, undoSQL).Close()
		}
		return c.PgConn().Exec(ctx, deferSQL+keepSQL).Close()
	})
	return f, err
}

// pipeline sends a statement for each record and sink without waiting for replies.
func (b *postgresBatcher) pipeline(ctx context.Context, c *pgconn.PgConn, entries []block.Entry) (*fault, error) {
	type call struct {
		at   int
		sink *sink
	}
	var (
		batch  pgconn.Batch
		calls  []call
		rec    record.Record
		values [][]byte
		// buf is not nil, so that an empty value differs from NULL.
		buf = make([]byte, 0, 256)
	)
	for at := range entries {
		entries[at].Decode(&rec)
		for i, s := range b.sinks {
			if !b.layout.Takes(s.position, rec.Values) {
				continue
			}
			values, buf = values[:0], buf[:0]
			for j := range s.params {
				text, null, f := s.params[j].postgresValue(&rec)
				if f != nil {
					f.at = at
					return f, nil
				}
				if buf = append(buf, text...); null {
					values = append(values, nil)
				} else {
					values = append(values, buf[len(buf)-len(text):])
				}
			}
			batch.ExecPrepared(b.names[i], values, nil, nil)
			calls = append(calls, call{at, s})
		}
	}
	batch.ExecParams(checkSQL, nil, nil, nil, nil)

	var f *fault
	results, done := c.ExecBatch(ctx, &batch), 0
	for ; results.NextResult(); done++ {
		tag, err := results.ResultReader().Close()
		if err != nil {
			break
		}
		if f == nil && done < len(calls) && calls[done].sink.needsRow && tag.RowsAffected() == 0 {
			f = noRow(calls[done].at, calls[done].sink)
		}
	}
	err, at := results.Close(), late
	if done < len(calls) {
		at = calls[done].at
	}
	switch later := postgresFault(err, at); {
	case err != nil && later == nil:
		return nil, err
	case f == nil:
		return later, nil
	}
	return f, nil
}
