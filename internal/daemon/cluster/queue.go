package cluster

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"mdmbatch/internal/store"
)

// fetchInterval is how soon a node finds a job that another node has given it.
const fetchInterval = 250 * time.Millisecond

// A queue is a node's River client. Each node works a River queue of its own, named by its id, so
// admission knows a task's node and the lifeline a node's jobs.
type queue struct {
	client *river.Client[*sql.Tx]
	bell   *bell
	// announced is true once this node has had an event.
	announced atomic.Bool
}

type runArgs struct {
	TaskID int64 `json:"task_id"`
}

func (runArgs) Kind() string { return "run_task" }

func (n *node) startQueue(ctx context.Context) (*queue, error) {
	workers := river.NewWorkers()
	q := &queue{bell: &bell{rung: make(chan struct{}, 1), queue: n.id}}
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[runArgs]) error { n.work(job, q); return nil }))
	river.AddWorker(workers, &poster{node: n})
	var err error
	q.client, err = river.NewClient[*sql.Tx](belledDriver{n.Store.RiverDriver(), q.bell}, &river.Config{
		ID:      n.id,
		Logger:  n.Logs.Slog(),
		Workers: workers,
		// Admission counts the slots, so River need not.
		Queues: map[string]river.QueueConfig{
			n.id:             {MaxWorkers: river.QueueNumWorkersMax},
			store.EventQueue: {MaxWorkers: 4, FetchPollInterval: eventInterval},
		},
		// River could tell a dead worker only by the job's age; the lifeline does that instead.
		JobTimeout:        -1,
		MaxAttempts:       1,
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: fetchInterval,
		// This leaves the runs alone, since they have no timeout.
		RescueStuckJobsAfter: eventTimeout,
		// History lives in our tables.
		CompletedJobRetentionPeriod: time.Second,
		DiscardedJobRetentionPeriod: time.Second,
		ReindexerSchedule:           river.NeverSchedule(),
		LeaderElectionDisabled:      n.Only != 0,
	})
	if err != nil {
		return nil, err
	}
	return q, q.client.Start(ctx)
}

func (n *node) work(job *river.Job[runArgs], q *queue) {
	n.working.Store(job.ID, true)
	defer n.working.Delete(job.ID)
	defer n.wakeDispatcher()
	t := n.term.Load()
	n.Work(t.ctx, Job{ID: job.ID, TaskID: job.Args.TaskID, Drain: n.drain, Owned: t.owned, Node: n.name, Announce: q.announce})
}

func (q *queue) enqueue(ctx context.Context, tx *sql.Tx, taskID int64, nodeID string) (int64, error) {
	res, err := q.client.InsertTx(ctx, tx, runArgs{taskID}, &river.InsertOpts{Queue: nodeID})
	if err != nil {
		return 0, err
	}
	return res.Job.ID, nil
}

// belledDriver replaces River's notifications by a bell within the process. River's own would poll
// SQLite every 50 ms, need a second driver on PostgreSQL, and drop one that follows another closely.
type belledDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell *bell
}

func (belledDriver) SupportsListener() bool     { return true }
func (belledDriver) SupportsListenNotify() bool { return false }

func (d belledDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.bell
}

// A bell tells River that this node's queue has a new job.
type bell struct {
	rung  chan struct{}
	queue string
}

func (b *bell) ring() {
	select {
	case b.rung <- struct{}{}:
	default:
	}
}

func (b *bell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-b.rung:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, b.queue)}, nil
	}
}

// A bell has no connection and one topic, which leaves the rest of River's interface nothing to do.

func (*bell) Close(context.Context) error            { return nil }
func (*bell) Connect(context.Context) error          { return nil }
func (*bell) Listen(context.Context, string) error   { return nil }
func (*bell) Unlisten(context.Context, string) error { return nil }
func (*bell) Ping(context.Context) error             { return nil }
func (*bell) Schema() string                         { return "" }
func (*bell) SetAfterConnectExec(string)             {}
