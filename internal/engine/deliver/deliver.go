// Package deliver is the only phase with effects. It sends the staged records of a step under the
// write-ahead ledger: a record is durably reserved before it is sent, and its outcome stored after.
//
// One goroutine makes every decision. The feeder, the submitters and the commit in progress run
// beside it and only report back.
package deliver

import (
	"context"
	"errors"
	"strconv"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

// A Delivery is one run of the sending of one step.
type Delivery struct {
	Run      *store.Run
	Step     *store.Step
	Requests *plan.Requests
	Target   submitter.Submitter
	Settings *config.Settings
	// Key starts every Idempotency-Key of the step.
	Key string
	// Live brings changes of the live settings.
	Live <-chan plan.Live
	// Owned reports whether the node is sure, at that time, that the task is still its own. The fence
	// stops a stale node's commits; only this stops its requests.
	Owned func(time.Time) bool
	Log   *zap.Logger
	Meter Meter
}

// ownedRecheck is how often a node that is unsure of its tasks looks again.
const ownedRecheck = 50 * time.Millisecond

type sender struct {
	Delivery
	pool    *submitter.Pool[*item]
	pacer   submitter.Pacer
	live    plan.Live
	backlog backlog
	journal journal
	gateway gateway
	traffic traffic
	// ready holds the records whose reservation is stored.
	ready []*item
	// halt is why nothing more is to be sent.
	halt   error
	streak streaks
	paused string
	// announced is true once someone has been told of this pause.
	announced bool
	wake      time.Time

	loggedSize int
}

// Send sends every pending record. When stop ends, or the step cannot go on, it lets the requests in
// flight finish, gives back what it has reserved, and returns the cause. When ctx ends it stores no more.
func Send(ctx, stop context.Context, d Delivery) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &sender{Delivery: d, journal: newJournal(d.Run, d.Step, d.Settings.Submitter.CaptureColumns, d.Meter)}
	s.backlog = newBacklog(s)
	s.gateway.pinger, _ = d.Target.(submitter.Pinger)
	s.setLive(plan.LiveOf(d.Settings))
	s.pool = submitter.NewPool(d.Target, s.newRender)
	defer s.pool.Close()
	defer s.gateway.abandon(cancel)
	defer s.journal.abandon(cancel)
	defer s.journal.sampler.setInFlight(0)
	defer s.logSize(true)
	s.checkFailureLimit()
	f := newFeeder(d.Run, d.Step)
	f.ordered = len(d.Requests.OrderBy) > 0
	if layout, at := d.Step.Facts.Layout, d.Requests.Writer; layout.Conditional(at) {
		f.takes = func(values []record.Value) bool { return layout.Takes(at, values) }
	}
	return s.loop(ctx, stop, f.feed(ctx))
}

func (s *sender) loop(ctx, stop context.Context, batches <-chan batch) error {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	var alarmAt time.Time
	stopped := stop.Done()
	for {
		now := time.Now()
		s.wake = time.Time{}
		s.checkOutage(now)
		s.logSize(false)
		s.ping(ctx, now)
		s.dispatch(now)
		s.journal.sampler.setInFlight(s.pool.InFlight())
		s.commit(ctx, now)
		if s.pool.InFlight() == 0 && s.journal.idle() && (s.halt != nil || s.Step.Ledger.Pending == 0) {
			return s.halt
		}
		if !s.wake.IsZero() && (alarmAt.IsZero() || s.wake.Before(alarmAt)) {
			alarmAt = s.wake
			alarm.Reset(alarmAt.Sub(now))
		}
		var intake <-chan batch
		if s.halt == nil && s.backlog.hungry() {
			intake = batches
		}
		select {
		case r := <-s.pool.Results():
			now = time.Now()
			s.settle(now, &r)
			for range len(s.pool.Results()) {
				r = <-s.pool.Results()
				s.settle(now, &r)
			}
		case answer := <-s.gateway.answer:
			s.settlePing(time.Now(), answer)
		case err := <-s.journal.done:
			if err != nil {
				return err
			}
			s.ready = append(s.ready, s.journal.committed(time.Now())...)
		case b := <-intake:
			s.stopFor(b.err)
			s.backlog.take(b)
		case live := <-s.Live:
			s.setLive(live)
		case <-alarm.C:
			alarmAt = time.Time{}
		case <-stopped:
			if stopped = nil; ctx.Err() != nil {
				return context.Cause(ctx)
			}
			s.stopFor(context.Cause(stop))
		}
		if s.halt == nil && s.backlog.drained() && s.Step.Ledger.Pending > 0 && s.journal.idle() && s.pool.InFlight()+len(s.ready) == 0 {
			s.stopFor(errors.New("the ledger counts pending records that it cannot find. Restore the database from a backup"))
		}
	}
}

func (s *sender) stopFor(cause error) {
	if s.halt == nil {
		s.halt = cause
	}
}

func (s *sender) setLive(live plan.Live) {
	if s.live = live; live.Number == config.Auto {
		s.pacer.SetAuto(time.Now(), live.MaxNumber, live.Rate)
	} else {
		s.pacer.Set(time.Now(), live.Number, live.Rate)
	}
}

// logSize says what Submitter.number=auto has chosen, when that has settled or the run ends.
func (s *sender) logSize(ending bool) {
	if number, settled := s.pacer.Chosen(); number != s.loggedSize && number > 0 && (settled || ending) {
		s.loggedSize = number
		s.Log.Info("Submitter.number=auto has chosen a number", logging.Event("pool.sized"),
			zap.Int("submitters", number), zap.Duration("latency", s.pacer.Latency()))
	}
}

// wakeAt has the loop run again no later than t.
func (s *sender) wakeAt(t time.Time) {
	if s.wake.IsZero() || t.Before(s.wake) {
		s.wake = t
	}
}

// dispatch starts as many reserved records as the pacer allows.
func (s *sender) dispatch(now time.Time) {
	if s.halt != nil || s.gateway.closed || len(s.ready) == 0 {
		return
	}
	if !s.Owned(now) {
		s.wakeAt(now.Add(ownedRecheck))
		return
	}
	for limit := s.pacer.Limit(now); len(s.ready) > 0 && s.pool.InFlight() < limit; s.ready = s.ready[1:] {
		if wait := s.pacer.Take(now); wait > 0 {
			s.wakeAt(now.Add(wait))
			return
		}
		s.ready[0].probe = s.pacer.Probing()
		s.pool.Send(s.ready[0])
	}
}

func (s *sender) newRender() submitter.Render[*item] {
	var rec record.Record
	return func(it *item, req *submitter.Request) error {
		it.Decode(&rec)
		req.Key = strconv.AppendInt(append(append(req.Key[:0], s.Key...), '-'), it.No, 10)
		req.Key = strconv.AppendInt(append(req.Key, '-'), int64(it.pass), 10)
		return s.Requests.Render(req, &rec)
	}
}
