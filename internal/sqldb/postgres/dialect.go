// Package postgres is PostgreSQL as a datasource, through pgx.
package postgres

import (
	"net/url"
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

// DatabaseName implements dialect.Dialect.
func (Dialect) DatabaseName(rawURL, _ string) string {
	_, rest, _ := strings.Cut(rawURL, "://")
	rest, query, _ := strings.Cut(rest, "?")
	rest = rest[strings.LastIndex(rest, "@")+1:]
	hosts, database, _ := strings.Cut(rest, "/")
	name := "postgres://" + strings.TrimSuffix(strings.ToLower(hosts), ":5432") + "/" + database

	// These parameters can name the database too.
	given, _ := url.ParseQuery(query)
	naming := url.Values{}
	for _, parameter := range []string{"host", "hostaddr", "port", "dbname", "service"} {
		if given.Has(parameter) {
			naming[parameter] = given[parameter]
		}
	}
	if len(naming) > 0 {
		name += "?" + naming.Encode()
	}
	return name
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
