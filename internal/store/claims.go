package store

import "context"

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
