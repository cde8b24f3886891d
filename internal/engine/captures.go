package engine

import (
	"context"
	"errors"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/store"
)

// checkCapturesAhead refuses, before any step has an effect, a later step's capture that has the name of a
// column. It looks at the inputs that are already as those steps will find them. Any other fault of an input
// is left for its step, since an earlier one may yet set what it lacks.
func (r *run) checkCapturesAhead(ctx context.Context, begun store.Steps) error {
	afterCommand := false
	for position, step := range r.plan.Steps {
		afterCommand = afterCommand || step.Spec.Command != nil
		captures := step.Submit != nil && len(step.Settings.Submitter.CaptureColumns) > 0
		if position == 0 || !captures || begun.Named(step.Spec.Name) != nil || !r.fileStands(step, afterCommand) {
			continue
		}
		in, err := stage.Open(ctx, step, r.plan.Context(nil))
		if errors.Is(err, plan.ErrCaptureClash) {
			return step.Labelled(err)
		}
		if err == nil {
			in.Close()
		}
	}
	return nil
}

// fileStands reports whether a step reads a file or a ticket that no earlier step will change.
func (r *run) fileStands(step *plan.Step, afterCommand bool) bool {
	switch {
	case !step.ReadsTaskFile():
		return step.ReadsNow(afterCommand)
	case step.ReadsOwnFile():
		return r.plan.IsTied() || !afterCommand
	}
	return r.order.Ticket != ""
}
