package store

import (
	"context"

	"mdmbatch/internal/store/task"
)

// SetNotes replaces the notes on the task's result.
func (r *Run) SetNotes(ctx context.Context, notes task.Notes) error {
	return r.write(ctx, func(t *tx, _ task.Status) error {
		return t.exec(`UPDATE task_run SET notes = $2 WHERE task_id = $1`, r.taskID, notes)
	})
}
