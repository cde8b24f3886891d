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
	batches := newFeeder(run, step).feed(ctx)
	for {
		var b batch
		select {
		case b = <-batches:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if b.err != nil || len(b.items) == 0 || b.items[0].No > d.Last {
			return b.err
		}
		for i := range b.items {
			if it := &b.items[i]; !it.send {
				step.Ledger.Skip(it.No)
			} else if it.No <= d.Last {
				it.pass = max(it.pass, d.Pass)
				j.fail(it, task.RecordInDoubt, store.RestoredCode, d.Reason)
			}
		}
		if err := run.Commit(ctx, j.take()); err != nil {
			return err
		}
	}
}
