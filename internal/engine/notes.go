package engine

import (
	"context"
	"slices"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// notes returns the notes on the task's result. They are worked out anew whenever the task comes to
// rest, from the plan and the steps' facts, so a note goes when its cause does.
func (r *run) notes(_ []*store.Step) task.Notes {
	var notes task.Notes
	if r.plan != nil {
		notes = append(notes, r.plan.Unused()...)
		notes = append(notes, r.plan.Lowered()...)
	}
	return notes
}

func (r *run) saveNotes(ctx context.Context, steps []*store.Step) error {
	notes := r.notes(steps)
	if slices.Equal(notes, r.order.Task.Notes) {
		return nil
	}
	return r.db.SetNotes(ctx, notes)
}
