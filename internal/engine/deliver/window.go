package deliver

import (
	"context"
	"time"
)

const (
	// shortestCycle is the least commit time that the window is sized for. Commits that come faster
	// than this only take processor time from the requests.
	shortestCycle = 8 * time.Millisecond
	// longestLag is how long an outcome waits for a commit that would happen anyway.
	longestLag = 10 * time.Millisecond
	// Every reserved record is in doubt after a crash. So beyond one round of requests, no more is
	// reserved than this much work, and never more than mostRounds.
	mostAhead  = 20 * time.Millisecond
	mostRounds = 15
)

// ahead returns how many records to reserve beyond those that can be in flight: enough to keep the
// submitters busy during two commits.
func ahead(limit int, latency, commitTime time.Duration) int {
	if latency <= 0 {
		return 1
	}
	rounds := float64(2*max(commitTime, shortestCycle)) / float64(latency)
	rounds = min(rounds, max(1, float64(mostAhead)/float64(latency)), mostRounds)
	return max(1, int(rounds*float64(limit)))
}

// room returns how many more records to reserve now. It is negative when some are to be given back.
func (s *sender) room(now time.Time) int {
	limit, inFlight, ready := s.pacer.Limit(now), s.pool.InFlight(), len(s.ready)
	switch {
	case s.halt != nil || s.gateway.closed:
		return -ready
	case limit == 0:
		s.wakeAt(s.pacer.HoldUntil())
		return -ready
	case s.pacer.Probing():
		return max(0, 1-inFlight) - ready
	}
	extra := ahead(limit, s.pacer.Latency(), s.journal.took)
	want := limit - inFlight + extra
	if s.live.Rate > 0 {
		extra = min(extra, int(s.live.Rate*2*max(s.journal.took, shortestCycle).Seconds()))
		want = min(want, 1+2*extra)
	}
	// Topping up by halves keeps the commits few.
	if ready >= want-extra/2 {
		return 0
	}
	return want - ready
}

// commit starts a group commit if one is due and none is running.
func (s *sender) commit(ctx context.Context, now time.Time) {
	j := &s.journal
	if j.done != nil {
		return
	}
	room := s.room(now)
	if room < 0 {
		keep := len(s.ready) + room
		for _, it := range s.ready[keep:] {
			j.giveBack(it)
		}
		s.backlog.putBack(s.ready[keep:])
		s.ready = s.ready[:keep]
	}
	for ; room > 0; room-- {
		it := s.backlog.next(now)
		if it == nil {
			break
		}
		// Reserve before sending: after a crash, a record that was never reserved is known to be unsent.
		j.reserve(it)
	}
	if !j.dirty {
		return
	}
	if due := j.started.Add(longestLag); len(j.reserved) == 0 && s.pool.InFlight() > 0 && now.Before(due) {
		s.wakeAt(due)
		return
	}
	j.start(ctx, now)
}
