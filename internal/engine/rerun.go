package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
)

// mayRunAgain reports whether a step that is out of date can start afresh without being asked.
func (s *stepRun) mayRunAgain(ctx context.Context) bool {
	return (s.plan.Spec.Repeatable() || s.leftNoTrace(ctx)) && s.inputStands(ctx)
}

// leftNoTrace reports whether there is proof that the step has had no effect, other than files that it
// would replace.
func (s *stepRun) leftNoTrace(ctx context.Context) bool {
	spec, facts, records := s.plan.Spec, &s.step.Facts, &s.step.Ledger
	switch {
	case spec.Harmless():
		return true
	case facts.Done != nil, s.state.SetBack:
		return false
	case spec.Command != nil:
		return facts.Command == ""
	case spec.Script != nil:
		return s.hasNoMarker(ctx)
	case records.Pending == 0 || s.step.Pass > 1 || len(facts.Appends) > 0:
		return false
	case s.plan.Submit != nil:
		// Under Submitter.idempotent a pending record may have been applied.
		mayRepeat := s.plan.Settings.Submitter.Idempotent && s.step.CommitNo > 0
		return records.Succeeded+records.InDoubt == 0 && !mayRepeat
	case s.plan.Datasource != nil:
		return records.Succeeded == 0 && s.hasNoMarker(ctx)
	}
	return true
}

// hasNoMarker asks the datasource, which may have committed what the ledger does not know of.
func (s *stepRun) hasNoMarker(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	target, err := s.openTarget(s.plan.Datasource)
	if err != nil {
		return false
	}
	defer target.Close()
	markers, err := target.Committed(ctx, s.roundKey(), s.step.Name)
	return err == nil && len(markers) == 0
}

// inputStands reports whether a file that was given with the task, or shown for its confirm, is still the
// same. Otherwise a fresh read would deliver records that nobody has asked for.
func (s *stepRun) inputStands(ctx context.Context) bool {
	wasShown := s.order.Task.ConfirmedAt != nil && s.plan.ReadsNow(false)
	if s.step.Facts.SHA256 == "" || !s.plan.ReadsTaskFile() && !wasShown {
		return true
	}
	in, err := s.plan.Input(s.run.plan.Context(s.step.Facts.Context))
	if err != nil {
		return false
	}
	reading, err := stage.StartReading(ctx, in)
	if err != nil {
		return false
	}
	defer reading.Close()
	sum, err := reading.Finish()
	return err == nil && sum == s.step.Facts.SHA256
}

// checkSameSystems keeps a step that has delivered to one system from running again at another.
func (s *stepRun) checkSameSystems() error {
	from, to := s.plan.SystemsOf(&s.step.Facts).Moved(s.plan.Systems())
	if from == "" || s.step.Ledger.Succeeded+s.step.Ledger.InDoubt == 0 {
		return nil
	}
	return fmt.Errorf("it is to run again, but it has delivered to %s, and today's settings name %s. If that is the same system "+
		"under a new address, run `mdmbatch restart %d --same-system`. Otherwise put the setting back and restart the task", from, to, s.job.TaskID)
}

// forget has a step that is out of date run anew if the flow comes to it. That is one commit, after which
// the step is like one that has never begun, so a crash cannot make it run once more.
func (f *flow) forget(ctx context.Context, step *store.Step) error {
	if err := f.db.Forget(ctx, step); err != nil {
		return err
	}
	f.log.Info("the step is out of date, and its run is set aside", append(countFields(step.Ledger.Counts),
		logging.Event("step.outdated"), zap.String("step", step.Name))...)
	f.begun = slices.DeleteFunc(f.begun, func(other *store.Step) bool { return other == step })
	return nil
}

// roundKey starts the step's markers and Idempotency-Keys. Each round has its own, for a fresh read numbers
// other records, which a target must not take for those that it has had.
func (s *stepRun) roundKey() string {
	if round := s.step.Facts.Round; round > 0 {
		return s.state.Key + "." + strconv.Itoa(round)
	}
	return s.state.Key
}

// reopen makes a task that is Completed With Errors New again, if a resolve has left its flow work to do.
// It then returns errDeferred.
func (r *run) reopen(ctx context.Context) error {
	begun, err := r.db.Steps(ctx)
	if err != nil {
		return err
	}
	steps := store.Steps(begun)
	hasWork := func(step *store.Step) bool {
		if done := step.Facts.Done; done != nil && done.Next != "" && steps.Named(done.Next) == nil {
			return true
		}
		planned := r.planned(step)
		if planned == nil {
			return false
		}
		mayTurn := step.GainedSinceEnd() && planned.Spec.Branches()
		return mayTurn || steps.IsOutOfDate(step) && planned.Spec.Repeatable()
	}
	if !slices.ContainsFunc(steps, hasWork) {
		return nil
	}
	if err := r.db.Reopen(ctx); err != nil {
		return err
	}
	return errDeferred
}
