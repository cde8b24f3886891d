package ops

import (
	"context"

	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// Confirm lets a Validated task deliver its records, and notes who said so.
func (o *Ops) Confirm(ctx context.Context, id int64) (task.Task, error) {
	defer cluster.Wake(ctx, o.store)
	return o.act(ctx, id, task.Confirm, "", func(s *store.Steering) error {
		if s.Task.Status != task.Validated {
			return problem.Conflict.Errorf("task %d is %s, and only one that is %s can be confirmed", id, s.Task.Status, task.Validated)
		}
		return s.Confirm(operatorOf(ctx).Who)
	})
}
