package ops

import (
	"context"
	"encoding/json"
	"time"

	"mdmbatch/internal/store/task"
)

// Activity passes a task's lines of its chain's activity log to each. With follow, it goes on until
// the task is at rest.
func (o *Ops) Activity(ctx context.Context, id int64, follow bool, each func(line json.RawMessage)) error {
	var offset int64
	// A task's last lines come just after its status, so it must be seen at rest twice.
	for wasAtRest := false; ; time.Sleep(200 * time.Millisecond) {
		t, err := o.store.Task(ctx, id)
		if err != nil {
			return err
		}
		// With no daemon, nobody has yet logged what was done by SQL.
		if err := o.home.LogActions(ctx); err != nil {
			return err
		}
		offset, err = o.home.ReadActivity(t, offset, each)
		if err != nil || !follow || wasAtRest && t.AtRest() {
			return err
		}
		wasAtRest = t.AtRest()
	}
}

// RecentActivity returns a task's last lines from the end of its chain's activity log, and whether there
// may be earlier ones.
func (o *Ops) RecentActivity(t task.Task, limit int) (lines []json.RawMessage, cut bool, err error) {
	return o.home.RecentActivity(t, limit)
}
