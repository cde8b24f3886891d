package engine

import (
	"context"
	"fmt"
)

// stayOnSystems keeps a step from delivering the rest of its records elsewhere than the first ones. Its
// counts would then be true of neither system.
func (s *stepRun) stayOnSystems(ctx context.Context) error {
	facts := &s.step.Facts
	then, now := s.plan.SystemsOf(facts), s.plan.Systems()
	facts.Systems = then
	from, to := then.Moved(now)
	if from == "" {
		facts.Systems = now
		return nil
	}
	if s.step.Ledger.Pending == 0 && then.Skips == now.Skips {
		return nil // only its files are left to write
	}
	delivered, err := s.db.MayHaveDelivered(ctx, s.step)
	if err != nil {
		return err
	}
	if delivered {
		return fmt.Errorf("it has delivered records to %s, and today's settings name %s, so nothing more was delivered. "+
			"If that is the same system under a new address, run `mdmbatch restart %d --same-system`. "+
			"Otherwise put the setting back and restart the task, or cancel it and submit its input as a new task", from, to, s.job.TaskID)
	}
	facts.Systems = now
	return nil
}
