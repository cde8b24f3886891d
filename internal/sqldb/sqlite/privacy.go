package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	modernc "modernc.org/sqlite"

	"mdmbatch/internal/store/migrations"
)

// SQLite has no logins, and by default the task database is also the datasource of tasks. So SQLite's
// authorizer, which sees every column that a statement reads, keeps users' SQL from the tables that
// hold the records of other tasks. Users' own tables in the same file stay open.

// A Privacy is the authorizer of one connection.
type Privacy struct {
	// taskDatabases holds the schemas, such as main, that are a task database.
	taskDatabases map[string]bool
	// attached says that the list of schemas has changed since it was last read.
	attached bool
	// written holds the schemas that a statement was compiled to change.
	written map[string]bool
	// writes says that the connection may write, and so may fire the task database's own triggers.
	writes bool
}

// Protect restricts a connection for the rest of its life.
func Protect(ctx context.Context, conn *sql.Conn, writes bool) (*Privacy, error) {
	p := &Privacy{attached: true, written: map[string]bool{}, writes: writes}
	if err := p.Refresh(ctx, conn); err != nil {
		return nil, err
	}
	return p, conn.Raw(func(driverConn any) error {
		return driverConn.(modernc.AuthorizerRegisterer).RegisterAuthorizer(p.authorize)
	})
}

// Refresh looks at the databases that the last statement has attached. A task database is known by
// its tables, so no other path, link or copy of the file gets around the rule.
func (p *Privacy) Refresh(ctx context.Context, conn *sql.Conn) error {
	if !p.attached {
		return nil
	}
	files, err := attachedFiles(ctx, conn)
	if err != nil {
		return err
	}
	p.attached = false
	p.taskDatabases = map[string]bool{}
	for schema, path := range files {
		if schema != "main" {
			if err := makePrivateIfEmpty(path); err != nil {
				return err
			}
		}
		var found bool
		query := "SELECT count(*) > 0 FROM " + quote(schema) + ".sqlite_schema WHERE name IN ('mdmbatch_version', 'task_block')"
		if err := conn.QueryRowContext(ctx, query).Scan(&found); err != nil {
			return err
		}
		if found {
			p.taskDatabases[schema] = true
		}
	}
	return nil
}

// attachedFiles returns the path of each schema that lies in a file.
func attachedFiles(ctx context.Context, conn *sql.Conn) (map[string]string, error) {
	rows, err := conn.QueryContext(ctx, "PRAGMA database_list")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	files := map[string]string{}
	for rows.Next() {
		var number int
		var schema, path string
		if err := rows.Scan(&number, &schema, &path); err != nil {
			return nil, err
		}
		if path != "" {
			files[strings.ToLower(schema)] = path
		}
	}
	return files, rows.Err()
}

func (p *Privacy) authorize(action modernc.AuthorizerActionCode, first, second, schema, within string) modernc.AuthorizerReturnCode {
	first, second, schema = strings.ToLower(first), strings.ToLower(second), strings.ToLower(schema)
	denied := false
	switch action {
	case modernc.AuthRead:
		ownTrigger := p.writes && migrations.Triggers()[within]
		denied = !ownTrigger && p.hides(schema, first, second)
	case modernc.AuthAlterTable:
		// Under a new name, a table or a column would be open.
		denied = p.taskDatabases[first] && isOurTable(second)
	case modernc.AuthCreateVTable:
		denied = second == rawPages
	case modernc.AuthAttach:
		p.attached = true
	case modernc.AuthInsert, modernc.AuthUpdate, modernc.AuthDelete:
		p.written[schema] = true
	}
	if denied {
		return modernc.AuthorizerDeny
	}
	return modernc.AuthorizerOK
}

// rawPages is the virtual table that gives the bytes of any attached file.
const rawPages = "sqlite_dbpage"

// hides reports whether a column may not be read. SQLite names no schema for a count(*).
func (p *Privacy) hides(schema, table, column string) bool {
	switch {
	case table == rawPages:
		return true
	case table == "mdmbatch_marker":
		// The rejects quote records, in any database. A writer reads those of its own task.
		return column == "rejects" && !p.writes
	case len(p.taskDatabases) == 0, schema != "" && !p.taskDatabases[schema]:
		return false
	case table == "taskinstance":
		// A job may ask how other tasks stand, but these two texts can quote a record.
		return column == "reason" || column == "waiting_for"
	case table == "taskdefinition", table == "task_transition":
		return false
	}
	// The statistics of ANALYZE hold samples of every index.
	return isOurTable(table) || table == "sqlite_stat4"
}

func isOurTable(table string) bool {
	return migrations.Tables()[table] || table == "river_job"
}

// CheckAtomic refuses a transaction that has changed an attached file if a crash could commit the
// marker without that change. SQLite commits several files as one only when none of them uses WAL.
func (p *Privacy) CheckAtomic(ctx context.Context, conn *sql.Conn) error {
	files, err := attachedFiles(ctx, conn)
	if err != nil {
		return err
	}
	for schema, path := range files {
		if schema == "main" || !p.written[schema] {
			continue
		}
		for _, involved := range []string{"main", schema} {
			var mode string
			if err := conn.QueryRowContext(ctx, "PRAGMA "+quote(involved)+".journal_mode").Scan(&mode); err != nil {
				return err
			}
			if mode == "wal" || mode == "off" || mode == "memory" {
				return fmt.Errorf("the script changes the attached file %s, and a crash could lose that change, because %s has journal_mode=%s. Make the attached file the script's datasource",
					path, files[involved], mode)
			}
		}
	}
	return nil
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
