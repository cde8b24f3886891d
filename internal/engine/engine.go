// Package engine takes one run of one task through its steps, and each step through its phases:
// stage, deliver, publish. It chooses what is next from what the database says, and never touches a record.
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/daemon/metrics"
	"mdmbatch/internal/daemon/notify"
	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// An Engine runs the jobs of one node.
type Engine struct {
	Store *store.Store
	// Config returns Batch.properties as it now stands.
	Config  func() *config.File
	Parts   plan.Parts
	Logs    *logging.Logs
	Metrics *metrics.Metrics
}

// errInterrupted ends a run that was asked to stop, or whose node is draining.
var errInterrupted = errors.New("interrupted")

// A run is one job at work.
type run struct {
	*Engine
	job   Job
	db    *store.Run
	log   *zap.Logger
	order task.Order
	state store.State
	// plan is nil if the task could not be planned, for the reason planErr.
	plan    *plan.Plan
	planErr error
	// caveat says what a task that is Validated has not looked at.
	caveat string
}

// Work runs a job until its task is at rest, or the node drains. When ctx ends, or the job turns out
// not to own the task, it returns without another write.
func (e *Engine) Work(ctx context.Context, job Job) {
	r := &run{Engine: e, job: job, log: e.Logs.With(zap.Int64("task_id", job.TaskID))}
	r.db = e.Store.Run(job.TaskID, job.ID, logging.Throttled(r.log, "the database does not answer; waiting for it", "database.waiting"))
	err := r.load(ctx)
	if err == nil {
		var closeLog func()
		r.log, closeLog = e.Logs.Task(e.Config().Settings.Home, job.TaskID, r.order.Task.ProcessID)
		defer closeLog()
		r.db.Urgent = r.order.Task.IsTicket
		if outcome := r.guarded(func() error { return r.attempt(ctx) }); !errors.Is(outcome, errDeferred) {
			err = r.finish(ctx, outcome)
		}
	}
	if errors.Is(err, store.ErrFenced) || err != nil && ctx.Err() != nil {
		r.log.Warn("this node no longer owns the task", logging.Event("task.lost"))
	} else if err != nil {
		r.log.Error("the run could not be ended; it will be taken up again", logging.Event("task.abandoned"), zap.Error(err))
	}
}

func (r *run) load(ctx context.Context) (err error) {
	if r.state, err = r.db.State(ctx); err != nil {
		return err
	}
	r.order, err = r.db.Order(ctx)
	return err
}

// guarded turns a panic, as of a custom reader or writer, into the failure of this one task.
func (r *run) guarded(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			r.log.Error("panic", logging.Event("task.panic"), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("mdmbatch has a fault (%v). The log has the details", p)
		}
	}()
	return work()
}

// attempt does as much of the task as it can. It returns nil when the job has reached its end.
func (r *run) attempt(ctx context.Context) error {
	if r.plan, r.planErr = plan.New(r.Config(), r.order, r.Parts); r.plan != nil && r.state.Dir != "" {
		r.plan.Folder = r.state.Dir
	}
	if r.plan != nil {
		r.db.Announce, r.db.Hold = notify.Filter(r.plan.Steps[0].Settings.Notify, r.job.Announce), r.plan.NeedsConfirm()
	} else {
		r.db.Announce = notify.Filter(plan.Notify(r.Config(), r.order, r.Parts), r.job.Announce)
	}
	if r.state.Vetting && r.state.Status == task.New {
		if err := r.vet(ctx); err != nil {
			return err
		}
	}
	if r.state.Status == task.CompletedWithErrors {
		if err := r.reopen(ctx); err != nil {
			return err
		}
	}
	if !r.working() {
		return errInterrupted
	}
	r.log.Info("task started", logging.Event("task.started"), zap.String("task_name", r.order.Task.Name))
	if r.planErr != nil {
		return r.planErr
	}
	for _, warning := range r.plan.Steps[0].Settings.Warnings {
		r.log.Warn(warning, logging.Event("settings.warning"))
	}
	begun, err := r.recoveredSteps(ctx)
	if err != nil {
		return err
	}
	for _, step := range begun {
		// Under another name it would count as new, and its records would be delivered again.
		if r.planned(step) == nil {
			return errStepLost(step.Name)
		}
	}
	if err := r.guardFile(ctx, begun); err != nil {
		return err
	}
	if r.plan.NeedsFolder() {
		if err := r.claimOutput(ctx); err != nil {
			return r.unwritable(err)
		}
	}
	return r.followFlow(ctx, begun)
}

func (r *run) newStepRun(step *plan.Step, begun []*store.Step) *stepRun {
	s := &stepRun{run: r, plan: step, log: r.log.With(zap.String("step", step.Spec.Name))}
	if at := slices.IndexFunc(begun, func(b *store.Step) bool { return b.Name == step.Spec.Name }); at >= 0 {
		s.step = begun[at]
	}
	return s
}

func (r *run) inStep(step *plan.Step, err error) error { return step.Labelled(err) }

// recoveredSteps returns the steps that have begun, with no record left open.
func (r *run) recoveredSteps(ctx context.Context) ([]*store.Step, error) {
	steps, err := r.db.Steps(ctx)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		// A cancelled task sends nothing again, so what was open stays in doubt.
		planned := r.planned(step)
		inDoubt, err := deliver.Recover(ctx, r.db, step, planned != nil && planned.Settings.Submitter.Idempotent && r.state.Status != task.Terminated)
		if err != nil {
			return nil, err
		}
		if inDoubt > 0 {
			r.log.Warn("records were under way when their node stopped, and are in doubt", logging.Event("step.recovered"),
				zap.String("step", step.Name), zap.Int64("in_doubt", inDoubt))
		}
	}
	return steps, nil
}

// planned returns today's plan of a step, or nil.
func (r *run) planned(step *store.Step) *plan.Step {
	if r.plan == nil {
		return nil
	}
	return r.plan.Step(step.Name)
}
