package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mdmbatch/internal/plan"
	"mdmbatch/internal/store"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// errValidated ends the run of a task that now waits for someone to confirm it.
var errValidated = errors.New("validated")

// validate stages, without any effect, the step that would have the first, and those after it whose
// files can be read already. Confirming then delivers just what was shown.
func (r *run) validate(ctx context.Context, first *plan.Step, begun []*store.Step, jobContext record.Context) error {
	afterCommand := false
	for _, step := range r.plan.Steps[slices.Index(r.plan.Steps, first):] {
		spec := step.Spec
		if s := r.newStepRun(step, begun); s.step == nil && spec.Read != nil && (step == first || step.ReadsNow(afterCommand)) {
			if err := s.stageOnly(ctx, jobContext, step == first); err != nil {
				return r.inStep(step, err)
			}
		}
		// Past a branch or a change of the job's context, it is not yet known what will be read.
		if len(spec.Next) > 0 || spec.Default != "" || spec.After.Result.Value != "" || setsJobContext(spec) {
			break
		}
		afterCommand = afterCommand || spec.Command != nil
	}
	return errValidated
}

func (s *stepRun) stageOnly(ctx context.Context, jobContext record.Context, first bool) error {
	if err := s.begin(jobContext); err != nil {
		return err
	}
	s.watch = s.startWatcher(ctx)
	defer s.watch.close()
	var to destinations
	defer to.close()
	return s.stage(ctx, func(facts *store.Facts) error {
		if !first {
			return nil // an earlier step may be the one to make its table
		}
		return s.openDestinations(&to, facts)
	})
}

func setsJobContext(spec *taskdef.Step) bool {
	sets := slices.Concat(spec.Before.Set, spec.After.Set)
	for _, action := range spec.Process {
		sets = append(sets, action.Set...)
	}
	return slices.ContainsFunc(sets, func(a taskdef.Assignment) bool { return strings.HasPrefix(record.Fold(a.Name), record.JobPrefix) })
}
