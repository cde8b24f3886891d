package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"mdmbatch/internal/store/task"
)

// EventQueue is the River queue of the events that wait to be posted. Every node works it.
const EventQueue = "notify"

// An Announce inserts the River job that posts an event, in the transaction that makes it true.
type Announce func(ctx context.Context, tx *sql.Tx, e task.Event) error

// announce has nothing to do when to is nil.
func (t *tx) announce(to Announce, e task.Event) error {
	if to == nil {
		return nil
	}
	e.ID, e.Time = rand.Text(), time.Now().UTC()
	return fromDB(to(t.ctx, t.raw.Tx, e))
}

func (t *tx) announceTask(to Announce, kind task.EventKind, id int64) error {
	if to == nil {
		return nil
	}
	row, err := t.task(id)
	if err != nil {
		return err
	}
	what := map[task.EventKind]string{
		task.EventFailed: "has failed: " + row.Reason,
		task.EventErrors: fmt.Sprintf("has ended with %d failed and %d in doubt of %d records", row.Failed, row.InDoubt, row.Total),
		task.EventPaused: "is waiting for " + row.WaitingFor,
	}[kind]
	return t.announce(to, task.Event{Kind: kind, Text: fmt.Sprintf("Task %d (%s) %s", id, row.Name, what), Name: row.Name, ScheduleID: row.ScheduleID, Task: &row})
}

// EventsUnderWay reports whether any event waits for its first attempt, or is being posted.
func (s *Store) EventsUnderWay(ctx context.Context) (found bool, err error) {
	err = s.read(ctx).get(&found, `SELECT EXISTS (SELECT 1 FROM river_job WHERE queue = $1 AND (state = 'running' OR state = 'available' AND attempt = 0))`, EventQueue)
	return found, err
}
