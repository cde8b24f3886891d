package deliver

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

const (
	// mostProbesInDoubt is how many records a target that gives no clear reply may cost.
	mostProbesInDoubt = 10
	// outageAfter tells an outage, of which notify.url hears, from a target that is busy for a moment.
	outageAfter = 1500 * time.Millisecond
	// loggedFailures is how many failures of a run are logged as warnings. The rest are debug lines.
	loggedFailures = 100
)

// streaks counts what has gone wrong.
type streaks struct {
	code                     string
	failed, probes, anywhere int
}

// settle applies the table of outcomes to one result.
func (s *sender) settle(now time.Time, r *submitter.Result[*item]) {
	s.pool.Done()
	it, reply, settings := r.Job, &r.Reply, &s.Settings.Submitter
	if r.Err != nil {
		code := "BAD_REQUEST"
		if reject, ok := errors.AsType[*record.Reject](r.Err); ok {
			code = reject.Code
		}
		s.fail(it, it.unsentOutcome(), code, r.Err.Error())
		return
	}
	s.journal.sampler.observe(r.Took)
	s.pacer.Observe(now, submitter.Attempt{
		Category: reply.Category, RetryAfter: reply.RetryAfter, Took: r.Took, Probe: it.probe, Others: s.pool.InFlight(),
	})
	s.notePause(now, reply)
	switch reply.Category {
	case submitter.Succeeded:
		s.streak.failed, s.streak.probes = 0, 0
		s.journal.succeed(it, reply.Captured)
		s.backlog.settled(it, true)
	case submitter.Failed:
		s.streak.probes = 0
		retriable := slices.ContainsFunc(reply.Codes, func(code string) bool { return slices.Contains(settings.RetryReasons, code) })
		if !retriable || !s.retry(now, it) {
			s.fail(it, task.RecordFailed, reply.Code(), reply.Reason)
			s.checkStreak(reply.Code())
		}
	case submitter.NotApplied:
		it.refusals++
		s.journal.giveBack(it)
		s.backlog.delay(it, now.Add(max(reply.RetryAfter, submitter.Backoff(it.refusals))))
	case submitter.Misconfigured:
		s.journal.giveBack(it)
		s.stopFor(errors.New(reply.Reason))
	case submitter.InDoubt:
		if !settings.Idempotent || !s.retry(now, it) {
			s.fail(it, task.RecordInDoubt, reply.Code(), reply.Reason)
			s.checkProbes(it, reply.Code())
		}
	}
}

// retry has a record sent again after a while, unless its retries are used up.
func (s *sender) retry(now time.Time, it *item) bool {
	if it.retries >= s.Settings.Submitter.Retries {
		return false
	}
	it.retries++
	s.journal.giveBack(it)
	s.backlog.delay(it, now.Add(submitter.Backoff(it.retries)))
	return true
}

func (s *sender) fail(it *item, o task.Outcome, code, reason string) {
	s.journal.fail(it, o, code, reason)
	level, event := zap.WarnLevel, "record.failed"
	if s.streak.anywhere++; s.streak.anywhere > loggedFailures {
		level = zap.DebugLevel
	}
	if o == task.RecordInDoubt {
		event = "record.in_doubt"
	}
	// The reason may quote the record, so it stays out of the log.
	s.Log.Log(level, "record "+string(o), logging.Event(event), zap.Int64("record_no", it.No), zap.String("reason_code", code))
	s.backlog.settled(it, false)
	s.checkFailureLimit()
}

func (s *sender) checkFailureLimit() {
	if s.halt == nil && failuresLeft(s.Step, s.Settings) <= 0 {
		s.stopFor(failureLimitReached(s.Settings))
	}
}

// failuresLeft returns how many more failed records reach MaxExceptionsAllowed.
func failuresLeft(step *store.Step, settings *config.Settings) int64 {
	if settings.MaxExceptionsAllowed < 0 {
		return math.MaxInt64
	}
	return int64(max(settings.MaxExceptionsAllowed, 1)) - max(0, step.Ledger.Failed-step.Forgiven)
}

func failureLimitReached(settings *config.Settings) error {
	return fmt.Errorf("the number of failed records has reached MaxExceptionsAllowed=%d. See `mdmbatch failures`; "+
		"`mdmbatch restart` goes on with the rest, and allows as many again", settings.MaxExceptionsAllowed)
}

func (s *sender) checkStreak(code string) {
	if code != s.streak.code {
		s.streak.code, s.streak.failed = code, 0
	}
	if s.streak.failed++; s.streak.failed == s.Settings.Submitter.MaxConsecutiveFailures {
		s.stopFor(fmt.Errorf("%d records in a row have failed with the reason code %s (Submitter.maxConsecutiveFailures). "+
			"See `mdmbatch failures`, mend the cause, and run `mdmbatch restart --failed`", s.streak.failed, code))
	}
}

func (s *sender) checkProbes(it *item, code string) {
	if !it.probe {
		return
	}
	if s.streak.probes++; s.streak.probes == mostProbesInDoubt {
		s.stopFor(fmt.Errorf("%d probes in a row got no clear reply (the last: %s), so no more records are risked. "+
			"Check the target and Submitter.url, settle in-doubt.csv with `mdmbatch resolve`, and restart the task", mostProbesInDoubt, code))
	}
}

// notePause tells people when the target goes down and when it is back.
func (s *sender) notePause(now time.Time, reply *submitter.Reply) {
	switch _, down := s.pacer.Down(now); {
	case down && s.paused == "":
		s.paused = reply.Reason
		s.journal.waitFor("the target: " + reply.Reason)
		s.Log.Warn("the target is not taking requests; pausing and probing", logging.Event("target.paused"),
			zap.String("reason_code", reply.Code()), zap.String("reason", reply.Reason))
	case !down && s.paused != "":
		s.paused, s.announced = "", false
		s.journal.waitFor("")
		s.Log.Info("the target is back", logging.Event("target.resumed"))
	}
}

func (s *sender) checkOutage(now time.Time) {
	lasted, down := s.pacer.Down(now)
	if down && !s.announced && lasted >= outageAfter && s.pool.InFlight() == 0 && now.Before(s.pacer.HoldUntil()) {
		s.announced, s.journal.next.Outage = true, true
		s.journal.waitFor("the target: " + s.paused)
	}
	if limit := s.Settings.Submitter.OutageLimit; down && lasted >= limit && s.pool.InFlight() == 0 {
		s.stopFor(fmt.Errorf("the target has taken no request for %s (Submitter.outageLimit): %s. The records stay pending; restart the task when the target is back",
			limit, s.paused))
	} else if down && lasted < limit {
		s.wakeAt(now.Add(limit - lasted))
	}
}
