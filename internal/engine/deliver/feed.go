package deliver

import (
	"context"
	"slices"
	"time"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// An item is a staged record on its way through one run.
type item struct {
	block.Entry
	block int64
	pass  int
	// send is false for a record that is only passed by. failedBefore then says that it has a failure row.
	send, failedBefore bool
	// requeued marks a record whose failure row goes if it succeeds.
	requeued bool
	// doubted marks a record that an earlier request may have applied.
	doubted bool
	// passedOver marks a record that the submit writer's `when` does not take.
	passedOver bool
	probe      bool

	// notApplied counts the attempts that were not applied, and retries those that Submitter.retries bounds.
	notApplied, retries int
	// refusals is nil until the target turns the record away.
	refusals *refusals
	due      time.Time
	lane     *lane
}

// unsentOutcome is the outcome of a record that this run gives up without sending it.
func (it *item) unsentOutcome() task.Outcome {
	if it.doubted {
		return task.RecordInDoubt
	}
	return task.RecordFailed
}

// A batch is the items of one block. One with none is the last.
type batch struct {
	items []item
	err   error
}

func newFeeder(run *store.Run, step *store.Step) feeder {
	// A first run has no failure rows but those of Stage, which the blocks show too.
	return feeder{run: run, step: step.Name, unsent: slices.Clone(step.Ledger.Unsent), fresh: step.CommitNo == 0 && step.Pass == 1}
}

// feed reads ahead the blocks that hold anything to deliver.
func (f feeder) feed(ctx context.Context) <-chan batch {
	out := make(chan batch)
	put := func(b batch) bool {
		select {
		case out <- b:
			return true
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		blocks, err := f.run.Blocks(ctx, f.step)
		for _, b := range blocks {
			var items []item
			if items, err = f.load(ctx, b); err != nil || len(items) > 0 && !put(batch{items: items}) {
				break
			}
		}
		put(batch{err: err})
	}()
	return out
}

type feeder struct {
	run            *store.Run
	step           string
	unsent         ledger.Set
	fresh, ordered bool
	// takes is nil when every record is to be sent.
	takes func([]record.Value) bool
}

func (f *feeder) load(ctx context.Context, b store.Block) (items []item, err error) {
	var failures map[int64]task.Failure
	if !f.fresh {
		if failures, err = f.run.Failures(ctx, f.step, b); err != nil {
			return nil, err
		}
	}
	needed := f.unsent.Overlaps(b.Records())
	for _, failure := range failures {
		needed = needed || failure.Queued || f.ordered
	}
	if !needed {
		return nil, nil
	}
	entries, err := f.run.Entries(ctx, f.step, b)
	if err != nil {
		return nil, err
	}
	var rec record.Record
	items = make([]item, 0, len(entries))
	for _, e := range entries {
		it := item{Entry: e, block: b.No, pass: 1}
		unsent := f.unsent.Has(e.No)
		if failure, ok := failures[e.No]; ok {
			it.pass, it.requeued, it.doubted = failure.Pass, true, failure.Outcome == task.RecordInDoubt
			it.send, it.failedBefore = failure.Queued, !failure.Queued
		} else {
			it.send, it.failedBefore = unsent && e.State == block.Ready, e.State == block.Rejected || e.State == block.Broken
		}
		if it.send && f.takes != nil {
			e.Decode(&rec)
			it.passedOver = !f.takes(rec.Values)
		}
		if it.send || unsent || it.failedBefore && f.ordered {
			items = append(items, it)
		}
	}
	return items, nil
}
