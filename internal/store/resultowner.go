package store

import (
	"context"
	"slices"

	"mdmbatch/internal/store/task"
)

// A ResultOwner is a step whose result file has come back as the input of a new task.
type ResultOwner struct {
	TaskID int64
	Step   *Step
}

// ResultOwners returns the steps with one of these stamps, in the other tasks of a definition, that can still
// send their failed records again, or have restarted or resolved some. A task that was cancelled or purged no longer can.
func (r *Run) ResultOwners(ctx context.Context, definitionID int64, stamps []string) ([]ResultOwner, error) {
	return retry(ctx, r, func() (owners []ResultOwner, err error) {
		t := r.store.read(ctx)
		ids, err := list[int64](t, `SELECT t.task_id FROM task_run r JOIN taskinstance t ON t.task_id = r.task_id
			WHERE r.purge = 0 AND t.task_definition_id = $1 AND t.task_id <> $2 AND t.status <> $3
				AND (EXISTS (SELECT 1 FROM task_step s WHERE s.task_id = t.task_id AND (s.failed + s.in_doubt > 0 OR s.pass > 1))
					OR EXISTS (SELECT 1 FROM task_action a JOIN task_action_records ar ON ar.action_id = a.action_id WHERE a.task_id = t.task_id))
			ORDER BY t.task_id DESC`, definitionID, r.taskID, task.Terminated)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			steps, err := t.steps(id)
			if err != nil {
				return nil, err
			}
			for _, step := range steps {
				if slices.Contains(stamps, step.Facts.Stamp) {
					owners = append(owners, ResultOwner{id, step})
				}
			}
		}
		return owners, nil
	})
}
