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
	// eventInterval is how soon an event is posted. River then repeats a failed attempt after 1 s, 16 s,
	// 81 s and so on, for about a day.
	eventInterval = time.Second
	eventAttempts = 14
	// eventTimeout is well above the webhook's own. An event that has been running for longer is posted
	// again: River leaves it so when the reply to its fetch is lost, or its end cannot be stored.
	eventTimeout = time.Minute
)

type eventArgs struct {
	Event task.Event `json:"event"`
}

func (eventArgs) Kind() string { return "post_event" }

func (q *queue) announce(ctx context.Context, tx *sql.Tx, e task.Event) error {
	_, err := q.client.InsertTx(ctx, tx, eventArgs{e}, &river.InsertOpts{Queue: store.EventQueue, MaxAttempts: eventAttempts})
	q.announced.Store(true)
	return err
}

// A poster has a timeout because River rescues no job without one.
type poster struct {
	river.WorkerDefaults[eventArgs]
	*node
}

func (poster) Timeout(*river.Job[eventArgs]) time.Duration { return eventTimeout }

func (p *poster) Work(ctx context.Context, job *river.Job[eventArgs]) error {
	e := job.Args.Event
	err := p.Post(ctx, e)
	if err != nil {
		p.Logs.Warn("the webhook did not take an event", logging.Event("notify.failed"), zap.String("kind", string(e.Kind)), zap.String("task_name", e.Name),
			zap.Int("attempt", job.Attempt), zap.Bool("last", job.Attempt == job.MaxAttempts), zap.Error(err))
	}
	return err
}

// flushEvents gives this node's events their first attempt, for there may be no other node to do it.
func (n *node) flushEvents(ctx context.Context, q *queue) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for q.announced.Load() {
		if underWay, err := n.Store.EventsUnderWay(ctx); !underWay || err != nil || !pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}
