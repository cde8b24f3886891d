package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// LoadSkipped hands the failed records of a step with none pending to the SQL writers of its onSkip.
// Markers of their own make that happen once for each pass in which a record fails. judge adds
// the verdict of each `when` to a record.
func LoadSkipped(ctx context.Context, l Loading, judge func(*record.Record) error) error {
	blocks, err := l.Run.Blocks(ctx, l.Step.Name)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		failures, err := l.Run.Failures(ctx, l.Step.Name, b)
		if err != nil {
			return err
		} else if len(failures) == 0 {
			continue
		}
		entries, err := l.Run.Entries(ctx, l.Step.Name, b)
		if err != nil {
			return err
		}
		byPass := map[int][]block.Entry{}
		for i := range entries {
			if f := failures[entries[i].No]; f.Outcome == task.RecordFailed {
				for rec := range l.Step.Facts.Layout.SkipRecords(&entries[i], f.Code, f.Reason) {
					if err := judge(rec); err != nil {
						return err
					}
					byPass[f.Pass] = append(byPass[f.Pass], block.NewEntry(block.Ready, rec))
				}
			}
		}
		for _, pass := range slices.Sorted(maps.Keys(byPass)) {
			marker := sqldb.Marker{Run: l.Key, Step: l.Step.Name + "/onSkip", Block: b.No, Pass: pass}
			if err := l.loadSkipped(ctx, marker, byPass[pass]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Loading) loadSkipped(ctx context.Context, m sqldb.Marker, entries []block.Entry) error {
	return Persist(ctx, l.Run, l.Settings, l.Log, func() error {
		rejects, err := l.Writer.Write(ctx, m, entries, sqldb.Guard{Reject: func() bool { return false }, Commit: CommitGuard(l.Owned)})
		if errors.Is(err, sqldb.ErrSkipLimit) && len(rejects) > 0 {
			return fmt.Errorf("the database refused record %d from onSkip (%s). Make its columns text and free of constraints, and restart the task", rejects[0].No, rejects[0].Code)
		}
		return err
	})
}
