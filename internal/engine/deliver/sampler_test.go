package deliver

import (
	"testing"
	"time"

	"mdmbatch/internal/store/task"
)

// sampled returns the samples of a run that settles and commits one record every 50 ms.
func sampled(records int64) (samples []task.Sample) {
	c := task.Counts{Total: records, Pending: records}
	s := newSampler(nil, c)
	for now := s.start; c.Pending > 0; {
		now = now.Add(50 * time.Millisecond)
		s.setInFlight(3)
		s.setInFlight(2)
		s.observe(150 * time.Millisecond)
		c.Move(task.RecordPending, task.RecordSucceeded, 1)
		samples = append(samples, s.take(now, c)...)
	}
	return samples
}

func TestSamplesGrowSparse(t *testing.T) {
	if samples := sampled(4); samples != nil {
		t.Errorf("a run of 200 ms has the samples %v", samples)
	}
	const records = 12_001
	samples, done := sampled(records), int64(0)
	for _, s := range samples[1:] {
		if done += s.Done; s.Latency != 150*time.Millisecond || s.InFlight != 3 {
			t.Fatalf("a sample is %+v", s)
		}
	}
	gap := func(i int) time.Duration { return samples[i].At.Sub(samples[i-1].At) }
	if first, late := gap(1), gap(len(samples)-2); done != records || first != shortestSample || late != longestSample {
		t.Errorf("%d records are done, in samples from %v to %v apart", done, first, late)
	}
}
