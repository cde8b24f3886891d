// Package engine takes one run of one task through its phases: plan, stage, deliver, publish. It
// chooses the next phase from what the database says, and never touches a record.
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/cluster"
	"mdmbatch/internal/deliver"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/plan"
	"mdmbatch/internal/stage"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
)

// An Engine runs the jobs of one node.
type Engine struct {
	Store *store.Store
	// Config returns Batch.properties as it now stands.
	Config func() *config.File
	Parts  plan.Parts
	Logs   *logging.Logs
}

// errInterrupted ends a run that was asked to stop, or whose node is draining.
var errInterrupted = errors.New("interrupted")

// A run is one job at work.
type run struct {
	*Engine
	job   cluster.Job
	db    *store.Run
	log   *zap.Logger
	order task.Order
	state store.State
	// plan is nil if the task could not be planned.
	plan *plan.Plan
}

// Work runs a job until its task is at rest, or the node drains. When ctx ends, or the job turns out
// not to own the task, it returns without another write.
func (e *Engine) Work(ctx context.Context, job cluster.Job) {
	r := &run{Engine: e, job: job, log: e.Logs.With(zap.Int64("task_id", job.TaskID))}
	r.db = e.Store.Run(job.TaskID, job.ID, logging.Throttled(r.log, "the database does not answer; waiting for it", "database.waiting"))
	err := r.load(ctx)
	if err == nil {
		var closeLog func()
		r.log, closeLog = e.Logs.Task(e.Config().Settings.Home, job.TaskID, r.order.Task.ProcessID)
		defer closeLog()
		err = r.finish(ctx, r.attempt(ctx))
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

// attempt does as much of the task as it can. It returns nil when no record is pending.
func (r *run) attempt(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			r.log.Error("panic", logging.Event("task.panic"), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("mdmbatch has a fault (%v). The log has the details", p)
		}
	}()
	r.plan, err = plan.New(r.Config(), r.order, r.Parts)
	if r.state.Status != task.Pending && r.state.Status != task.InProgress {
		return errInterrupted
	}
	r.log.Info("task started", logging.Event("task.started"), zap.String("task_name", r.order.Task.Name))
	if err != nil {
		return err
	}
	for _, warning := range r.plan.Settings.Warnings {
		r.log.Warn(warning, logging.Event("settings.warning"))
	}
	w := r.watch(ctx)
	defer w.close()
	return r.runStep(ctx, w)
}

func (r *run) runStep(ctx context.Context, w *watcher) error {
	settings := &r.plan.Settings.Settings
	target, err := r.plan.Submit.Open()
	if err != nil {
		return err
	}
	defer target.Close()
	step, err := r.stagedStep(ctx, w.stop)
	if err != nil {
		return err
	}
	if len(step.Facts.Schema) == 0 {
		return nil
	}
	requests, err := r.plan.Submit.Bind(step.Facts.Schema, step.Facts.Input)
	if err != nil {
		return err
	}
	err = deliver.Send(ctx, w.stop, deliver.Delivery{
		Run: r.db, Step: step, Requests: requests, Target: target, Settings: settings,
		Key: r.state.Key, Live: w.live, Owned: r.job.Owned, Log: r.log.With(zap.String("step", step.Name)),
	})
	if errors.Is(err, errInterrupted) && step.Ledger.Pending == 0 {
		return nil
	}
	return err
}

// stagedStep stages the step, or takes it up where the last run left it.
func (r *run) stagedStep(ctx, stop context.Context) (*store.Step, error) {
	steps, err := r.recoveredSteps(ctx)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		start := time.Now()
		step, err := stage.Run(ctx, stop, r.db, r.plan)
		if err == nil {
			r.log.Info("input staged", logging.Event("step.staged"), zap.String("step", step.Name), zap.String("input", step.Facts.Input),
				zap.Int64("total", step.Ledger.Total), zap.Int64("rejected", step.Ledger.Failed), zap.Duration("took", time.Since(start)))
		}
		return step, err
	}
	step := steps[0]
	step.Facts.Settings = r.plan.Settings.Values
	for _, name := range r.plan.Settings.Submitter.Capture {
		if !slices.Contains(step.Facts.Captured, name) {
			step.Facts.Captured = append(step.Facts.Captured, name)
		}
	}
	return step, r.db.Resume(ctx, step)
}

// recoveredSteps returns the staged steps, with no record left open.
func (r *run) recoveredSteps(ctx context.Context) ([]*store.Step, error) {
	steps, err := r.db.Steps(ctx)
	if err != nil {
		return nil, err
	}
	// A cancelled task sends nothing again, so what was open stays in doubt.
	again := r.plan != nil && r.plan.Settings.Submitter.Idempotent && r.state.Status != task.Terminated
	for _, step := range steps {
		inDoubt, err := deliver.Recover(ctx, r.db, step, again)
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
