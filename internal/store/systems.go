package store

import "context"

// MayHaveDelivered reports whether any record of a step has succeeded or is in doubt. Unlike the step's
// counts, it sees a doubt that is queued to be sent again.
func (r *Run) MayHaveDelivered(ctx context.Context, step *Step) (bool, error) {
	if step.Ledger.Succeeded+step.Ledger.InDoubt > 0 {
		return true, nil
	}
	return retry(ctx, r, func() (queued bool, err error) {
		err = r.store.read(ctx).get(&queued, `SELECT EXISTS (SELECT 1 FROM task_failure
			WHERE task_id = $1 AND step = $2 AND queued AND outcome = 'in doubt')`, r.taskID, step.Name)
		return queued, err
	})
}

// SaveFacts stores a step's facts alone.
func (s *Steering) SaveFacts(step *Step) error {
	return s.t.putFacts(s.Task.ID, step.Name, step.Facts)
}
