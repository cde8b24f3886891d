package deliver

import (
	"context"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// A Doubt says which pending records may have gone without the database knowing of it.
type Doubt struct {
	// Last is the number of the last such record.
	Last int64
	// Pass is the lowest pass that they are given.
	Pass   int
	Reason string
}

// PutInDoubt settles pending records as in doubt, a block at a time. It can be repeated after a crash.
func PutInDoubt(ctx context.Context, run *store.Run, step *store.Step, d Doubt) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	j := newJournal(run, step, nil, nil)
	blocks := newFeeder(run, step).feed(ctx)
	for {
		var b fedBlock
		select {
		case b = <-blocks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if b.err != nil || len(b.records) == 0 || b.records[0].No > d.Last {
			return b.err
		}
		for i := range b.records {
			if rec := &b.records[i]; !rec.send {
				step.Ledger.Skip(rec.No)
			} else if rec.No <= d.Last {
				rec.pass = max(rec.pass, d.Pass)
				j.fail(rec, task.RecordInDoubt, store.RestoredCode, d.Reason)
			}
		}
		if err := run.Commit(ctx, j.take()); err != nil {
			return err
		}
	}
}
