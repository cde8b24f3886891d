package task

import "time"

// An EventKind is a value of notify.on.
type EventKind string

// The kinds of event.
const (
	EventFailed EventKind = "failed"
	EventErrors EventKind = "errors"
	EventPaused EventKind = "paused"
	EventMissed EventKind = "missed"
)

// An Event is what a webhook is told. It holds no record's contents.
type Event struct {
	Kind EventKind `json:"event"`
	// ID is the same in each attempt to deliver the event.
	ID   string    `json:"event_id"`
	Time time.Time `json:"time"`
	// Text says it in a line.
	Text       string `json:"text"`
	Name       string `json:"task_name"`
	ScheduleID int64  `json:"schedule_id,omitempty"`
	// Task is nil for a missed tick.
	*Task
}
