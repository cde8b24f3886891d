package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/plan"
	"mdmbatch/internal/publish"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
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
	if err != nil {
		outcome = err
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
	case outcome != nil:
		result, reason = task.Failed, outcome.Error()
	}
	status := task.Rest(r.state.Status, result)
	if !status.Resting() {
		r.logEnd(status, "", counts)
		return r.db.Release(ctx)
	}
	if err := r.publish(ctx, steps, publish.NewSummary(r.order.Task, status, cmp.Or(reason, r.order.Task.Reason))); err != nil {
		result, reason = task.Failed, strings.TrimPrefix(reason+". Also, ", ". Also, ")+err.Error()
	}
	if status, err = r.db.Rest(ctx, result, reason); err != nil {
		return err
	}
	r.logEnd(status, reason, counts)
	return nil
}

func (r *run) publish(ctx context.Context, steps []*store.Step, summary *publish.Summary) (err error) {
	if len(steps) == 0 {
		// A staging that a crash cut short may have left records and counts.
		return r.db.Discard(ctx, plan.SubmitStep)
	}
	want := plan.DefaultOutput(r.order.Task, &r.Config().Settings)
	if r.plan != nil {
		want = r.plan.Output
	}
	if r.state.Dir == "" {
		r.state.Output, err = publish.Claim(ctx, r.db, r.job.TaskID, want)
	}
	if err == nil {
		err = publish.Write(ctx, r.db, want.Roots, r.state.Output, steps, summary)
	}
	if err != nil {
		return fmt.Errorf("the result files could not be written to %s: %w. Every outcome is stored; mend the folder and restart the task, which sends nothing twice",
			cmp.Or(r.state.Dir, want.Dir), err)
	}
	return nil
}

func (r *run) logEnd(status task.Status, reason string, c task.Counts) {
	fields := append(countFields(c), zap.String("status", string(status)))
	if r.state.Dir != "" {
		fields = append(fields, zap.String("output", r.state.Dir))
	}
	switch {
	case !status.Resting():
		r.log.Info("task released; it goes on at the next start, or on another node", append(fields, logging.Event("task.released"))...)
	case reason != "":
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
