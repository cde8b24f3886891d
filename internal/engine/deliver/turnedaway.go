package deliver

import (
	"fmt"
	"time"

	"mdmbatch/submitter"
)

// A target that answers 429 is either too busy for any record, or will never take this one. Only what
// happens to the other records tells the two apart, and a busy target must fail none.
const (
	// A record gets a strike when it is turned away again although the target has, since the last time,
	// taken this many requests for each that it turned away.
	takenPerRefusal = 4
	mostStrikes     = 10
	// When no other record is left to compare with, those that remain are tried for this long, and at
	// least this often.
	leftOverPatience = 10 * time.Second
	leftOverTries    = 3
	// mostLeftOver is how many records at the very end may be blamed although none was taken after them.
	// More than that are an outage.
	mostLeftOver = 5
	// mostWaitFactor bounds how much longer a record waits for having been overtaken.
	mostWaitFactor = 15
)

// traffic counts the target's answers in this run.
type traffic struct {
	// taken counts the clear replies, and turnedAway the statuses of Submitter.notAppliedStatus.
	taken, turnedAway int
	lull              lull
}

// A lull is the time since the last clear reply.
type lull struct {
	// since is when the first request was turned away.
	since time.Time
	// newcomers counts the records that were turned away for the first time.
	newcomers int
	// probeTurnedAway has the next probe be a new record, since the fault may lie with those that wait.
	probeTurnedAway bool
	// leftOvers is true while the records that remain are suspected, and not the target.
	leftOvers bool
}

// refusals is the history of a record that has been turned away.
type refusals struct {
	count, strikes int
	// overtaken counts the waits during which the target took a later request.
	overtaken int
	// taken and turnedAway are those of traffic at the last refusal. taken includes what was then in flight.
	taken, turnedAway int
}

func (t *traffic) noteTaken() {
	t.taken++
	t.lull = lull{}
}

// noteDown clears the records of suspicion, since the target takes no request at all.
func (t *traffic) noteDown() {
	t.lull.leftOvers, t.lull.since = false, time.Time{}
}

// noteRefusal updates the counts for a request that was not applied. One that got no answer says
// nothing about its record.
func (s *sender) noteRefusal(now time.Time, it *item, reply *submitter.Reply) {
	t := &s.traffic
	if reply.Status == 0 {
		t.noteDown()
		return
	}
	t.turnedAway++
	t.lull.probeTurnedAway = t.lull.probeTurnedAway || it.probe
	if t.lull.since.IsZero() {
		t.lull.since = now
	}
	if it.refusals == nil {
		it.refusals = &refusals{}
		t.lull.newcomers++
	}
	r := it.refusals
	if taken := t.taken - r.taken; r.count > 0 && taken > 0 {
		r.overtaken++
		if !it.probe && taken >= takenPerRefusal*(t.turnedAway-r.turnedAway) {
			r.strikes++
		}
	}
	r.count++
	r.taken, r.turnedAway = t.taken+s.pool.InFlight(), t.turnedAway
	t.lull.leftOvers = s.isLeftOver(r)
}

// isLeftOver reports whether the target has taken all the records that it could, and left this one.
func (s *sender) isLeftOver(r *refusals) bool {
	b, newcomers := &s.backlog, s.traffic.lull.newcomers
	if b.ended && s.traffic.taken > 0 && newcomers+b.behindOthers() <= mostLeftOver {
		return true
	}
	return (b.ended || b.full()) && newcomers == 0 && r.overtaken > 0
}

// sendLater has a record that was not applied wait for its next attempt, or fails it if the target
// evidently takes all records but this.
func (s *sender) sendLater(now time.Time, it *item, reply *submitter.Reply) {
	it.notApplied++
	wait := submitter.Backoff(it.notApplied)
	if r, lull := it.refusals, &s.traffic.lull; reply.Status != 0 {
		waitedOut := lull.leftOvers && r.count >= leftOverTries && s.pool.InFlight() == 0 &&
			now.Sub(lull.since) >= min(leftOverPatience, s.Settings.Submitter.OutageLimit)
		if waitedOut || r.strikes >= mostStrikes {
			s.failRefused(it, reply.Code(), fmt.Sprintf("the target turned this record away %d times with HTTP %d, while it took others. "+
				"Its own log may say why", r.count, reply.Status))
			return
		}
		if r.overtaken > 0 && !lull.leftOvers {
			// The other records get the time after the pause that the target has asked for.
			wait = reply.RetryAfter + wait*time.Duration(min(r.overtaken, mostWaitFactor))
		}
	}
	s.journal.giveBack(it)
	s.backlog.delay(it, now.Add(max(reply.RetryAfter, wait)))
}
