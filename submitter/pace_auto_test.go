package submitter

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A model is a target in simulated time. It gives the reply to a request that starts at a time, with
// so many in flight, itself included.
type model func(at time.Duration, inFlight int) Attempt

// thrashing serves capacity requests at once, and gets less done in all beyond that.
func thrashing(capacity int, service time.Duration) model {
	return func(_ time.Duration, inFlight int) Attempt {
		over := max(1, float64(inFlight)/float64(capacity))
		return Attempt{Category: Succeeded, Took: time.Duration(float64(service) * over * (1 + (over-1)/2))}
	}
}

func queueing(capacity int, service time.Duration) model {
	return func(_ time.Duration, inFlight int) Attempt {
		return Attempt{Category: Succeeded, Took: service * time.Duration(max(inFlight, capacity)) / time.Duration(capacity)}
	}
}

func refusing(capacity int, service, retryAfter time.Duration) model {
	return func(_ time.Duration, inFlight int) Attempt {
		if inFlight > capacity {
			return Attempt{Category: NotApplied, Took: service / 20, RetryAfter: retryAfter}
		}
		return Attempt{Category: Succeeded, Took: service}
	}
}

// jittered spreads the times by up to a share to either side.
func jittered(m model, share float64) model {
	random := rand.New(rand.NewPCG(1, 2))
	return func(at time.Duration, inFlight int) Attempt {
		a := m(at, inFlight)
		a.Took = time.Duration(float64(a.Took) * (1 + share*(2*random.Float64()-1)))
		return a
	}
}

// simulate returns the successes and the most requests in flight.
func simulate(p *Pacer, target model, length time.Duration) (succeeded, peak int) {
	type flight struct {
		Attempt
		ends time.Time
	}
	var flights []flight
	start := time.Unix(1e9, 0)
	for now := start; now.Sub(start) < length; {
		next := p.HoldUntil()
		for len(flights) < p.Limit(now) {
			if wait := p.Take(now, 1); wait > 0 {
				next = now.Add(wait)
				break
			}
			f := flight{Attempt: target(now.Sub(start), len(flights)+1)}
			f.Probe, f.ends = p.Probing(), now.Add(f.Took)
			at, _ := slices.BinarySearchFunc(flights, f.ends, func(f flight, t time.Time) int { return f.ends.Compare(t) })
			flights = slices.Insert(flights, at, f)
			peak = max(peak, len(flights))
		}
		if len(flights) == 0 || next.After(now) && next.Before(flights[0].ends) {
			now = next
			continue
		}
		f := flights[0]
		now, flights = f.ends, flights[1:]
		f.Others = len(flights)
		if p.Observe(now, f.Attempt); f.Category == Succeeded {
			succeeded++
		}
	}
	return succeeded, peak
}

func TestAutoNearsTheBestFixedNumber(t *testing.T) {
	t.Parallel()
	const length = 15 * time.Second
	for _, capacity := range []int{3, 8, 20, 32, 50, 128, 180} {
		for _, service := range []time.Duration{5 * time.Millisecond, 20 * time.Millisecond} {
			for name, target := range map[string]model{
				"thrashing": jittered(thrashing(capacity, service), 0.05),
				"noisy":     jittered(thrashing(capacity, service), 0.5),
				"queueing":  jittered(queueing(capacity, service), 0.05),
				"refusing":  jittered(refusing(capacity, service, 0), 0.05),
			} {
				t.Run(fmt.Sprint(name, "/", capacity, "/", service), func(t *testing.T) {
					var p Pacer
					p.SetAuto(time.Time{}, 256, 0)
					succeeded, _ := simulate(&p, target, length)
					share := float64(succeeded) / (float64(capacity) * float64(length/service))
					chosen, _ := p.Chosen()
					if share < 0.9 || chosen < capacity*3/4 || chosen > capacity*3/2 {
						t.Errorf("got %.2f of the best throughput, with %d submitters", share, chosen)
					}
				})
			}
		}
	}
}

func TestAutoFollowsTheTarget(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]int{{16, 96}, {96, 16}} {
		before, after := thrashing(c[0], 20*time.Millisecond), thrashing(c[1], 20*time.Millisecond)
		var p Pacer
		p.SetAuto(time.Time{}, 256, 0)
		simulate(&p, jittered(func(at time.Duration, inFlight int) Attempt {
			if at < 10*time.Second {
				return before(at, inFlight)
			}
			return after(at, inFlight)
		}, 0.05), 18*time.Second)
		if chosen, _ := p.Chosen(); chosen < c[1]*9/10 || chosen > c[1]*6/5 {
			t.Errorf("8 s after the capacity went from %d to %d, the number is %d", c[0], c[1], chosen)
		}
	}
}

func TestAutoKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	roomy := jittered(queueing(1000, 20*time.Millisecond), 0.05)
	var p Pacer
	p.SetAuto(time.Time{}, 40, 0)
	if _, peak := simulate(&p, roomy, 10*time.Second); peak != 40 {
		t.Errorf("with maxNumber 40, at most %d were in flight", peak)
	}
	p = Pacer{}
	p.SetAuto(time.Time{}, 256, 1000)
	succeeded, _ := simulate(&p, roomy, 10*time.Second)
	if chosen, _ := p.Chosen(); succeeded < 9000 || succeeded > 10020 || chosen > 26 {
		t.Errorf("at 1000 a second for 10 s, %d succeeded with %d submitters, where 20 suffice", succeeded, chosen)
	}
}

func TestAutoSeldomProvokesAPause(t *testing.T) {
	t.Parallel()
	for _, capacity := range []int{4, 24} {
		var p Pacer
		p.SetAuto(time.Time{}, 256, 0)
		succeeded, _ := simulate(&p, jittered(refusing(capacity, 20*time.Millisecond, time.Second), 0.05), 5*time.Minute)
		if share := float64(succeeded) / float64(capacity*50*300); share < 0.8 {
			t.Errorf("a target of %d that asks for pauses got %.2f of its best throughput", capacity, share)
		}
	}
}
