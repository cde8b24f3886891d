package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"mdmbatch/internal/store/task"
)

// EventQueue is the River queue of the events that wait to be posted. Every node works it.
const EventQueue = "notify"

// An EventJob is the River job that posts an event.
type EventJob struct {
	Event task.Event `json:"event"`
}

// Kind is the name under which River stores the job.
func (EventJob) Kind() string { return "post_event" }

// InsertOpts has River repeat a failed attempt after 1 s, 16 s, 81 s and so on, for about a day.
func (EventJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: EventQueue, MaxAttempts: 14}
}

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

// An encodedEventJob is an EventJob as River has stored it.
type encodedEventJob struct {
	EventJob
	encoded []byte
}

func (j encodedEventJob) MarshalJSON() ([]byte, error) { return j.encoded, nil }

// postAgain queues the event of a job that was cut short, with the attempts that it had left. River
// would retry that job only after its timeout. The webhook may so get the event twice, under one event_id.
func (t jobTx) postAgain(cutShort *rivertype.JobRow) error {
	again := encodedEventJob{encoded: cutShort.EncodedArgs}
	attemptsLeft := max(1, cutShort.MaxAttempts-cutShort.Attempt)
	_, err := t.client.InsertTx(t.ctx, t.raw.Tx, again, &river.InsertOpts{MaxAttempts: attemptsLeft})
	return fromDB(err)
}

// EventsWaiting reports whether any event waits for its first attempt.
func (s *Store) EventsWaiting(ctx context.Context) (bool, error) {
	client, err := s.riverClient()
	if err != nil {
		return false, err
	}
	newest := river.NewJobListParams().Queues(EventQueue).States(rivertype.JobStateAvailable).OrderBy(river.JobListOrderByID, river.SortOrderDesc)
	found, err := client.JobList(ctx, newest)
	if err != nil {
		return false, fromDB(err)
	}
	return slices.ContainsFunc(found.Jobs, func(job *rivertype.JobRow) bool { return job.Attempt == 0 }), nil
}
