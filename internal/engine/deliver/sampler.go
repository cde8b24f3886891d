package deliver

import (
	"time"

	"mdmbatch/internal/store/task"
)

// The time between samples grows with the age of the run, from the first of these to the second.
const shortestSample, longestSample = 250 * time.Millisecond, 5 * time.Second

// A sampler measures one run of a step, for the task's chart and the node's metrics.
type sampler struct {
	meter Meter
	start time.Time
	// counted is the ledger as the metrics know it.
	counted  task.Counts
	inFlight int

	// The last sample, and what has happened since.
	last        time.Time
	pending     int64
	took        time.Duration
	ended, peak int
}

func newSampler(meter Meter, c task.Counts) sampler {
	if meter == nil {
		meter = noMeter{}
	}
	now := time.Now()
	return sampler{meter: meter, start: now, last: now, counted: c, pending: c.Pending}
}

func (s *sampler) observe(took time.Duration) {
	s.took += took
	s.ended++
	s.meter.Observe(took)
}

func (s *sampler) setInFlight(n int) {
	s.peak = max(s.peak, n)
	if n != s.inFlight {
		s.meter.AddInFlight(n - s.inFlight)
		s.inFlight = n
	}
}

// take returns the samples that go with a commit of these counts, which is mostly none.
func (s *sampler) take(now time.Time, c task.Counts) (samples []task.Sample) {
	s.meter.Count(s.counted, c)
	s.counted = c
	first, done := s.last.Equal(s.start), max(0, s.pending-c.Pending)
	due := now.Sub(s.last) >= min(max(now.Sub(s.start)/60, shortestSample), longestSample)
	if !due && (first || c.Pending > 0) || done == 0 && s.ended == 0 {
		return nil
	}
	if first {
		samples = append(samples, task.Sample{At: s.start})
	}
	samples = append(samples, task.Sample{At: now, Done: done, Latency: s.took / time.Duration(max(s.ended, 1)), InFlight: s.peak})
	s.last, s.pending, s.took, s.ended, s.peak = now, c.Pending, 0, 0, s.inFlight
	return samples
}
