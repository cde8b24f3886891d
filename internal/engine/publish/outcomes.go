package publish

import (
	"context"
	"iter"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
)

// A fate is a staged record with what became of it.
type fate struct {
	*block.Entry
	block   int64
	outcome task.Outcome
	// failure is set for a record that failed or is in doubt.
	failure task.Failure
}

// fates yields the records of a step in input order. Without all, it passes over the blocks in which
// no record has a failure row or is pending.
func fates(ctx context.Context, run *store.Run, step *store.Step, all bool) iter.Seq2[*fate, error] {
	return func(yield func(*fate, error) bool) {
		l := &step.Ledger
		clean := l.Succeeded+l.Filtered == l.Total
		if clean && !all {
			return
		}
		blocks, err := run.Blocks(ctx, step.Name)
		for _, b := range blocks {
			var failures map[int64]task.Failure
			if !clean {
				if failures, err = run.Failures(ctx, step.Name, b); err != nil {
					break
				}
			}
			if !all && len(failures) == 0 && l.Pending == 0 {
				continue
			}
			var entries []block.Entry
			if entries, err = run.Entries(ctx, step.Name, b); err != nil {
				break
			}
			f := fate{block: b.No}
			for i := range entries {
				f.Entry = &entries[i]
				var hasRow bool
				switch f.failure, hasRow = failures[f.No]; {
				case hasRow && !f.failure.Queued:
					f.outcome = f.failure.Outcome
				case f.State == block.Filtered:
					f.outcome = task.RecordFiltered
				case !hasRow && l.Settled(f.No):
					f.outcome = task.RecordSucceeded
				default:
					f.outcome = task.RecordPending
				}
				if !yield(&f, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
