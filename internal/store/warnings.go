package store

import "context"

// HasWarnings reports whether any record of a step has succeeded with a warning.
func (r *Run) HasWarnings(ctx context.Context, step string) (bool, error) {
	return retry(ctx, r, func() (found bool, err error) {
		err = r.store.read(ctx).get(&found, `SELECT EXISTS (SELECT 1 FROM task_capture WHERE task_id = $1 AND step = $2 AND length(warnings) > 0)`, r.taskID, step)
		return found, err
	})
}

// Warnings returns the warnings for the records of a block, in the form of captures with one value each.
func (r *Run) Warnings(ctx context.Context, step string, blockNo int64) ([][]byte, error) {
	return retry(ctx, r, func() ([][]byte, error) {
		return list[[]byte](r.store.read(ctx), `SELECT warnings FROM task_capture WHERE task_id = $1 AND step = $2 AND block_no = $3 AND length(warnings) > 0`,
			r.taskID, step, blockNo)
	})
}
