package engine

import (
	"context"

	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// stopForLosses has the step take into account what the database has lost. If that puts records in
// doubt the task fails, so that no later step works with the rest as if it were all.
func (s *stepRun) stopForLosses(ctx context.Context) error {
	inDoubt, err := s.assignment().SettleLosses(ctx, s.step)
	if err != nil || inDoubt == 0 {
		return err
	}
	return problem.Errorf("%d of its records may have been delivered before the task database went back in time, and are in doubt. "+
		"Look them up in the target, say what you find with %v, and restart the task", inDoubt, problem.Resolve.Say("`mdmbatch resolve %d`", s.job.TaskID))
}

// settleSetBack has every step of a task that was set back take its losses into account, also one that the
// run has not come to.
func (r *run) settleSetBack(ctx context.Context, steps store.Steps) error {
	if !r.state.SetBack {
		return nil
	}
	for _, step := range steps {
		if err := r.assign(step.Name, r.planOf(step)).SettleOwnLosses(ctx, step); err != nil {
			return err
		}
	}
	return nil
}
