package ops

import (
	"context"

	"mdmbatch/internal/store/task"
)

// LostTasks returns the tasks that the database has lost or set back, unless that has been acknowledged.
func (o *Ops) LostTasks(ctx context.Context) ([]task.LostTask, error) { return o.store.LostTasks(ctx) }

// AcknowledgeLosses has the nodes deliver again, with all that may have gone in doubt. It returns the
// tasks that were lost or set back.
func (o *Ops) AcknowledgeLosses(ctx context.Context) ([]task.LostTask, error) {
	return o.store.AcknowledgeLosses(ctx, operatorOf(ctx))
}

// RefuseIfWentBack returns a Conflict until an operator has acknowledged what the database has lost.
func (o *Ops) RefuseIfWentBack(ctx context.Context) error { return o.home.RefuseIfWentBack(ctx) }
