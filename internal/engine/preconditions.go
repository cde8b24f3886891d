package engine

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/engine/precondition"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqldb"
	"mdmbatch/problem"
)

// A task that waits for a precondition is looked at again after a sixtieth of the time that it has been
// due, but within these bounds.
const shortestRecheck, longestRecheck = time.Second, 15 * time.Second

// checkPreconditions decides on a job that is admitted and still New. It is begun if its preconditions
// hold. Otherwise it waits, is cancelled, or fails.
func (r *run) checkPreconditions(ctx context.Context) error {
	// Once a job has had an effect it goes on regardless, for that effect may be what changed the answer.
	if r.plan == nil || len(r.plan.Job.Require) == 0 || r.hadEffect(ctx) {
		return r.leaveNew(ctx)
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.job.Drain, cancel)()
	unmet, err := precondition.FirstUnmet(asking, r.plan)

	// Someone waits for the answer to a ticket, so it is never put off.
	mayWait := !r.order.Task.IsTicket
	unreachable := sqldb.Transient(err) || asking.Err() != nil
	switch {
	case unmet == nil:
		return r.leaveNew(ctx)
	case err != nil && unreachable && mayWait:
		// Anyone sees what a task waits for, and a database's message may quote a row.
		return r.postpone(ctx, "the datasource of a precondition: "+problem.Of(err).Concealed().Error())
	case err != nil:
		// Only a task that has begun can fail.
		return errors.Join(r.leaveNew(ctx), err)
	case !unmet.Cancel && mayWait:
		return r.postpone(ctx, "a precondition: "+unmet.Reason)
	}
	if err := r.db.Cancel(ctx, problem.Errorf("a precondition does not hold: %s", unmet.Reason)); err != nil {
		return err
	}
	return r.leaveNew(ctx)
}

// leaveNew makes the task Pending, unless it has been stopped or cancelled, and reads it again.
func (r *run) leaveNew(ctx context.Context) error {
	if err := r.db.Begin(ctx, r.job.Node); err != nil {
		return err
	}
	return r.load(ctx)
}

func (r *run) hadEffect(ctx context.Context) bool {
	steps, _ := r.db.Steps(ctx) // an error here comes again at the next write
	for _, step := range steps {
		planned := r.planOf(step)
		onlyLooks := planned != nil && planned.Spec.CheckEmpty != nil
		isScriptOrCommand := step.Facts.Input == "" && !onlyLooks
		if step.CommitNo > 0 || isScriptOrCommand {
			return true
		}
	}
	return false
}

// postpone has the task wait, and returns errDeferred.
func (r *run) postpone(ctx context.Context, waitingFor string) error {
	if r.order.Task.WaitingFor != waitingFor {
		r.log.Info("the task waits", logging.Event("task.waiting"), zap.String("waiting_for", waitingFor))
	}
	wait := min(max(time.Since(r.order.Task.DueAt)/60, shortestRecheck), longestRecheck)
	if err := r.db.Defer(ctx, waitingFor, time.Now().Add(wait)); err != nil {
		return err
	}
	return errDeferred
}
