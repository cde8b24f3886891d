package datasource

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"

	"mdmbatch/input"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// A snapshot is one transaction, in which several queries can be under way.
type snapshot struct {
	source  *Source
	ctx     context.Context
	cancel  context.CancelFunc
	conn    *sql.Conn
	cursors int
}

func (s *Source) snapshot(ctx context.Context) (*snapshot, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.refused(connectError{err})
	}
	snap := &snapshot{source: s, conn: conn}
	snap.ctx, snap.cancel = context.WithCancel(ctx)
	// A PostgreSQL connection starts in its transaction. Its cursors are read to their ends.
	start := "SET LOCAL cursor_tuple_fraction = 1"
	if s.isSQLite {
		start = "BEGIN"
	}
	if err := snap.exec(start, nil); err != nil {
		return nil, errors.Join(err, snap.Close())
	}
	return snap, nil
}

// Close ends the queries and the transaction.
func (s *snapshot) Close() error {
	s.cancel()
	// What the driver then reports is the echo of that cancellation.
	_ = s.conn.Close()
	return nil
}

func (s *snapshot) exec(statement string, args []taskdef.Arg) error {
	rows, err := s.run(statement, args)
	if err != nil {
		return err
	}
	defer rows.Close()
	rows.Next()
	return rows.Err()
}

func (s *snapshot) run(statement string, args []taskdef.Arg) (*sql.Rows, error) {
	run := runPostgres
	if s.source.isSQLite {
		run = runSQLite
	}
	rows, err := run(s.ctx, s.conn, statement, args)
	if err != nil {
		return nil, s.source.refused(err)
	}
	return rows, nil
}

// read spells a query's rows as input.DB does. They end with the snapshot, not with the reader.
func (s *snapshot) read(rows *sql.Rows) (input.Reader, error) {
	return input.DB(s.ctx, input.Source{Query: func(context.Context) (*sql.Rows, error) { return rows, nil }})
}

// A queryColumn is what the database says of a column.
type queryColumn struct {
	name string
	// dbType is PostgreSQL's name for the type, or the type that a SQLite table declares.
	dbType string
}

// describe returns a statement's columns without running it.
func (s *snapshot) describe(statement string, args []taskdef.Arg) (record.Schema, []queryColumn, error) {
	var columns []queryColumn
	probe := "SELECT * FROM (" + statement + "\n) mdmbatch_rows"
	if s.source.isSQLite {
		infos, err := sqliteColumns(s.ctx, s.conn, statement)
		if err != nil {
			return nil, nil, s.source.refused(err)
		}
		for _, info := range infos {
			columns = append(columns, queryColumn{info.Name, strings.ToUpper(info.DeclType)})
		}
		probe = enclose(statement, infos)
	}
	rows, err := s.run(probe+" LIMIT 0", args)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	for _, t := range types[len(columns):] {
		columns = append(columns, queryColumn{t.Name(), t.DatabaseTypeName()})
	}
	r, err := s.read(rows)
	if err != nil {
		return nil, nil, err
	}
	return r.Schema(), columns, r.Close()
}

// A row is one that a cursor has read.
type row struct {
	values []record.Value
	size   int
	reject *record.Reject
	// parent is the place of a child's parent in its batch.
	parent int
}

// A cursor reads one query after another, in batches. SQLite can step through several queries at once.
// PostgreSQL must finish each answer first, and so gets a FETCH for each batch.
type cursor struct {
	*snapshot
	name     string
	declared bool
	// count is how many rows the next FETCH asks for. It follows their size.
	count  int
	reader input.Reader
	done   bool
}

func (s *snapshot) newCursor() cursor {
	s.cursors++
	return cursor{snapshot: s, name: fmt.Sprintf("mdmbatch_%d", s.cursors), count: 16}
}

func (c *cursor) open(statement string, args []taskdef.Arg) error {
	c.done = false
	if c.source.isSQLite {
		columns, err := sqliteColumns(c.ctx, c.conn, statement)
		if err != nil {
			return c.source.refused(err)
		}
		return c.start(enclose(statement, columns), args)
	}
	if c.declared {
		if err := c.exec("CLOSE "+c.name, nil); err != nil {
			return err
		}
	}
	c.declared = true
	return c.exec("DECLARE "+c.name+" NO SCROLL CURSOR FOR "+statement, args)
}

func (c *cursor) start(statement string, args []taskdef.Arg) error {
	if c.reader != nil {
		if err := c.reader.Close(); err != nil {
			return err
		}
	}
	rows, err := c.run(statement, args)
	if err != nil {
		return err
	}
	c.reader, err = c.snapshot.read(rows)
	return err
}

// read appends the next batch, which is empty after the last row.
func (c *cursor) read(batch []row) ([]row, error) {
	if c.done {
		return batch, nil
	}
	stepping := c.source.isSQLite
	if !stepping {
		if err := c.start(fmt.Sprintf("FETCH %d FROM %s", c.count, c.name), nil); err != nil {
			return nil, err
		}
	}
	size := 0
	for !stepping || len(batch) < batchRows && size < batchBytes {
		rec := record.Record{Values: make([]record.Value, 0, len(c.reader.Schema())+1)}
		err := c.reader.Read(&rec)
		if errors.Is(err, io.EOF) {
			c.done = stepping || len(batch) < c.count
			break
		}
		r := row{values: rec.Values}
		if err != nil && !errors.As(err, &r.reject) {
			return nil, err
		}
		for _, v := range r.values {
			r.size += len(v.Text)
		}
		batch, size = append(batch, r), size+r.size
	}
	if len(batch) > 0 {
		c.count = max(1, min(batchRows, 8*c.count, batchBytes/(size/len(batch)+1)))
	}
	return batch, nil
}
