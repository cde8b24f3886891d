package deliver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// skipTables is the SQL writers of a step's onSkip, of which there may be none. They get the failed records
// once nothing is pending. Markers of their own make that happen once for each pass in which a record fails.
type skipTables struct{ sqlWriters }

func (s *skipTables) check(stop context.Context, in Input) error {
	skips, err := transform.CompileSkips(s.Plan.Spec.OnSkip, in.Layout, in.Context, s.Plan.Functions())
	if err != nil {
		return err
	}
	if s.Plan.SkipDatasource == nil || len(in.Layout.Fields) == 0 {
		return nil
	}
	in.Layout = &skips.Layout
	return s.prepare(stop, s.Plan.SkipDatasource, s.Plan.Spec.OnSkip, in)
}

func (s *skipTables) deliver(ctx, stop context.Context, step *store.Step, writers *plan.Writers) error {
	if s.writer == nil || step.Ledger.Failed == 0 {
		return nil
	}
	guard := siteGuard{s.Assignment, step, s.target, &step.Facts.SkipSite, s.Plan.Systems().Skips, skipMarkerStep(step)}
	if err := guard.enter(ctx, stop, false); err != nil {
		return err
	}
	wrote, err := s.writeFailed(stop, step, writers)
	switch {
	case wrote && !guard.site.Marked && step.Facts.RejectsKey == "":
		// The ledger says nothing of these tables, so the site must tell that markers are there.
		guard.site.Marked = true
		return cmp.Or(err, s.Run.Save(ctx, step))
	case !wrote && err != nil:
		guard.leaveIfUnused(ctx, stop)
	}
	return err
}

func skipMarkerStep(step *store.Step) string { return step.Name + "/onSkip" }

// writeFailed writes the failed records of every block, and reports whether any block is committed.
func (s *skipTables) writeFailed(stop context.Context, step *store.Step, writers *plan.Writers) (wrote bool, err error) {
	blocks, err := s.Run.Blocks(stop, step.Name)
	if err != nil {
		return wrote, err
	}
	for _, b := range blocks {
		byPass, err := s.failedByPass(stop, step, b, writers)
		if err != nil {
			return wrote, err
		}
		for _, pass := range slices.Sorted(maps.Keys(byPass)) {
			marker := sqldb.Marker{Run: s.roundKey(step), Step: skipMarkerStep(step), Block: b.No, Pass: pass}
			if pass == 0 && step.Facts.RejectsKey != "" {
				marker.Run = step.Facts.RejectsKey
			}
			if err := s.write(stop, marker, byPass[pass]); err != nil {
				return wrote, err
			}
			wrote = true
		}
	}
	return wrote, nil
}

// failedByPass returns the failed records of a block as onSkip sees them, by the pass in which they failed.
func (s *skipTables) failedByPass(ctx context.Context, step *store.Step, b store.Block, writers *plan.Writers) (map[int][]block.Entry, error) {
	failures, err := s.Run.Failures(ctx, step.Name, b)
	if err != nil || len(failures) == 0 {
		return nil, err
	}
	entries, err := s.Run.Entries(ctx, step.Name, b)
	if err != nil {
		return nil, err
	}
	byPass := map[int][]block.Entry{}
	for i := range entries {
		failure := failures[entries[i].No]
		if failure.Outcome != task.RecordFailed {
			continue
		}
		for rec := range step.Facts.Layout.SkipRecords(&entries[i], failure.Code, failure.Reason) {
			// This adds to the record whether each writer's `when` takes it.
			if err := writers.Skips.Judge(rec); err != nil {
				return nil, err
			}
			byPass[failure.Pass] = append(byPass[failure.Pass], block.NewEntry(block.Ready, rec))
		}
	}
	return byPass, nil
}

// write commits failed records. The database may refuse none, since such a record would have nowhere left to go.
func (s *skipTables) write(stop context.Context, marker sqldb.Marker, entries []block.Entry) error {
	guard := sqldb.Guard{Reject: func() bool { return false }, Commit: s.checkOwned}
	return s.keepTrying(stop, func() error {
		rejects, err := s.writer.Write(stop, marker, entries, guard)
		if errors.Is(err, sqldb.ErrSkipLimit) && len(rejects) > 0 {
			return problem.Errorf("the database refused record %d from onSkip (%s). Make its columns text and free of constraints, and restart the task", rejects[0].No, rejects[0].Code)
		}
		return err
	})
}
