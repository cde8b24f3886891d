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
	// AgainIfCancelled has Rest leave a cancelled task to one more run, since its dropped file was put
	// away for another status.
	AgainIfCancelled bool

	deliveries deliveries
	// wentBack is set once the run has found that the database has gone back in time.
	wentBack atomic.Bool
}

// Run returns the hold of a job on a task. onWait hears of each attempt that is to be repeated.
func (s *Store) Run(taskID, jobID int64, onWait func(error)) *Run {
	return &Run{store: s, taskID: taskID, jobID: jobID, onWait: onWait}
}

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
	// Held is true while nothing may be delivered, since the database has gone back in time. SetBack marks
	// a task of which it has lost work that is not yet in doubt.
	Held    bool `db:"held"`
	SetBack bool `db:"set_back"`
	Output
}

// An Output is where a task's files go: a folder, and what their names start with.
type Output struct {
	Dir    string `db:"output_dir"`
	Prefix string `db:"output_prefix"`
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

// ClaimOutput makes a place the task's own. It reports false if another task has it.
func (r *Run) ClaimOutput(ctx context.Context, o Output) (claimed bool, err error) {
	err = r.write(ctx, func(t *tx, _ task.Status) error {
		if err := r.store.dialect.serialize(t, outputLock); err != nil {
			return err
		}
		n, err := t.count(`UPDATE task_run SET output_dir = $2, output_prefix = $3 WHERE task_id = $1
			AND NOT EXISTS (SELECT 1 FROM task_run WHERE output_dir = $2 AND output_prefix = $3 AND task_id <> $1)`, r.taskID, r.store.stored(o.Dir), o.Prefix)
		claimed = n > 0
		return err
	})
	return claimed, err
}

// Release ends the run and leaves the task active, with its chain held, for the next node.
func (r *Run) Release(ctx context.Context) error {
	return r.write(ctx, func(t *tx, _ task.Status) error { return t.release(r.taskID) })
}

func (t *tx) release(taskID int64) error {
	if err := t.exec(`UPDATE task_run SET job_id = NULL, node_id = NULL WHERE task_id = $1`, taskID); err != nil {
		return err
	}
	return t.exec(`UPDATE taskinstance SET node = NULL, waiting_for = 'a node to take it over' WHERE task_id = (
		SELECT task_id FROM taskinstance WHERE task_id = $1 {skipLocked})`, taskID)
}

// Rest ends the run of a task whose files are written, and returns the status that task.Rest gives.
// reason is kept if the task fails.
func (r *Run) Rest(ctx context.Context, result task.Status, reason string) (status task.Status, err error) {
	err = r.write(ctx, func(t *tx, now task.Status) error {
		if status = task.Rest(now, result); !status.Resting() || status == task.Terminated && r.AgainIfCancelled {
			return t.release(r.taskID)
		}
		// A staging that a crash cut short may have left records and counts.
		if err := t.discard(r.taskID); err != nil {
			return err
		}
		if err := t.restFileClaims(r.taskID); err != nil {
			return err
		}
		err := t.exec(`UPDATE task_run SET active = FALSE, job_id = NULL, node_id = NULL, status = $2 WHERE task_id = $1`, r.taskID, status)
		if err != nil {
			return err
		}
		err = t.exec(`UPDATE taskinstance SET status = $2, reason = coalesce(nullif($3, ''), reason), waiting_for = NULL,
			updated_at = {now}, ended_at = coalesce(ended_at, {now}) WHERE task_id = $1`, r.taskID, status, storable(reason, maxReason))
		if err != nil || status == now || status == task.Completed || status == task.Validated {
			return err
		}
		// Only a person starts the task again, and MaxExceptionsAllowed then counts anew.
		if err := t.exec(`UPDATE task_step SET forgiven = failed WHERE task_id = $1`, r.taskID); err != nil {
			return err
		}
		switch status {
		case task.Failed:
			return t.announceTask(r.Announce, task.EventFailed, r.taskID)
		case task.CompletedWithErrors:
			return t.announceTask(r.Announce, task.EventErrors, r.taskID)
		}
		return nil
	})
	return status, err
}

// Begin makes a job whose preconditions have been checked Pending, unless it has been stopped or cancelled meanwhile.
func (r *Run) Begin(ctx context.Context, node string) error {
	return r.write(ctx, func(t *tx, now task.Status) error {
		if err := t.exec(`UPDATE task_run SET vetting = FALSE, status = 'Pending' WHERE task_id = $1`, r.taskID); err != nil || now != task.New {
			return err
		}
		return t.start(r.taskID, task.Pending, node)
	})
}

// Defer ends the run of a job whose preconditions do not hold yet. It stays New, holds nothing, and is looked at again later.
func (r *Run) Defer(ctx context.Context, waitingFor string, until time.Time) error {
	return r.write(ctx, func(t *tx, now task.Status) error {
		if now != task.New {
			return t.release(r.taskID)
		}
		err := t.exec(`UPDATE task_run SET active = FALSE, job_id = NULL, node_id = NULL, not_before = $2 WHERE task_id = $1`, r.taskID, r.store.dialect.timeValue(until))
		if err != nil {
			return err
		}
		return t.exec(`UPDATE taskinstance SET waiting_for = $2 WHERE task_id = $1`, r.taskID, storable(waitingFor, maxReason))
	})
}

// Cancel cancels a job whose preconditions do not hold. The run still has to bring it to rest.
func (r *Run) Cancel(ctx context.Context, reason string) error {
	return r.write(ctx, func(t *tx, _ task.Status) error { return t.cancel(r.taskID, reason) })
}

// Pause says that the task waits for its target or, with an empty text, no longer does.
func (r *Run) Pause(ctx context.Context, waitingFor string) error {
	return r.write(ctx, func(t *tx, _ task.Status) error { return r.pause(t, waitingFor, waitingFor != "") })
}

func (r *Run) pause(t *tx, waitingFor string, announce bool) error {
	err := t.exec(`UPDATE taskinstance SET waiting_for = nullif($2, '') WHERE task_id = $1`, r.taskID, storable(waitingFor, maxReason))
	if err != nil || !announce {
		return err
	}
	return t.announceTask(r.Announce, task.EventPaused, r.taskID)
}
