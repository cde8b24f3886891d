package store

import (
	"context"

	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

// Resends holds, for each restart of a step's records in doubt, the records that it took.
type Resends []ledger.Set

// Of returns how often a record has been restarted while it was in doubt.
func (r Resends) Of(recordNo int64) (times int) {
	for _, records := range r {
		if records.Has(recordNo) {
			times++
		}
	}
	return times
}

// Resends returns those of a step.
func (r *Run) Resends(ctx context.Context, step *Step) (Resends, error) {
	return retry(ctx, r, func() (Resends, error) { return r.store.read(ctx).resends(r.taskID, step.Name) })
}

// Resends returns those of a step.
func (s *Snapshot) Resends(step *Step) (Resends, error) { return s.t.resends(s.Task.ID, step.Name) }

func (t *tx) resends(taskID int64, step string) (Resends, error) {
	lists, err := list[string](t, `SELECT r.numbers FROM task_action a JOIN task_action_records r ON r.action_id = a.action_id
		WHERE a.task_id = $1 AND r.step = $2 AND r.effect = $3`, taskID, step, task.RestartedInDoubt)
	if err != nil {
		return nil, err
	}
	resends := make(Resends, len(lists))
	for i, numbers := range lists {
		if resends[i], err = ledger.ParseSet(numbers); err != nil {
			return nil, err
		}
	}
	return resends, nil
}
