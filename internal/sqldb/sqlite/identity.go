package sqlite

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb/dialect"
)

// DatabaseName implements dialect.Dialect.
func (Dialect) DatabaseName(ds config.Datasource, home string) string {
	path := Path(ds.URL)
	if !filepath.IsAbs(path) {
		path = filepath.Join(home, path)
	}
	path = followLinks(path)
	// A file in the home is the same database after the home has moved.
	if inHome, err := filepath.Rel(followLinks(home), path); err == nil && filepath.IsLocal(inHome) {
		path = inHome
	}
	return scheme + filepath.ToSlash(path)
}

// Addresses implements dialect.Dialect.
func (d Dialect) Addresses(ds config.Datasource, home string) []string {
	return []string{d.DatabaseName(ds, home)}
}

// followLinks returns a path without symbolic links. A file that a script has yet to create gets the
// path that it will have then.
func followLinks(path string) string {
	// Links may form a circle.
	const mostLinks = 40
	for range mostLinks {
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			break
		}
		path = filepath.Join(folder, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return filepath.Clean(path)
}

// Locate has nothing to ask, since a file has only one place for a table.
func (writer) Locate(context.Context, *sql.DB) (dialect.Location, error) {
	return dialect.Location{MarkerTable: dialect.MarkerTable}, nil
}
