package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"mdmbatch/internal/engine/publish"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// finish writes the task's files and then its status. outcome is what attempt returned.
func (r *run) finish(ctx context.Context, outcome error) (err error) {
	if errors.Is(outcome, store.ErrFenced) {
		return outcome
	}
	if r.state, err = r.db.State(ctx); err != nil {
		return err
	}
	steps, err := r.recoveredSteps(ctx)
	if err == nil {
		err = r.settleSetBack(ctx, steps)
	}
	if err != nil {
		outcome = err
	}
	if outcome != nil && !errors.Is(outcome, errValidated) && (!errors.Is(outcome, errInterrupted) || !r.state.Status.WantsWork()) {
		if steps, err = r.windDown(ctx, steps); err != nil {
			return err
		}
	}
	var counts task.Counts
	for _, step := range steps {
		counts = counts.Plus(step.Ledger.Counts)
	}
	result, reason := counts.Result(), ""
	switch {
	case errors.Is(outcome, errInterrupted) && r.state.Status.Completed(): // only its files were asked for
	case errors.Is(outcome, errInterrupted):
		result = task.Stopped
	case errors.Is(outcome, errValidated):
		result, reason = task.Validated, r.caveat
	case outcome != nil:
		result, reason = task.Failed, outcome.Error()
	}
	if behind := r.outOfDateReason(steps); behind != "" && result.Completed() {
		result, reason = task.CompletedWithErrors, behind
	}
	status := task.Rest(r.state.Status, result)
	if !status.Resting() {
		r.logEnd(status, "", counts)
		return r.db.Release(ctx)
	}
	summary := publish.NewSummary(r.order.Task, status, cmp.Or(reason, r.order.Task.Reason))
	if err := r.guarded(func() error { return r.publish(ctx, steps, summary) }); err != nil && !errors.As(outcome, new(outputError)) {
		if reason != "" {
			reason += ". Also, "
		}
		result, reason = task.Failed, reason+r.unwritable(err).Error()
	}
	if err := r.saveNotes(ctx, steps); err != nil {
		return err
	}
	if err := r.putAway(ctx, task.Rest(r.state.Status, result)); err != nil {
		return err
	}
	if status, err = r.db.Rest(ctx, result, reason); err != nil {
		return err
	}
	r.logEnd(status, reason, counts)
	return nil
}

// windDown makes the counts of a task that stops short say what is known, and returns its steps.
func (r *run) windDown(ctx context.Context, steps []*store.Step) ([]*store.Step, error) {
	if !slices.ContainsFunc(steps, func(s *store.Step) bool { return s.Ledger.Pending > 0 }) {
		return steps, nil
	}
	for _, step := range steps {
		if planned := r.planned(step); planned != nil {
			(&stepRun{run: r, plan: planned, step: step, log: r.log}).reconcile(ctx)
		}
	}
	if err := r.db.RestoreDoubts(ctx); err != nil {
		return nil, err
	}
	return r.db.Steps(ctx)
}

func (r *run) logEnd(status task.Status, reason string, c task.Counts) {
	fields := append(countFields(c), zap.String("status", string(status)))
	if r.state.Dir != "" {
		fields = append(fields, zap.String("output", r.state.Dir))
	}
	switch {
	case !status.Resting():
		r.log.Info("task released; it goes on at the next start, or on another node", append(fields, logging.Event("task.released"))...)
	case reason != "" && status == task.CompletedWithErrors:
		r.log.Warn("task ended", append(fields, logging.Event("task.ended"), zap.String("reason", reason))...)
	case reason != "" && status != task.Validated:
		r.log.Error("task failed", append(fields, logging.Event("task.failed"), zap.String("reason", reason))...)
	default:
		r.log.Info("task ended", append(fields, logging.Event("task.ended"))...)
	}
}

func countFields(c task.Counts) []zap.Field {
	return []zap.Field{
		zap.Int64("total", c.Total), zap.Int64("succeeded", c.Succeeded), zap.Int64("failed", c.Failed),
		zap.Int64("filtered", c.Filtered), zap.Int64("in_doubt", c.InDoubt), zap.Int64("pending", c.Pending),
	}
}
