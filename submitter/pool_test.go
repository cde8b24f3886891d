package submitter

import (
	"errors"
	"strconv"
	"sync"
	"testing"
)

// A barrier answers no request until all that it expects are in flight.
type barrier struct{ arrivals sync.WaitGroup }

func (b *barrier) Submit(req *Request) Reply {
	b.arrivals.Done()
	b.arrivals.Wait()
	return Reply{Category: Succeeded, Reason: string(req.Body)}
}

func (*barrier) Close() error { return nil }

func TestPoolRunsEveryJobAtOnce(t *testing.T) {
	const jobs = 600 // more than its channels hold
	errOdd := errors.New("odd")
	var target barrier
	pool := NewPool(&target, func() Render[int] {
		return func(job int, req *Request) error {
			if job%2 == 1 {
				return errOdd
			}
			req.Body = strconv.AppendInt(req.Body[:0], int64(job), 10)
			return nil
		}
	})
	start := func() {
		target.arrivals.Add(jobs / 2)
		for job := range jobs {
			pool.Send(job)
		}
	}
	start()
	seen := map[int]bool{}
	for pool.InFlight() > 0 {
		r := <-pool.Results()
		pool.Done()
		seen[r.Job] = true
		if errors.Is(r.Err, errOdd) != (r.Job%2 == 1) || r.Err == nil && r.Reply.Reason != strconv.Itoa(r.Job) {
			t.Errorf("%+v", r)
		}
	}
	if len(seen) != jobs {
		t.Errorf("%d results for %d jobs", len(seen), jobs)
	}
	start()
	pool.Close()
	if pool.InFlight() != 0 {
		t.Errorf("%d in flight after Close", pool.InFlight())
	}
}
