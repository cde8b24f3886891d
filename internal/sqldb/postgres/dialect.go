// Package postgres is PostgreSQL as a datasource, through pgx.
package postgres

import (
	"strings"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/internal/sqldb/postgres/connect"
	"mdmbatch/taskdef"
)

// Dialect implements dialect.Dialect.
type Dialect struct{}

// Serves implements dialect.Dialect.
func (Dialect) Serves(rawURL string) bool {
	scheme, _, _ := strings.Cut(rawURL, "://")
	return scheme == "postgres" || scheme == "postgresql" || scheme == "jdbc:postgresql"
}

// Syntax implements dialect.Dialect. Every transaction sets standard_conforming_strings, so that the
// server reads quotes in the same way.
func (Dialect) Syntax() taskdef.Syntax {
	return taskdef.Syntax{
		Quotes: []taskdef.Quote{
			{Open: "'", Close: "'"},
			{Open: "E'", Close: "'", Backslash: true},
			{Open: `"`, Close: `"`, Name: true},
		},
		DollarQuotes:   true,
		NestedComments: true,
		Parameter:      dialect.DollarParameter,
	}
}

// MissingFile implements dialect.Dialect.
func (Dialect) MissingFile(string) string { return "" }

// SingleWriter implements dialect.Dialect.
func (Dialect) SingleWriter() bool { return false }

// Reader implements dialect.Dialect.
func (Dialect) Reader(ds config.Datasource) (dialect.Reader, error) {
	server, err := connect.NewServer(ds.URL, ds.User, ds.Password, nil)
	return reader{server}, err
}

// Writer implements dialect.Dialect.
func (Dialect) Writer(ds config.Datasource, idleLimit time.Duration) (dialect.Writer, error) {
	server, err := connect.NewServer(ds.URL, ds.User, ds.Password, nil)
	return writer{server, idleLimit}, err
}
