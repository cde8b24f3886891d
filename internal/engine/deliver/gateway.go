package deliver

import (
	"context"
	"time"

	"mdmbatch/submitter"
)

// firstGatewayWait is the wait after the first probe that a gateway could not deliver. It doubles
// without a cap. A gateway may answer pings by itself while its server is down, and then the few probes
// that may be lost have to last until the server has restarted.
const firstGatewayWait = 50 * time.Millisecond

// A gateway follows whether the server behind a gateway is up. A record sent to find that out would
// be in doubt, so it asks with pings.
type gateway struct {
	// pinger is nil for a submitter that cannot ping.
	pinger submitter.Pinger
	// closed keeps every record back until a ping finds the server up.
	closed bool
	// answer is nil unless a ping is under way.
	answer chan pingAnswer
}

type pingAnswer struct {
	reply submitter.Reply
	down  bool
	// panicked is nil unless the Pinger has.
	panicked error
}

// noteGatewayError closes the gateway, and returns how long to wait before the first ping.
func (s *sender) noteGatewayError(r *result) time.Duration {
	s.gateway.closed = s.gateway.pinger != nil
	if !r.Probe {
		return r.Reply.RetryAfter
	}
	return max(r.Reply.RetryAfter, firstGatewayWait<<min(s.failures.lostProbes, mostLostProbes))
}

// ping starts a ping if one is due.
func (s *sender) ping(ctx context.Context, now time.Time) {
	g := &s.gateway
	if !g.closed || g.answer != nil || s.halt != nil || s.Step.Ledger.Pending == 0 || s.pool.InFlight() > 0 {
		return
	}
	if s.pacer.Limit(now) == 0 {
		s.wakeAt(s.pacer.HoldUntil())
		return
	}
	answer := make(chan pingAnswer, 1)
	g.answer = answer
	go func() {
		var a pingAnswer
		a.panicked = CatchPanic(s.Log, func() error {
			a.reply, a.down = g.pinger.Ping(ctx)
			return nil
		})
		answer <- a
	}()
}

// settlePing prolongs the pause, or lets one record go as a probe. Only that record's reply ends an outage.
func (s *sender) settlePing(now time.Time, a pingAnswer) {
	s.gateway.answer = nil
	s.stopFor(a.panicked)
	s.gateway.closed = a.down
	if a.down {
		s.traffic.noteDown()
		s.pacer.Observe(now, submitter.Attempt{Category: submitter.NotApplied, RetryAfter: a.reply.RetryAfter, Probe: true})
		s.notePause(now, &a.reply)
		if s.pause.reason != a.reply.Reason {
			s.showPause(a.reply.Reason)
		}
	}
}

// abandon cancels the ping that is under way, if any, and waits for it.
func (g *gateway) abandon(cancel context.CancelFunc) {
	cancel()
	if g.answer != nil {
		<-g.answer
	}
}
