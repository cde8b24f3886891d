package store

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mdmbatch/internal/store/task"
)

// ErrFenced means that the run no longer owns its task. It must stop and write nothing more.
var ErrFenced = errors.New("the task has moved to another run")

// A Run is one River job's hold on a task. Every write goes through the fence, and every method
// waits out a database that is down, until its context ends. So each write can be repeated, for the
// reply to a commit may be lost.
type Run struct {
	store         *Store
	taskID, jobID int64
	onWait        func(error)
	// Announce, if not nil, hears of a task that fails, ends with errors or pauses.
	Announce Announce
	// Validating keeps the task from becoming In Progress, since it is only being validated.
	Validating bool
	// Urgent puts the writes of a ticket before those of other tasks.
	Urgent bool
	// AgainIfCancelled is set once the task's dropped file has been moved for its result. If a cancel comes in
	// after that, Rest leaves the task to one more run, which moves the file to failed/.
	AgainIfCancelled bool

	// Work is what the task is asked to do. The home's note keeps it with each delivery.
	Work task.Work

	deliveries deliveries
	// wentBack is set once the run has found that the database has gone back in time.
	wentBack atomic.Bool
}

// Run returns the hold of a job on a task. onWait hears of each attempt that is to be repeated.
func (s *Store) Run(taskID, jobID int64, onWait func(error)) *Run {
	return &Run{store: s, taskID: taskID, jobID: jobID, onWait: onWait}
}

// retry calls fn until it succeeds, fails for good, or ctx ends.
func retry[T any](ctx context.Context, r *Run, fn func() (T, error)) (T, error) {
	pace := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: time.Second}
	return backoff.Retry(ctx, func() (T, error) {
		v, err := fn()
		if err != nil && !r.store.Transient(err) {
			return v, backoff.Permanent(err)
		}
		return v, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) { r.onWait(err) }))
}

// write is the fence: it runs fn only while the job owns the task, and keeps it so until the commit.
func (r *Run) write(ctx context.Context, fn func(t *tx, status task.Status) error) error {
	if r.wentBack.Load() {
		return errWentBack
	}
	_, err := retry(ctx, r, func() (struct{}, error) {
		return struct{}{}, r.store.writeAs(ctx, r.Urgent, func(t *tx) error {
			var status task.Status
			err := t.get(&status, `SELECT t.status FROM taskinstance t JOIN task_run r ON r.task_id = t.task_id
				WHERE t.task_id = $1 AND r.job_id = $2 {lock}`, r.taskID, r.jobID)
			if errors.Is(err, sql.ErrNoRows) {
				return ErrFenced
			} else if err != nil {
				return err
			}
			return fn(t, status)
		})
	})
	return err
}

// A State is what may change under a running task.
type State struct {
	Status    task.Status `db:"status"`
	Overrides string      `db:"overrides"`
	// CheckingPreconditions marks a job that is admitted and still New. Begin, Defer or Cancel is next.
	CheckingPreconditions bool `db:"vetting"`
	// Key is random, and stays with the task for life.
	Key string `db:"run_key"`
	// Held is true while nothing may be delivered, since the database has gone back in time.
	Held bool `db:"held"`
	// SetBack marks a task of which the database has lost work that is not yet in doubt.
	SetBack bool `db:"set_back"`
	Output
}

// State returns the task's state, or ErrFenced.
func (r *Run) State(ctx context.Context) (State, error) {
	return retry(ctx, r, func() (s State, err error) {
		err = r.store.read(ctx).get(&s, `SELECT t.status, r.overrides, r.run_key, r.vetting, `+anyLossFound+` AS held,
			EXISTS (SELECT 1 FROM lost_delivery WHERE state = 'acknowledged' AND task_id = $1) AS set_back,
			coalesce(r.output_dir, '') AS output_dir, coalesce(r.output_prefix, '') AS output_prefix
			FROM taskinstance t JOIN task_run r ON r.task_id = t.task_id WHERE t.task_id = $1 AND r.job_id = $2`, r.taskID, r.jobID)
		if errors.Is(err, sql.ErrNoRows) {
			err = ErrFenced
		}
		s.Dir = r.store.local(s.Dir)
		return s, err
	})
}

// Order returns the task with its definition and comment.
func (r *Run) Order(ctx context.Context) (task.Order, error) {
	return retry(ctx, r, func() (task.Order, error) { return r.store.Order(ctx, r.taskID) })
}
