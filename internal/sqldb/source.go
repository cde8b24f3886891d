package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/problem"
	"mdmbatch/taskdef"
)

// A Source is a database that can only be read. It is safe for concurrent use.
type Source struct {
	name   string
	db     *sql.DB
	syntax taskdef.Syntax
	reader dialect.Reader
}

// OpenSource checks the datasource's settings. It connects only when first used.
func OpenSource(ds config.Datasource) (*Source, error) {
	engine, err := engineOf(ds)
	var reader dialect.Reader
	if err == nil {
		reader, err = engine.Reader(ds)
	}
	if err != nil {
		return nil, problem.Errorf("datasource.%s.url: %w", ds.Name, problem.Vouch(err))
	}
	db := sql.OpenDB(sourceConnector{reader})
	// Each query has a connection of its own, so nothing that one task sets reaches another.
	db.SetMaxIdleConns(0)
	return &Source{name: ds.Name, db: db, syntax: engine.Syntax(), reader: reader}, nil
}

// A sourceConnector marks its errors, so that they are not blamed on the query.
type sourceConnector struct{ driver.Connector }

func (c sourceConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, connectError{err}
	}
	return conn, nil
}

// Query starts q and streams its rows. To stop early, cancel ctx before closing them, or a server may
// send all the rest.
func (s *Source) Query(ctx context.Context, q taskdef.Query) (*sql.Rows, error) {
	statement, err := s.syntax.OneQuery(q.SQL)
	if err != nil {
		return nil, err
	}
	rows, err := s.db.QueryContext(ctx, statement, s.arguments(q)...)
	if err != nil {
		return nil, s.refused(err)
	}
	return rows, nil
}

func (s *Source) arguments(q taskdef.Query) []any {
	args := make([]any, len(q.Args))
	for i, arg := range q.Args {
		args[i] = s.reader.Argument(arg)
	}
	return args
}

// ColumnType says how the values of a column of Query are spelled, as input.Source asks.
func (s *Source) ColumnType(dbType string) input.ColumnType { return s.reader.ColumnType(dbType) }

// Ping checks that the database can be reached and read.
func (s *Source) Ping(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.refused(err)
	}
	return conn.Close()
}

// Close frees the connections.
func (s *Source) Close() error { return s.db.Close() }
