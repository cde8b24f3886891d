package ops

import (
	"context"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// Stop has a task finish the requests in flight and stop. One that is stopping or stopped stays so.
func (o *Ops) Stop(ctx context.Context, id int64) (task.Task, error) {
	return o.act(ctx, id, task.Stop, "", func(s *store.Steering) error {
		switch status := s.Task.Status; {
		case status == task.Stopping || status == task.Stopped:
			return nil
		case !status.WantsWork():
			return problem.Conflict.Errorf("task %d is %s, so there is nothing to stop", id, status)
		}
		if err := s.SetStatus(task.Stopping); err != nil || s.Task.Active || len(s.Steps) > 0 {
			return err
		}
		return s.SetStatus(task.Stopped) // nothing has begun, so there is nothing to drain or to write
	})
}

// Cancel ends a task for good, and the rest of its chain with it.
func (o *Ops) Cancel(ctx context.Context, id int64) (task.Task, error) {
	return o.act(ctx, id, task.Cancel, "", func(s *store.Steering) error {
		if !task.User.May(s.Task.Status, task.Terminated) {
			return problem.Conflict.Errorf("task %d is %s, so there is nothing to cancel", id, s.Task.Status)
		}
		return s.SetStatus(task.Terminated)
	})
}
