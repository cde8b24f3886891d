package deliver

import (
	"context"
	"time"
)

// The window is the records that are reserved: those in flight, and those that are ready to follow.
// All of them are in doubt after a crash, so it is kept just wide enough that no submitter waits for a commit.
const (
	// shortestCommit is the least time of a commit that the window is sized for. Commits that come faster
	// than this only take processor time from the requests.
	shortestCommit = 8 * time.Millisecond
	// longestLag is how long an outcome waits for a commit that would happen anyway.
	longestLag = 10 * time.Millisecond
	// A round is one request for each submitter. Beyond one round, no more is reserved ahead than
	// mostAhead of work, and never more than mostRounds.
	mostAhead  = 20 * time.Millisecond
	mostRounds = 15
)

// parcelsAhead returns how many parcels to reserve beyond the limit of those in flight, so that the
// submitters stay busy for a time.
func parcelsAhead(limit int, latency, busyFor time.Duration) int {
	if latency <= 0 {
		return 1
	}
	needed := float64(busyFor) / float64(latency)
	allowed := max(1, float64(mostAhead)/float64(latency))
	rounds := min(needed, allowed, mostRounds)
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
		// A probe is one record, and goes alone.
		return max(0, 1-inFlight) - ready
	}
	size := s.packing.size
	twoCommits := 2 * max(s.journal.commitTime, shortestCommit)
	ahead := parcelsAhead(limit, s.pacer.Latency(), twoCommits)
	wanted := limit - inFlight + ahead
	if s.live.Rate > 0 {
		ahead = min(ahead, int(s.live.Rate*twoCommits.Seconds())/size)
		wanted = min(wanted, 1+2*ahead)
	}
	// Waiting until half of what was ahead is used keeps the commits few.
	if ready >= (wanted-ahead/2)*size {
		return 0
	}
	return wanted*size - ready
}

// commit fits the window to the pace, and starts a group commit if one is due and none is running.
func (s *sender) commit(ctx context.Context, now time.Time) {
	j := &s.journal
	if j.done != nil {
		return
	}
	if room := s.room(now); room < 0 {
		s.unreserve(-room)
	} else {
		s.reserve(now, room)
	}
	if !j.dirty {
		return
	}
	due := j.started.Add(longestLag)
	if len(j.reserved) == 0 && s.pool.InFlight() > 0 && now.Before(due) {
		s.wakeAt(due)
		return
	}
	j.start(ctx, now)
}

// reserve puts up to so many records into the next commit. They are sent only after it, so that a
// record which was never reserved is known, after a crash, to be unsent.
func (s *sender) reserve(now time.Time, records int) {
	for range records {
		rec := s.backlog.next(now)
		if rec == nil {
			return
		}
		s.journal.reserve(rec)
	}
}

// unreserve gives the last of the ready records back to the backlog.
func (s *sender) unreserve(records int) {
	keep := len(s.ready) - records
	for _, rec := range s.ready[keep:] {
		s.journal.giveBack(rec)
	}
	s.backlog.putBack(s.ready[keep:])
	s.ready = s.ready[:keep]
}
