package deliver

import (
	"context"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

var errCrashed = problem.Errorf("its node stopped after it was reserved and before its outcome was stored, so it may have been sent. "+
	"Look it up in the target, then %v", problem.DoResolve.Say("run `mdmbatch resolve`"))

// closeOpen closes the records that a dead run left open, and returns how many are now in doubt.
// With an idempotent target there are none: they are queued to be sent again.
func closeOpen(ctx context.Context, run *store.Run, step *store.Step, idempotent bool) (int64, error) {
	if len(step.Ledger.Open) == 0 {
		return 0, nil
	}
	open := step.Ledger.Recover()
	blocks, err := run.Blocks(ctx, step.Name)
	if err != nil {
		return 0, err
	}
	j := newJournal(run, step, nil, nil)
	for _, b := range blocks {
		if !open.Overlaps(b.Records()) {
			continue
		}
		entries, err := run.Entries(ctx, step.Name, b)
		if err != nil {
			return 0, err
		}
		earlier, err := run.Failures(ctx, step.Name, b)
		if err != nil {
			return 0, err
		}
		for _, e := range entries {
			if !open.Has(e.No) {
				continue
			}
			rec := &stagedRecord{Entry: e, block: b.No, pass: max(1, earlier[e.No].Pass)}
			if idempotent {
				j.doubt(rec, "CRASH", errCrashed)
			} else {
				j.fail(rec, task.RecordInDoubt, "CRASH", errCrashed)
			}
		}
	}
	progress := j.take()
	return int64(len(progress.Failures)), run.Commit(ctx, progress)
}
