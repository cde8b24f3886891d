package deliver

import (
	"time"

	"mdmbatch/internal/store/task"
)

// A Meter hears of deliveries to one kind of destination, for the node's metrics. Where one is asked for,
// nil measures nothing.
type Meter interface {
	// Count counts the outcomes by which a ledger has grown.
	Count(before, after task.Counts)
	// Observe notes the time of one request or transaction.
	Observe(took time.Duration)
	// AddInFlight changes the number of those that are under way.
	AddInFlight(n int)
}

type noMeter struct{}

func (noMeter) Count(_, _ task.Counts) {}
func (noMeter) Observe(time.Duration)  {}
func (noMeter) AddInFlight(int)        {}

// Meters holds a Meter for each kind of destination.
type Meters struct {
	Requests, SQL Meter
}
