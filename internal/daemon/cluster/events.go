package cluster

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

const (
	// eventInterval is how soon an event is posted.
	eventInterval = time.Second
	// eventTimeout is well above the webhook's own. An event that has been running for longer is posted
	// again: River leaves it so when the reply to its fetch is lost, or its end cannot be stored.
	eventTimeout = time.Minute
)

// announce queues an event, in the transaction that makes it true.
func (q *queue) announce(ctx context.Context, tx *sql.Tx, e task.Event) error {
	_, err := q.client.InsertTx(ctx, tx, store.EventJob{Event: e}, nil)
	q.announced.Store(true)
	return err
}

// An eventWorker posts events to the webhook.
type eventWorker struct {
	river.WorkerDefaults[store.EventJob]
	*node
}

// Timeout is set because River rescues no job without one.
func (*eventWorker) Timeout(*river.Job[store.EventJob]) time.Duration { return eventTimeout }

func (w *eventWorker) Work(ctx context.Context, job *river.Job[store.EventJob]) error {
	e := job.Args.Event
	err := w.Post(ctx, e)
	if err != nil {
		w.Logs.Warn("the webhook did not take an event", logging.Event("notify.failed"), zap.String("kind", string(e.Kind)), zap.String("task_name", e.Name),
			zap.Int("attempt", job.Attempt), zap.Bool("last", job.Attempt == job.MaxAttempts), zap.Error(err))
	}
	return err
}

// flushEvents waits until this node's events have begun their first attempt, for there may be no other
// node to make it. Stopping River then waits for those attempts to end.
func (n *node) flushEvents(ctx context.Context, q *queue) {
	if !q.announced.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for {
		waiting, err := n.Store.EventsWaiting(ctx)
		if err != nil || !waiting || !pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}
