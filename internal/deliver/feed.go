package deliver

import (
	"context"
	"slices"
	"time"

	"mdmbatch/internal/block"
	"mdmbatch/internal/ledger"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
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
	probe    bool

	refusals, retries int
	due               time.Time
	lane              *lane
}

// A batch is the items of one block. One with none is the last.
type batch struct {
	items []item
	err   error
}

// feed reads ahead the blocks that hold anything to send.
func feed(ctx context.Context, d Delivery) <-chan batch {
	f := feeder{run: d.Run, step: d.Step.Name, unsent: slices.Clone(d.Step.Ledger.Unsent), ordered: len(d.Requests.OrderBy) > 0,
		// A first run has no failure rows but those of Stage, which the blocks show too.
		fresh: d.Step.CommitNo == 0 && d.Step.Pass == 1}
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
	items = make([]item, 0, len(entries))
	for _, e := range entries {
		it := item{Entry: e, block: b.No, pass: 1}
		unsent := f.unsent.Has(e.No)
		if failure, ok := failures[e.No]; ok {
			it.pass, it.requeued = failure.Pass, true
			it.send, it.failedBefore = failure.Queued, !failure.Queued
		} else {
			it.send, it.failedBefore = unsent && e.State == block.Ready, e.State == block.Rejected
		}
		if it.send || unsent || it.failedBefore && f.ordered {
			items = append(items, it)
		}
	}
	return items, nil
}
