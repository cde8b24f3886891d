package cluster

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"mdmbatch/internal/logging"
)

const (
	// purgeCheckInterval is how often River's leader asks whether a purge is due. Asking costs no
	// statement, and lets an edit of the retention take effect at once.
	purgeCheckInterval = time.Second
	// firstPurgeAfter keeps the first purge from competing with the backlog that a daemon starts with.
	firstPurgeAfter = time.Minute
	// longestPurgeInterval is the time between purges, unless the retention is short.
	longestPurgeInterval = 10 * time.Minute
	// tasksPerPurge is the most tasks that one job purges. If there are more, the next job is due at once.
	tasksPerPurge = 100
)

// A purgeJob is the periodic River job that removes the records of tasks whose retention has run out.
type purgeJob struct{}

func (purgeJob) Kind() string { return "purge" }

// A purgeWorker decides when a purge is due, and does it. River asks only the one of its leader, so one
// daemon purges for all.
type purgeWorker struct {
	river.WorkerDefaults[purgeJob]
	*node
	complain func(error)
	running  atomic.Bool
	// lastDone is when a purge last left nothing to do.
	lastDone atomic.Pointer[time.Time]
}

func newPurgeWorker(n *node) *purgeWorker {
	w := &purgeWorker{node: n, complain: logging.Throttled(n.Logs.Logger, "cannot purge old records; trying again", "database.waiting")}
	w.lastDone.Store(new(time.Now().Add(firstPurgeAfter - longestPurgeInterval)))
	return w
}

// periodicJob puts each job into the leader's own queue, which spares every node the polling of another one.
func (w *purgeWorker) periodicJob() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(purgeCheckInterval), func() (river.JobArgs, *river.InsertOpts) {
		if !w.due() {
			return nil, nil
		}
		return purgeJob{}, &river.InsertOpts{Queue: w.id}
	}, &river.PeriodicJobOpts{RunOnStart: true})
}

func (w *purgeWorker) due() bool {
	if w.running.Load() || w.drain.Err() != nil {
		return false
	}
	keep := w.Config().Settings.Retention
	interval := min(keep.Succeeded/4, keep.Failed/4, longestPurgeInterval)
	return time.Since(*w.lastDone.Load()) >= interval
}

// Timeout is set because River rescues no job without one. The next job finishes a purge that is cut short.
func (*purgeWorker) Timeout(*river.Job[purgeJob]) time.Duration { return time.Hour }

// Work leaves River nothing to retry: after a failure the purge is still due, and so gets another job.
func (w *purgeWorker) Work(ctx context.Context, _ *river.Job[purgeJob]) error {
	if !w.running.CompareAndSwap(false, true) {
		return nil
	}
	defer w.running.Store(false)
	// A node that is shutting down does not wait for a purge.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.drain, cancel)()

	if err := w.purge(ctx); err != nil && ctx.Err() == nil {
		w.complain(err)
	}
	return nil
}

func (w *purgeWorker) purge(ctx context.Context) error {
	purged, err := w.Store.Purge(ctx, w.Config().Settings.Retention, tasksPerPurge)
	for _, id := range purged {
		w.Logs.Info("the task's records were purged; its row and files stay", logging.Event("task.purged"), zap.Int64("task_id", id))
	}
	if err != nil || len(purged) == tasksPerPurge {
		return err
	}
	w.lastDone.Store(new(time.Now()))
	if err := w.Purged(ctx); err != nil && ctx.Err() == nil {
		w.Logs.Warn("cannot remove old uploads; trying again later", logging.Event("upload.kept"), zap.Error(err))
	}
	return nil
}
