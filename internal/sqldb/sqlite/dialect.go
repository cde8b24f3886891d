// Package sqlite is SQLite as a datasource. It also makes and names the file of a task database.
package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	modernc "modernc.org/sqlite"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/taskdef"
)

const scheme = "sqlite:"

// Path returns the file that a sqlite: URL names.
func Path(url string) string { return strings.TrimPrefix(url, scheme) }

// Dialect implements dialect.Dialect.
type Dialect struct{}

// Serves implements dialect.Dialect.
func (Dialect) Serves(url string) bool { return strings.HasPrefix(url, scheme) }

// Syntax implements dialect.Dialect.
func (Dialect) Syntax() taskdef.Syntax {
	return taskdef.Syntax{
		Quotes: []taskdef.Quote{
			{Open: "'", Close: "'"},
			{Open: `"`, Close: `"`, Name: true},
			{Open: "`", Close: "`", Name: true},
			{Open: "[", Close: "]", Name: true},
		},
		Parameter: dialect.DollarParameter,
	}
}

// MissingFile implements dialect.Dialect.
func (Dialect) MissingFile(url string) string {
	if _, err := os.Stat(Path(url)); errors.Is(err, fs.ErrNotExist) {
		return Path(url)
	}
	return ""
}

// SingleWriter implements dialect.Dialect.
func (Dialect) SingleWriter() bool { return true }

// Without this option, a mistyped "column" is taken for a string and becomes every record's value.
const strictQuotes = "_dqs=0"

// Reader implements dialect.Dialect.
func (Dialect) Reader(ds config.Datasource) (dialect.Reader, error) {
	path := Path(ds.URL)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the SQLite file %s does not exist. Correct the path", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file. Name the SQLite database's file", path)
	}
	connector, err := modernc.NewConnector(URI(path) + "?mode=ro&" + strictQuotes + "&_pragma=busy_timeout(10000)&_pragma=query_only(1)")
	return reader{connector}, err
}

// Writer implements dialect.Dialect. The journal mode stays the choice of the file's owner.
func (Dialect) Writer(ds config.Datasource, _ time.Duration) (dialect.Writer, error) {
	path := Path(ds.URL)
	connector, err := modernc.NewConnector(URI(path) + "?" + strictQuotes + "&_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	return writer{connector, path}, err
}
