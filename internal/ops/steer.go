package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/runtimeoverride"
)

// Stop has a task finish the requests in flight and stop. One that is stopping or stopped stays so.
func (o *Ops) Stop(ctx context.Context, id int64) (task.Task, error) {
	return o.act(ctx, id, task.Stop, "", func(s *store.Steering) error {
		switch status := s.Task.Status; {
		case status == task.Stopping || status == task.Stopped:
			return nil
		case !status.WantsWork():
			return fmt.Errorf("task %d is %s, so there is nothing to stop", id, status)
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
			return fmt.Errorf("task %d is %s, so there is nothing to cancel", id, s.Task.Status)
		}
		return s.SetStatus(task.Terminated)
	})
}

// Confirm lets a Validated task deliver its records, and notes who said so.
func (o *Ops) Confirm(ctx context.Context, id int64) (task.Task, error) {
	defer cluster.Wake(ctx, o.Store)
	return o.act(ctx, id, task.Confirm, "", func(s *store.Steering) error {
		if s.Task.Status != task.Validated {
			return fmt.Errorf("task %d is %s, and only one that is %s can be confirmed", id, s.Task.Status, task.Validated)
		}
		return s.Confirm(operatorOf(ctx).Who)
	})
}

// A BadSetting is the error about a key or a value that Set is given.
type BadSetting struct{ error }

// Set changes settings of one task, with the rights of its RuntimeOverride. A running task follows
// the live ones; the others count from its next run.
func (o *Ops) Set(ctx context.Context, id int64, changes []runtimeoverride.Pair) (task.Task, error) {
	return o.act(ctx, id, task.Set, describeSettings(o.Config(), changes), func(s *store.Steering) error {
		if status := s.Task.Status; status == task.Completed || status == task.Terminated {
			return fmt.Errorf("task %d is %s and will not run again, so no setting can affect it", id, status)
		}
		pairs, err := runtimeoverride.Parse(s.Overrides)
		if err != nil {
			return err
		}
		for _, change := range changes {
			pairs = slices.DeleteFunc(pairs, func(p runtimeoverride.Pair) bool { return strings.EqualFold(p.Name, change.Name) })
			pairs = append(pairs, change)
		}
		_, before := plan.New(o.Config(), s.Order, o.parts)
		s.Overrides = runtimeoverride.Format(pairs)
		after, err := plan.New(o.Config(), s.Order, o.parts)
		if err == nil {
			err = after.CheckChanges(changes)
		}
		if err != nil && before != nil && err.Error() == before.Error() {
			return err // the task's own fault, whatever is set
		} else if err != nil {
			return BadSetting{err}
		}
		return s.SetOverrides(s.Overrides)
	})
}

// describeSettings returns the changes with their secrets masked.
func describeSettings(file *config.File, changes []runtimeoverride.Pair) string {
	var shown []string
	for _, change := range changes {
		// Set refuses a change that has a fault, or takes it for one of IBM's keys that mean nothing here.
		if a, err := file.FromTaskRow(change, "set"); err == nil {
			shown = append(shown, a.Key+"="+a.Shown)
		} else {
			shown = append(shown, change.Name)
		}
	}
	return strings.Join(shown, ", ")
}
