package sqldb

import (
	"context"
	"database/sql"

	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// Script runs the statements of a script in one transaction with m, unless m is there already.
// Messages call it name. An error of beforeCommit, which may be nil, rolls back and is returned as it is.
func (t *Target) Script(ctx context.Context, m Marker, name, script string, src template.Sources, beforeCommit func() error) error {
	statements, err := t.engine.Syntax().BindScript(name, script, src)
	if err != nil {
		return err
	}
	run := func(conn *sql.Conn) error {
		for _, statement := range statements {
			if err := t.writer.Exec(ctx, conn, statement); err != nil {
				return taskdef.At{File: name, Line: statement.Line}.Errorf("%w", t.explain(ctx, err))
			}
		}
		return nil
	}
	// A script's settings and temporary tables must end with it.
	_, err = t.runOnce(ctx, transaction{marker: m, do: run, beforeCommit: beforeCommit, leavesState: true})
	return err
}
