//go:build linux

package main

import (
	"context"
	"fmt"
)

// runLarge shows whether time grows linearly and memory stays flat.
func runLarge(ctx context.Context, r *rig, s *section) error {
	rows := r.count(fullRows)
	type pair struct{ small, large *contender }
	var pairs []pair
	for _, db := range r.databases {
		source, err := r.newDatabase(db)
		if err != nil {
			return err
		}
		if err := execSQL(ctx, source, entityTable("small", rows), entityTable("large", 10*rows)); err != nil {
			return err
		}
		fromCSV := func(size string, rows int) *contender {
			return r.mdmbatch(s, ", CSV, "+size, load{db: db, rows: rows, model: delayed(0)})
		}
		fromSQL := func(size string, rows int) *contender {
			return r.mdmbatch(s, ", SQL, "+size, load{
				db: db, rows: rows, model: delayed(0),
				query:    "SELECT entity_id, entity_type FROM " + size,
				settings: map[string]string{"datasource.default.url": source},
			})
		}
		pairs = append(pairs,
			pair{fromCSV("small", rows), fromCSV("large", 10*rows)},
			pair{fromSQL("small", rows), fromSQL("large", 10*rows)})
	}
	if err := s.measure(ctx); err != nil {
		return err
	}
	for _, p := range pairs {
		s.addFinding(p.large.name+": time ÷ that of small", p.large.seconds()/p.small.seconds(), atMost(11))
		s.addFinding(p.small.name+": peak MiB", p.small.peakMiB(), atMost(80))
		s.addFinding(p.large.name+": peak MiB", p.large.peakMiB(), atMost(80))
	}
	return nil
}

func entityTable(name string, rows int) string {
	return fmt.Sprintf("CREATE TABLE %s AS %s SELECT i AS entity_id, CAST('%s' AS TEXT) AS entity_type FROM n", name, series(rows), entityType)
}
