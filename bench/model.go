//go:build linux

package main

import (
	"math"
	"time"
)

// serviceTime is how long a slow target takes for a request while it is not overloaded.
const serviceTime = 20 * time.Millisecond

// A model says how long the target takes for a request, or that it answers 429.
// inFlight includes this request; applied is how many the run has had applied.
type model func(inFlight, applied int) (wait time.Duration, ok bool)

// delayed serves any number at once.
func delayed(wait time.Duration) model {
	return func(int, int) (time.Duration, bool) { return wait, true }
}

// thrashing serves capacity requests at once. Past that, latency grows faster than
// the load, so throughput falls: to 0.71 of the best at twice the capacity, and 0.5 at four times.
func thrashing(capacity int) model {
	return func(inFlight, _ int) (time.Duration, bool) {
		load := max(1, float64(inFlight)/float64(capacity))
		return time.Duration(float64(serviceTime) * math.Pow(load, 1.5)), true
	}
}

// refusing answers 429 to what exceeds its capacity.
func refusing(capacity int) model {
	return func(inFlight, _ int) (time.Duration, bool) { return serviceTime, inFlight <= capacity }
}

// A phase is a capacity that lasts for so many records.
type phase struct{ capacity, records int }

// changing thrashes at the capacity of each phase in turn.
func changing(phases []phase) model {
	return func(inFlight, applied int) (time.Duration, bool) {
		i := 0
		for ; i < len(phases)-1 && applied >= phases[i].records; i++ {
			applied -= phases[i].records
		}
		return thrashing(phases[i].capacity)(inFlight, applied)
	}
}

// recordsIn returns how many records a target of this capacity serves in that time, at its best.
func recordsIn(span time.Duration, capacity int) int {
	return capacity * max(1, int(span/serviceTime))
}
