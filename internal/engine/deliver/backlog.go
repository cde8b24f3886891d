package deliver

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A backlog holds the records that are not reserved, and says which is next: one whose wait is over,
// else one that was given back, else a new one.
type backlog struct {
	s       *sender
	delayed delays
	// retrying counts the records in delayed.
	retrying waitingRoom
	again    []*item
	// window holds new records, shuffled.
	window []*item
	fresh  []item
	ended  bool
	order  *order
}

func newBacklog(s *sender) backlog {
	b := backlog{s: s}
	if len(s.Requests.OrderBy) > 0 {
		b.order = newOrder(s.Requests.OrderBy)
	}
	return b
}

func (b *backlog) hungry() bool { return len(b.fresh) == 0 && !b.ended }

func (b *backlog) take(in batch) { b.fresh, b.ended = in.items, len(in.items) == 0 }

func (b *backlog) drained() bool {
	return b.ended && len(b.delayed)+len(b.again)+len(b.window) == 0
}

// full reports whether so many records wait that no new one is taken.
func (b *backlog) full() bool { return b.retrying.full() || b.order != nil && b.order.held.full() }

// behindOthers counts the records that wait for their turn in Submitter.orderBy.
func (b *backlog) behindOthers() int {
	if b.order == nil {
		return 0
	}
	return b.order.held.records
}

func (b *backlog) putBack(items []*item) { b.again = slices.Concat(items, b.again) }

// delay has a copy of the record wait, so later changes to it are not seen.
func (b *backlog) delay(it *item, until time.Time) {
	it.due = until
	heap.Push(&b.delayed, b.retrying.enter(it))
}

// next returns the record to reserve, or nil if there is none now.
func (b *backlog) next(now time.Time) *item {
	if b.s.traffic.lull.probeTurnedAway {
		if it := b.nextInLine(); it != nil {
			return it
		}
	}
	if len(b.delayed) > 0 {
		due := b.delayed[0].due
		if !due.After(now) {
			it := heap.Pop(&b.delayed).(*item)
			b.retrying.leave(it)
			return it
		}
		b.s.wakeAt(due)
	}
	return b.nextInLine()
}

// nextInLine returns a record that has no wait, or nil.
func (b *backlog) nextInLine() (it *item) {
	if len(b.again) > 0 {
		it = b.again[0]
		b.again[0] = nil // or the slice would keep the record in memory
		b.again = b.again[1:]
		return it
	}
	if len(b.window) == 0 {
		for range max(1, b.s.Settings.RandomizedWindowSize) {
			if it = b.pull(); it == nil {
				break
			}
			b.window = append(b.window, it)
		}
		rand.Shuffle(len(b.window), func(i, j int) { b.window[i], b.window[j] = b.window[j], b.window[i] })
	}
	if last := len(b.window) - 1; last >= 0 {
		it, b.window = b.window[last], b.window[:last]
	}
	return it
}

// pull returns the next new record that may be sent.
func (b *backlog) pull() *item {
	for len(b.fresh) > 0 && !b.full() && b.s.halt == nil {
		it := &b.fresh[0]
		b.fresh = b.fresh[1:]
		switch {
		case !it.send:
			b.s.Step.Ledger.Skip(it.No)
			if it.failedBefore && b.order != nil {
				b.order.noteFailed(it)
			}
		case it.passedOver:
			b.s.journal.succeed(it, nil)
		case b.order == nil:
			return it
		default:
			if blocker, mayGo := b.order.enter(it); mayGo {
				return it
			} else if blocker != 0 {
				b.failUnsent(it, blocker)
			}
		}
	}
	return nil
}

// settled lets the next record of the same order go, or fails all that wait behind this one.
func (b *backlog) settled(it *item, succeeded bool) {
	if it.lane == nil {
		return
	}
	if succeeded {
		if next := b.order.advance(it); next != nil {
			b.again = append(b.again, next)
		}
		return
	}
	for _, behind := range b.order.close(it) {
		b.failUnsent(behind, it.No)
	}
}

func (b *backlog) failUnsent(it *item, blocker int64) {
	it.lane = nil
	b.s.fail(it, it.unsentOutcome(), "EARLIER_FAILED", fmt.Sprintf(
		"not sent, because record %d, which is equal in Submitter.orderBy, did not succeed. Put that one right, and restart the failed records", blocker))
}

// delays is a heap of records by when their wait is over.
type delays []*item

func (d delays) Len() int           { return len(d) }
func (d delays) Less(i, j int) bool { return d[i].due.Before(d[j].due) }
func (d delays) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }
func (d *delays) Push(x any)        { *d = append(*d, x.(*item)) }
func (d *delays) Pop() any {
	last := (*d)[len(*d)-1]
	*d = slices.Delete(*d, len(*d)-1, len(*d))
	return last
}
