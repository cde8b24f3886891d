package sqldb

import (
	"context"

	"mdmbatch/problem"
)

// ColumnNames returns the columns of a table that can be written. A table that is not there has none.
func (t *Target) ColumnNames(ctx context.Context, table string) ([]string, error) {
	// Connecting would make the file.
	if t.engine.MissingFile(t.settings.URL) != "" {
		return nil, nil
	}
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return nil, t.explain(ctx, err)
	}
	defer conn.Close()
	described, err := t.writer.DescribeTable(ctx, conn, table)
	if err != nil {
		return nil, problem.Errorf("table %s: %w", table, t.explain(ctx, err))
	}
	var names []string
	for _, c := range described.Columns {
		names = append(names, c.Name)
	}
	return names, nil
}
