package submitter

import (
	"errors"
	"slices"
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

func TestPoolRunsEveryParcelAtOnce(t *testing.T) {
	const jobs = 600 // more than its channels hold
	errOdd := errors.New("odd")
	var target barrier
	pool := NewPool(&target, func() Render[int] {
		return func(records []int, req *Request) error {
			job := records[0]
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
			pool.Send(Parcel[int]{Records: []int{job}})
		}
	}
	start()
	seen := map[int]bool{}
	for pool.InFlight() > 0 {
		r := <-pool.Results()
		pool.Done()
		job := r.Records[0]
		seen[job] = true
		if errors.Is(r.Err, errOdd) != (job%2 == 1) || r.Err == nil && r.Reply.Reason != strconv.Itoa(job) {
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

// A fixedReply is a submitter that gives every request the same reply.
type fixedReply Reply

func (r fixedReply) Submit(*Request) Reply { return Reply(r) }
func (fixedReply) Close() error            { return nil }

// sendParcel sends one request through a pool, as a parcel of so many records.
func sendParcel(s Submitter, records int, url string) Result[int] {
	pool := NewPool(s, func() Render[int] {
		return func(_ []int, req *Request) error {
			req.URL, req.Body = []byte(url), []byte("<a/>")
			return nil
		}
	})
	defer pool.Close()
	pool.Send(Parcel[int]{Records: make([]int, records)})
	defer pool.Done()
	return <-pool.Results()
}

func TestEachRecordOfAParcelGetsAnOutcome(t *testing.T) {
	each := func(categories ...Category) Reply {
		reply := Reply{Category: Succeeded, PerRecord: []Reply{}}
		for _, category := range categories {
			reply.PerRecord = append(reply.PerRecord, Reply{Category: category})
		}
		return reply
	}
	for name, c := range map[string]struct {
		reply   Reply
		request Category
		want    []Category
	}{
		"a shared success":       {Reply{Category: Succeeded}, Succeeded, []Category{Succeeded, Succeeded}},
		"a shared busy":          {Reply{Category: NotApplied}, NotApplied, []Category{NotApplied, NotApplied}},
		"a refusal of one":       {Reply{Category: Failed}, Failed, []Category{Failed}},
		"a refusal of several":   {Reply{Category: Failed}, InDoubt, []Category{InDoubt, InDoubt}},
		"outcomes of their own":  {each(NotApplied, Failed, Succeeded), Failed, []Category{NotApplied, Failed, Succeeded}},
		"each turned away":       {each(NotApplied, NotApplied), NotApplied, []Category{NotApplied, NotApplied}},
		"an outcome is missing":  {each(Succeeded), InDoubt, []Category{InDoubt, InDoubt}},
		"an outcome is too many": {each(Succeeded, Succeeded), InDoubt, []Category{InDoubt}},
		"an unknown category":    {Reply{Category: 99}, InDoubt, []Category{InDoubt}},
		"an unknown one of two":  {each(99, Succeeded), Succeeded, []Category{InDoubt, Succeeded}},
		"an empty reply":         {Reply{}, InDoubt, []Category{InDoubt}},
		"an empty list":          {each(), InDoubt, []Category{InDoubt}},
	} {
		result := sendParcel(fixedReply(c.reply), len(c.want), "")
		var got []Category
		for i := range result.Records {
			outcome := result.Outcome(i)
			got = append(got, outcome.Category)
			if outcome.Category != Succeeded && (outcome.Code() == "" || outcome.Reason == "") {
				t.Errorf("%s: the outcome %+v is not explained", name, outcome)
			}
		}
		if !slices.Equal(got, c.want) || result.Reply.Category != c.request {
			t.Errorf("%s: the request is %d and the records %d, want %d and %d", name, result.Reply.Category, got, c.request, c.want)
		}
	}
}

func TestAParcelWhoseRenderPanicsIsNotSent(t *testing.T) {
	// The barrier expects no request, so one would panic too, and be in doubt.
	pool := NewPool(&barrier{}, func() Render[int] {
		return func([]int, *Request) error { panic("a broken render") }
	})
	defer pool.Close()
	pool.Send(Parcel[int]{Records: []int{1}})
	result := <-pool.Results()
	pool.Done()
	if result.Panic == nil || result.Panic.Value != "a broken render" || result.Reply.Category != Misconfigured {
		t.Errorf("the result is %+v", result)
	}
}
