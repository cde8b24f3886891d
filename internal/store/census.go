package store

import (
	"context"
	"time"

	"mdmbatch/internal/store/task"
)

// A Census counts the tasks of the whole database.
type Census struct {
	Tasks map[task.Status]int64
	// OldestWait is the longest that a New task has been due.
	OldestWait time.Duration
}

// Census counts the tasks by status.
func (s *Store) Census(ctx context.Context) (c Census, err error) {
	rows, err := list[struct {
		Status task.Status `db:"status"`
		Tasks  int64       `db:"tasks"`
	}](s.read(ctx), `SELECT status, count(*) AS tasks FROM taskinstance GROUP BY status`)
	if err != nil {
		return c, err
	}
	c.Tasks = map[task.Status]int64{}
	for _, r := range rows {
		c.Tasks[r.Status] = r.Tasks
	}
	// A task that was confirmed or restarted has waited only since then, and one that was made late since it was made.
	since, err := list[struct {
		Due     time.Time `db:"due_at"`
		Updated time.Time `db:"updated_at"`
	}](s.read(ctx), `SELECT due_at, updated_at FROM taskinstance WHERE status = 'New' AND due_at <= {now}
		ORDER BY CASE WHEN due_at > updated_at THEN due_at ELSE updated_at END LIMIT 1`)
	for _, r := range since {
		c.OldestWait = max(0, min(time.Since(r.Due), time.Since(r.Updated)))
	}
	return c, err
}
