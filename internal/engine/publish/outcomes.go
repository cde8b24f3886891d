package publish

import (
	"context"
	"iter"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

// A result is a staged record with what became of it.
type result struct {
	*block.Entry
	blockNo int64
	outcome task.Outcome
	// failure is set for a record that failed or is in doubt.
	failure task.Failure
}

// A selection says which records a caller needs. It may get others too.
type selection int

const (
	allRecords selection = iota
	// problemsOnly spares reading the blocks in which every record has succeeded or was filtered.
	problemsOnly
)

// resultsOf yields the records of a step in input order. Each is valid until the next.
func resultsOf(ctx context.Context, run *store.Run, step *store.Step, wanted selection) iter.Seq2[*result, error] {
	return func(yield func(*result, error) bool) {
		if err := eachResult(ctx, run, step, wanted, func(r *result) bool { return yield(r, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// eachResult calls visit until that returns false.
func eachResult(ctx context.Context, run *store.Run, step *store.Step, wanted selection, visit func(*result) bool) error {
	counts := &step.Ledger.Counts
	hasProblems := counts.Succeeded+counts.Filtered < counts.Total
	if wanted == problemsOnly && !hasProblems {
		return nil
	}
	blocks, err := run.Blocks(ctx, step.Name)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		var failures map[int64]task.Failure
		if hasProblems {
			if failures, err = run.Failures(ctx, step.Name, b); err != nil {
				return err
			}
		}
		if wanted == problemsOnly && len(failures) == 0 && counts.Pending == 0 {
			continue
		}
		entries, err := run.Entries(ctx, step.Name, b)
		if err != nil {
			return err
		}
		r := result{blockNo: b.No}
		for i := range entries {
			r.Entry = &entries[i]
			r.findOutcome(&step.Ledger, failures)
			if !visit(&r) {
				return nil
			}
		}
	}
	return nil
}

// findOutcome reads the record's outcome from what is stored. A success has no row of its own: it is a record
// that is settled and has no failure. A failure that a restart has queued is pending again.
func (r *result) findOutcome(l *ledger.Ledger, failures map[int64]task.Failure) {
	var hasFailure bool
	r.failure, hasFailure = failures[r.No]
	switch {
	case hasFailure && !r.failure.Queued:
		r.outcome = r.failure.Outcome
	case r.State == block.Filtered:
		r.outcome = task.RecordFiltered
	case !hasFailure && l.Settled(r.No):
		r.outcome = task.RecordSucceeded
	default:
		r.outcome = task.RecordPending
	}
}
