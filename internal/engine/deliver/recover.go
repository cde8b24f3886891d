package deliver

import (
	"context"

	"mdmbatch/internal/daemon/metrics"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// Recover closes the records that a dead run left open, and returns how many are now in doubt.
func Recover(ctx context.Context, run *store.Run, step *store.Step, idempotent bool) (int64, error) {
	if len(step.Ledger.Open) == 0 {
		return 0, nil
	}
	inDoubt := step.Ledger.Recover(idempotent)
	blocks, err := run.Blocks(ctx, step.Name)
	if err != nil {
		return 0, err
	}
	j := newJournal(run, step, nil, metrics.Meter{})
	for _, b := range blocks {
		if !inDoubt.Overlaps(b.Records()) {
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
			if inDoubt.Has(e.No) {
				j.note(&item{Entry: e, block: b.No, pass: max(1, earlier[e.No].Pass)}, task.RecordInDoubt, "CRASH",
					"its node stopped after it was reserved and before its outcome was stored, so it may have been sent. Look it up in the target, then run `mdmbatch resolve`")
			}
		}
	}
	return inDoubt.Len(), run.Commit(ctx, j.take())
}
