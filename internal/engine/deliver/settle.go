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
	s.observe(now, r)
	switch reply.Category {
	case submitter.Succeeded:
		s.streak.failed, s.streak.probes = 0, 0
		s.journal.succeed(it, reply.Captured)
		s.journal.warn(it, reply.Warning)
		s.backlog.settled(it, true)
	case submitter.Failed:
		s.streak.probes = 0
		retriable := slices.ContainsFunc(reply.Codes, func(code string) bool { return slices.Contains(settings.RetryReasons, code) })
		if retriable && it.retries < settings.Retries {
			s.retry(now, it)
		} else {
			s.failRefused(it, reply.Code(), reply.Reason)
			s.checkStreak(reply.Code())
		}
	case submitter.NotApplied:
		s.sendLater(now, it, reply)
	case submitter.Misconfigured:
		s.journal.giveBack(it)
		s.stopFor(errors.New(reply.Reason))
	case submitter.InDoubt:
		if settings.Idempotent && it.retries < settings.Retries {
			s.journal.doubt(it, reply.Code(), reply.Reason)
			s.retry(now, it)
		} else {
			s.fail(it, task.RecordInDoubt, reply.Code(), reply.Reason)
			s.checkProbes(it, reply.Code())
		}
	}
}

// observe learns from a result how the target is.
func (s *sender) observe(now time.Time, r *submitter.Result[*item]) {
	it, reply := r.Job, &r.Reply
	attempt := submitter.Attempt{
		Category: reply.Category, RetryAfter: reply.RetryAfter, Took: r.Took, Probe: it.probe, Others: s.pool.InFlight(),
	}
	switch reply.Category {
	case submitter.Succeeded, submitter.Failed:
		s.traffic.noteTaken()
	case submitter.NotApplied:
		s.noteRefusal(now, it, reply)
		if s.traffic.lull.leftOvers {
			// The pacer takes a lone refusal for an outage. These records have waits of their own.
			attempt.Others = max(attempt.Others, 1)
		}
	case submitter.InDoubt:
		if submitter.GatewayDown(reply.Status) {
			attempt.RetryAfter = s.noteGatewayError(it, reply)
		}
	case submitter.Misconfigured:
	}
	s.pacer.Observe(now, attempt)
	s.notePause(now, reply)
}

// failRefused settles a record whose last request was refused. That says nothing of an earlier request,
// and may even be its result, as when the target reports a duplicate.
func (s *sender) failRefused(it *item, code, reason string) {
	if it.doubted {
		reason = "an earlier request may have been applied: look the record up in the target, then use resolve. Its repeat was refused: " + reason
	}
	s.fail(it, it.unsentOutcome(), code, reason)
}

// retry has a record sent again after a while.
func (s *sender) retry(now time.Time, it *item) {
	it.retries++
	s.journal.giveBack(it)
	s.backlog.delay(it, now.Add(submitter.Backoff(it.retries)))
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
	return int64(max(settings.MaxExceptionsAllowed, 1)) - max(0, step.Ledger.Failed-step.EarlierFailures)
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
		if reply.Category == submitter.InDoubt {
			s.paused = "it gave no clear reply (" + reply.Code() + ")" // That reason may quote the record.
		}
		s.journal.waitFor("the target: " + s.paused)
		s.Log.Warn("the target is not taking requests; pausing and probing", logging.Event("target.paused"),
			zap.String("reason_code", reply.Code()), zap.String("reason", s.paused))
	case !down && s.paused != "":
		s.paused, s.announced = "", false
		s.journal.waitFor("")
		s.Log.Info("the target is back", logging.Event("target.resumed"))
	}
}

func (s *sender) checkOutage(now time.Time) {
	lasted, down := s.pacer.Down(now)
	if down && s.traffic.lull.leftOvers && s.pacer.Limit(now) > 0 {
		return // The records that remain will soon have outcomes of their own.
	}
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
