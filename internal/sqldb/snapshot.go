package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"

	"mdmbatch/input"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/record"
)

// A batch of rows ends at whichever of these it reaches first.
const (
	batchRows  = 1000
	batchBytes = 2 << 20
)

// A snapshot is one connection, on which several queries can be under way.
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
		return nil, s.refused(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	return &snapshot{source: s, ctx: ctx, cancel: cancel, conn: conn}, nil
}

// Close ends the queries and the transaction.
func (s *snapshot) Close() error {
	s.cancel()
	// Any error that the driver reports now comes from that cancellation.
	_ = s.conn.Close()
	return nil
}

// describe returns the columns of a query, and the fields that they become.
func (s *snapshot) describe(query string, args []any) ([]dialect.QueryColumn, record.Schema, error) {
	columns, err := s.source.reader.Describe(s.ctx, s.conn, query, args)
	if err != nil {
		return nil, nil, s.source.refused(err)
	}
	schema := make(record.Schema, len(columns))
	for i, column := range columns {
		schema[i] = record.Field{Name: column.Name, Kind: s.source.ColumnType(column.DBType).Kind}
	}
	return columns, schema, input.CheckQueryColumns(schema)
}

// A row is one that a cursor has read.
type row struct {
	values []record.Value
	size   int
	reject *record.Reject
	// parent is the position of a child's parent in its batch.
	parent int
}

// A cursor reads one query after another, in batches.
type cursor struct {
	snapshot *snapshot
	engine   dialect.Cursor
	// count is how many rows to ask for next. It follows their size.
	count int
	// rows is nil until the engine has been asked for some.
	rows input.Reader
	// hasAll says that rows holds the whole result, and not just one batch of it.
	hasAll bool
	done   bool
}

func (s *snapshot) newCursor() *cursor {
	s.cursors++
	name := fmt.Sprintf("mdmbatch_%d", s.cursors)
	return &cursor{snapshot: s, engine: s.source.reader.NewCursor(s.conn, name), count: 16}
}

func (c *cursor) open(query string, args []any) error {
	c.closeRows()
	c.done = false
	if err := c.engine.Open(c.snapshot.ctx, query, args); err != nil {
		return c.snapshot.source.refused(err)
	}
	return nil
}

func (c *cursor) closeRows() {
	if c.rows != nil {
		_ = c.rows.Close()
		c.rows = nil
	}
}

func (c *cursor) askForRows() error {
	source := c.snapshot.source
	rows, all, err := c.engine.Next(c.snapshot.ctx, c.count)
	if err != nil {
		return source.refused(err)
	}
	// The rows keep the context of the snapshot, so closing their reader cancels nothing else.
	query := func(context.Context) (*sql.Rows, error) { return rows, nil }
	c.hasAll = all
	c.rows, err = input.DB(c.snapshot.ctx, input.Source{Query: query, ColumnType: source.ColumnType})
	return err
}

// read appends the next batch, which is empty after the last row.
func (c *cursor) read(batch []row) ([]row, error) {
	if c.done {
		return batch, nil
	}
	if c.rows == nil {
		if err := c.askForRows(); err != nil {
			return nil, err
		}
	}
	size := 0
	for !c.hasAll || len(batch) < batchRows && size < batchBytes {
		next, err := c.readRow()
		if err == io.EOF { //nolint:errorlint // The error of a connection that was cut may wrap io.EOF.
			c.done = c.hasAll || len(batch) < c.count
			c.closeRows()
			break
		}
		if err != nil {
			return nil, err
		}
		batch = append(batch, next)
		size += next.size
	}
	if len(batch) > 0 {
		rowsThatFit := batchBytes / (size/len(batch) + 1)
		c.count = max(1, min(batchRows, 8*c.count, rowsThatFit))
	}
	return batch, nil
}

func (c *cursor) readRow() (row, error) {
	// The spare place saves a copy when the row gets a list.
	rec := record.Record{Values: make([]record.Value, 0, len(c.rows.Schema())+1)}
	err := c.rows.Read(&rec)
	next := row{values: rec.Values}
	if err != nil {
		reject, isReject := errors.AsType[*record.Reject](err)
		if !isReject {
			return row{}, err
		}
		next.reject = reject
	}
	for _, value := range next.values {
		next.size += len(value.Text)
	}
	return next, nil
}
