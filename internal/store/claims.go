package store

import (
	"context"

	"mdmbatch/internal/store/task"
)

// An Output is where a task's files go: a folder, and what their names start with.
type Output struct {
	Dir    string `db:"output_dir"`
	Prefix string `db:"output_prefix"`
}

// ClaimOutput makes a place the task's own. It reports false if another task has it.
func (r *Run) ClaimOutput(ctx context.Context, o Output) (claimed bool, err error) {
	err = r.write(ctx, func(t *tx, _ task.Status) error {
		if err := r.store.dialect.serialize(t, outputLock); err != nil {
			return err
		}
		n, err := t.count(`UPDATE task_run SET output_dir = $2, output_prefix = $3 WHERE task_id = $1
			AND NOT EXISTS (SELECT 1 FROM task_run WHERE output_dir = $2 AND output_prefix = $3 AND task_id <> $1)`, r.taskID, r.store.stored(o.Dir), o.Prefix)
		claimed = n > 0
		return err
	})
	return claimed, err
}

// A Claim is a task's hold on a folder or, if it has a Prefix, on the names there that start so.
type Claim struct {
	TaskID int64  `db:"task_id"`
	Prefix string `db:"output_prefix"`
}

// Claims returns the claims of all tasks on a folder.
func (r *Run) Claims(ctx context.Context, dir string) ([]Claim, error) {
	return retry(ctx, r, func() ([]Claim, error) {
		return list[Claim](r.store.read(ctx), `SELECT task_id, output_prefix FROM task_run WHERE output_dir = $1`, r.store.stored(dir))
	})
}
