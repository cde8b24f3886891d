package ops

import (
	"context"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// LostTasks returns the tasks that the database has lost or set back, unless that has been acknowledged.
func (o *Ops) LostTasks(ctx context.Context) ([]task.LostTask, error) { return o.store.LostTasks(ctx) }

// AcknowledgeLosses has the nodes deliver again, with all that may have gone in doubt. It returns the
// tasks that were lost or set back. Those that were at rest then show their doubts, also with no daemon.
func (o *Ops) AcknowledgeLosses(ctx context.Context) ([]task.LostTask, error) {
	tasks, err := o.store.AcknowledgeLosses(ctx, operatorOf(ctx))
	if err != nil {
		return nil, err
	}
	for _, lost := range tasks {
		if lost.Status == "" || lost.Status.WantsWork() {
			continue
		}
		if _, err := o.Wait(ctx, lost.ID, func(task.Task) {}); err != nil {
			return nil, problem.Errorf("the losses are acknowledged, but task %d does not show its doubts until a daemon has run: %w", lost.ID, err)
		}
	}
	return tasks, nil
}

// RefuseIfWentBack returns a Conflict until an operator has acknowledged what the database has lost.
func (o *Ops) RefuseIfWentBack(ctx context.Context) error { return o.home.RefuseIfWentBack(ctx) }
