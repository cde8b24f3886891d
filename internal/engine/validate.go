package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/record"
)

// errValidated ends the run of a task that now waits for someone to confirm it.
var errValidated = errors.New("validated")

// validate stages, without any effect, the step that would have the first, and those after it whose
// files can be read already. Confirming then delivers just what was shown.
func (r *run) validate(ctx context.Context, first *plan.Step, begun []*store.Step, jobContext record.Context) error {
	afterCommand, known := false, true
	var unread []string
	for step := first; step != nil; {
		spec, s := step.Spec, r.newStepRun(step, begun)
		next, _ := r.plan.Job.Follow(spec, 0)
		reads := spec.Read != nil || spec.CheckEmpty != nil
		switch readable := reads && known && (step == first || step.ReadsNow(afterCommand)); {
		case readable && spec.CheckEmpty != nil:
			// Its answer is stored, so the flow takes this way after the confirm too.
			done, err := s.work(ctx, jobContext)
			if err != nil {
				return r.inStep(step, err)
			}
			jobContext, step = done.Context, r.plan.Step(done.Next)
			continue
		case s.step != nil || spec.Read == nil:
		case readable:
			if err := s.stageOnly(ctx, jobContext, step == first); err != nil {
				return r.inStep(step, err)
			}
		case step.ReadsNow(false) || step.Submit != nil || step.Datasource != nil:
			unread = append(unread, spec.Name)
		}
		// Past a branch or a change of the job's context, it is not yet known what will be read.
		known = known && !spec.Branches() && !spec.SetsJobContext()
		afterCommand = afterCommand || spec.Command != nil
		if at := slices.Index(r.plan.Steps, step) + 1; !known && at < len(r.plan.Steps) {
			step = r.plan.Steps[at]
		} else if known && next != nil {
			step = r.plan.Step(next.Name)
		} else {
			step = nil
		}
	}
	if len(unread) > 0 {
		r.caveat = "the input of " + strings.Join(unread, ", ") + " is not validated, since it depends on an earlier step. " +
			"It is read after the confirm, as it is then"
	}
	return errValidated
}

func (s *stepRun) stageOnly(ctx context.Context, jobContext record.Context, first bool) error {
	if err := s.begin(jobContext); err != nil {
		return err
	}
	s.watch = s.startWatcher(ctx)
	defer s.watch.close()
	return s.stage(ctx, func(facts *store.Facts) error {
		if !first {
			return nil // an earlier step may be the one to make its table
		}
		return s.tryDestinations(facts)
	})
}
