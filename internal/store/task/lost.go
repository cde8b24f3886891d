package task

import "time"

// A LostTask is a task that had come further than the database says.
type LostTask struct {
	ID   int64  `json:"task_id"`
	Name string `json:"task_name"`
	// Status is what the database now says. It is empty if the database no longer has the task.
	Status Status `json:"status,omitempty"`
	// Began is when the first of its lost work began.
	Began  time.Time `json:"began"`
	Steps  []string  `json:"steps"`
	Inputs []string  `json:"inputs"`
}
