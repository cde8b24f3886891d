package task

import "time"

// A Sample is a point of a task's chart.
type Sample struct {
	At time.Time
	// Done counts the outcomes that delivery has reached so far, in all steps and passes. It never falls.
	Done int64
	// Latency is the mean time of a request, or of a block's transaction, just before At. It is 0 if none ended.
	Latency time.Duration
	// InFlight is the most of them that were under way at once.
	InFlight int
}
