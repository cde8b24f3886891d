package sqlwriter

import (
	"cmp"
	"context"
	"database/sql"

	"mdmbatch/taskdef"
	"mdmbatch/template"
)

// Script runs the statements of a script in one transaction with m, unless m is there already.
// Messages call it name. An error of beforeCommit, which may be nil, rolls back and is returned as it is.
func (t *Target) Script(ctx context.Context, m Marker, name, script string, src template.Sources, beforeCommit func() error) error {
	statements, err := taskdef.BindScript(name, script, src)
	if err != nil {
		return err
	}
	if err := t.ensureMarkerTable(ctx); err != nil {
		return err
	}
	// A script's settings and temporary tables end with its connection.
	return t.transact(ctx, false, func(conn *sql.Conn) error {
		if fresh, err := t.claim(ctx, conn, m); !fresh {
			return cmp.Or(err, errCommittedBefore)
		}
		exec, check, err := t.script(ctx, conn)
		if err != nil {
			return t.explain(ctx, err)
		}
		for _, s := range statements {
			if err := exec(s); err != nil {
				return taskdef.At{File: name, Line: s.Line}.Errorf("%w", t.explain(ctx, err))
			}
		}
		if err := cmp.Or(check(), t.checkDurable(ctx, conn)); err != nil {
			return t.explain(ctx, err)
		}
		if beforeCommit == nil {
			return nil
		}
		return beforeCommit()
	})
}
