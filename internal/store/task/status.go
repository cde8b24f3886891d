// Package task holds the pure rules for tasks: their statuses, their counts and who may start.
package task

import "slices"

// A Status is both what users ask of a task and what they read of it.
type Status string

// The statuses, as they stand in taskinstance.status.
const (
	New                 Status = "New"
	Pending             Status = "Pending"
	InProgress          Status = "In Progress"
	Validated           Status = "Validated"
	Stopping            Status = "Stopping"
	Stopped             Status = "Stopped"
	Completed           Status = "Completed"
	CompletedWithErrors Status = "Completed With Errors"
	Failed              Status = "Failed"
	Terminated          Status = "Terminated"
)

// Statuses lists every status.
var Statuses = []Status{New, Pending, InProgress, Validated, Stopping, Stopped, Completed, CompletedWithErrors, Failed, Terminated}

// WantsWork reports whether a task in this status is to be carried forward.
func (s Status) WantsWork() bool { return s == New || s == Pending || s == InProgress }

// Resting reports whether a task in this status waits for a person, or is over.
func (s Status) Resting() bool { return !s.WantsWork() && s != Stopping }

// Completed reports whether the task ran to its end, with or without errors.
func (s Status) Completed() bool { return s == Completed || s == CompletedWithErrors }

// An Actor changes a status.
type Actor int

// A User changes a status by UPDATE. The Engine is mdmbatch itself, which may also do what a User may.
const (
	User Actor = iota
	Engine
)

// The table task_transition holds the same, and a trigger enforces it.
var transitions = map[Status]struct{ user, engine []Status }{
	New:                 {[]Status{Stopping, Terminated}, []Status{Pending}},
	Pending:             {[]Status{Stopping, Terminated}, []Status{InProgress, Validated, Completed, CompletedWithErrors, Failed}},
	Validated:           {[]Status{Terminated}, []Status{New}},
	InProgress:          {[]Status{Stopping, Terminated}, []Status{Validated, Completed, CompletedWithErrors, Failed}},
	Stopping:            {[]Status{Terminated}, []Status{Stopped, Completed, CompletedWithErrors, Failed}},
	Stopped:             {[]Status{New, Terminated}, nil},
	Failed:              {[]Status{New, Terminated}, nil},
	CompletedWithErrors: {nil, []Status{New, Completed, Failed}},
}

// May reports whether the actor may change a status from one value to another.
func (a Actor) May(from, to Status) bool {
	t := transitions[from]
	return from == to || slices.Contains(t.user, to) || a == Engine && slices.Contains(t.engine, to)
}

// Rest returns the status of a task whose run has ended. now is the status at that moment, which a
// user may have changed, and result is what the run came to: Completed, CompletedWithErrors, Failed,
// Validated, or Stopped when it was interrupted. If the status returned wants work, the task is admitted again.
func Rest(now, result Status) Status {
	switch {
	case now == New:
		return now // restarted while its files were being written
	case result == Stopped && now != Stopping:
		return now // its node is shutting down, or it was cancelled
	case result == Validated && now == Stopping:
		return Stopped
	case Engine.May(now, result):
		return result
	}
	return now
}
