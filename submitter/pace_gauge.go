package submitter

import (
	"math"
	"time"
)

// A gauge measures the throughput of one pool size. It counts in whole rounds of that size, because
// replies tend to come in bursts of a round.
type gauge struct {
	round int
	// skip is how many attempts are still to be passed over, since they began under another size.
	skip  int
	start time.Time
	// clear counts the clear replies, and refused the attempts that were not applied.
	clear, refused int
	// sum and squares are of the clear replies' times, in seconds.
	sum, squares float64
}

type measurement struct {
	// throughput is in clear replies a second.
	throughput float64
	// noise is the relative standard error of that.
	noise float64
	// refused is the share of attempts that were not applied.
	refused float64
	took    time.Duration
	rounds  int
}

// precise reports whether measuring for longer would tell little more about a step of that share.
func (m measurement) precise(step float64) bool {
	steady := m.took >= 100*time.Millisecond && m.noise < max(0.015, step/12)
	return m.rounds >= 3 && (steady || m.took >= 30*time.Second)
}

// add counts an attempt, and returns the measurement so far at the end of each round.
func (g *gauge) add(now time.Time, a Attempt) (m measurement, ok bool) {
	if g.skip > 0 {
		g.skip--
		g.start = now
		return m, false
	}
	if a.Category == NotApplied {
		g.refused++
		return m, false
	}
	seconds := a.Took.Seconds()
	g.clear++
	g.sum += seconds
	g.squares += seconds * seconds
	m.took = now.Sub(g.start)
	if g.clear%g.round != 0 || g.clear < 8 || m.took < 30*time.Millisecond {
		return m, false
	}
	n := float64(g.clear)
	if g.sum > 0 {
		m.noise = math.Sqrt(max(0, g.squares*n/(g.sum*g.sum)-1) / n)
	}
	m.throughput = n / m.took.Seconds()
	m.refused = float64(g.refused) / float64(g.clear+g.refused)
	m.rounds = g.clear / g.round
	return m, true
}
