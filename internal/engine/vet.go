package engine

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/datasource"
	"mdmbatch/internal/engine/precondition"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store/task"
)

// errDeferred ends a run that has left its task New, to wait for a precondition or for its turn.
var errDeferred = errors.New("deferred")

// vet tries the preconditions of a job that is admitted and still New, and begins it if they hold.
func (r *run) vet(ctx context.Context) error {
	var fault error
	// Once a job has had an effect it goes on regardless, for that effect may be what changed the answer.
	if t := r.order.Task; r.plan != nil && len(r.plan.Job.Require) > 0 && !r.hadEffect(ctx) {
		asking, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.job.Drain, cancel)()
		unmet, err := precondition.FirstUnmet(asking, r.plan)
		switch unreachable := datasource.Unreachable(err) || asking.Err() != nil; {
		case unmet == nil:
		case err != nil && (!unreachable || t.IsTicket):
			fault = err
		case err != nil:
			return r.postpone(ctx, "the datasource of a precondition: "+err.Error())
		case !unmet.Cancel && !t.IsTicket:
			return r.postpone(ctx, "a precondition: "+unmet.Reason)
		default:
			if err := r.db.Cancel(ctx, "a precondition does not hold: "+unmet.Reason); err != nil {
				return err
			}
		}
	}
	if err := r.db.Begin(ctx, r.job.Node); err != nil {
		return err
	}
	return errors.Join(r.load(ctx), fault)
}

func (r *run) hadEffect(ctx context.Context) bool {
	steps, _ := r.db.Steps(ctx) // an error here comes again at the next write
	for _, step := range steps {
		planned := r.planned(step)
		if step.CommitNo > 0 || step.Facts.Input == "" && (planned == nil || planned.Spec.CheckEmpty == nil) {
			return true
		}
	}
	return false
}

// postpone has the task wait. The longer it has waited, the less often it is looked at.
func (r *run) postpone(ctx context.Context, waitingFor string) error {
	if r.order.Task.WaitingFor != waitingFor {
		r.log.Info("the task waits", logging.Event("task.waiting"), zap.String("waiting_for", waitingFor))
	}
	rest := min(max(time.Since(r.order.Task.DueAt)/60, time.Second), 15*time.Second)
	if err := r.db.Defer(ctx, waitingFor, time.Now().Add(rest)); err != nil {
		return err
	}
	return errDeferred
}

func (r *run) working() bool {
	return r.state.Status == task.Pending || r.state.Status == task.InProgress
}
