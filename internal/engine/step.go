package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"go.uber.org/zap"

	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqlwriter"
	"mdmbatch/internal/store"
	"mdmbatch/record"
)

// A stepRun is one step at work.
type stepRun struct {
	*run
	plan *plan.Step
	log  *zap.Logger
	// step is nil until the step has begun.
	step *store.Step
	// round is that of a step that has not begun.
	round int
	// values is the context: the params, job.x and step.x.
	values record.Context
	watch  *watcher
}

// work takes a step to its end, from the context that the step before it left.
func (s *stepRun) work(ctx context.Context, jobContext record.Context) (*store.Done, error) {
	if s.step != nil && s.step.Facts.Done != nil && s.step.Facts.Published == s.step.Version() && !s.step.GainedSinceEnd() {
		return s.step.Facts.Done, nil
	}
	if err := s.begin(jobContext); err != nil {
		return nil, err
	}
	s.watch = s.startWatcher(ctx)
	defer s.watch.close()
	result, err := s.act(ctx)
	if err != nil {
		return nil, err
	}
	if s.plan.Folder == "" {
		return &store.Done{}, nil // Its files lie beside the summary, and are written with it when the task comes to rest.
	}
	// A later step may read this one's files.
	if err := s.publishStep(ctx, s.step, true); err != nil {
		return nil, s.unwritable(err)
	}
	facts := &s.step.Facts
	// With more successes, `after` may leave another context and lead another way.
	if facts.Done == nil || s.step.GainedSinceEnd() {
		facts.Done, err = s.end(result)
	}
	if saveErr := s.db.Save(ctx, s.step); saveErr != nil || err != nil {
		return nil, errors.Join(saveErr, err)
	}
	s.log.Info("step ended", append(countFields(s.step.Ledger.Counts), logging.Event("step.ended"), zap.Int("result", facts.Done.Result))...)
	return facts.Done, nil
}

// begin sets up the context. Staging has used that of a step with records, so such a step keeps it.
func (s *stepRun) begin(jobContext record.Context) error {
	if s.step != nil && s.plan.Spec.Read != nil {
		s.values = s.run.plan.Context(s.step.Facts.Context)
		return nil
	}
	s.values = s.run.plan.Context(jobContext)
	_, _, err := transform.RunHook(s.plan.Spec.Before, s.values, s.plan.Functions())
	return err
}

// act does what the step is for, and returns its result.
func (s *stepRun) act(ctx context.Context) (result int, err error) {
	spec := s.plan.Spec
	if spec.Read != nil {
		return 0, s.moveRecords(ctx)
	}
	if s.step == nil {
		s.step = &store.Step{Name: spec.Name, Pass: 1, Facts: store.Facts{Setup: store.Setup{Round: s.round}}}
	}
	s.step.Facts.Settings, s.step.Facts.Context = s.plan.Settings.Values, s.values
	switch {
	case spec.Command != nil:
		return s.runCommand(ctx)
	case spec.Script != nil:
		if err := s.db.Save(ctx, s.step); err != nil {
			return 0, err
		}
		return 0, s.runScript()
	}
	return s.checkEmpty()
}

func (s *stepRun) runScript() error {
	target, err := s.openTarget(s.plan.Datasource)
	if err != nil {
		return err
	}
	defer target.Close()
	name := cmp.Or(s.plan.Spec.Script.File.Value, "sql")
	return deliver.Persist(s.watch.stop, s.db, &s.plan.Settings.Settings, s.log, func() error {
		return target.Script(s.watch.stop, sqlwriter.Marker{Run: s.roundKey(), Step: s.step.Name}, name, s.plan.Script,
			s.plan.Sources(s.values, nil, ""), deliver.CommitGuard(s.job.Owned))
	})
}

// checkEmpty returns 1 for an input with no record. A broken record is a record.
func (s *stepRun) checkEmpty() (int, error) {
	in, err := s.plan.Input(s.values)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(s.watch.stop)
	defer cancel()
	reading, err := stage.StartReading(ctx, in)
	if err == nil {
		err = reading.Read(&record.Record{})
		cancel()
		_ = reading.Close()
	}
	if _, isReject := errors.AsType[*record.Reject](err); isReject || err == nil {
		return 0, nil
	} else if errors.Is(err, io.EOF) {
		return 1, nil
	} else if s.watch.stop.Err() != nil {
		return 0, context.Cause(s.watch.stop)
	}
	return 0, err
}

// end runs `after` and finds the next step. A step that fails the job is not done, so a restart takes it up.
func (s *stepRun) end(result int) (*store.Done, error) {
	values := maps.Clone(s.values)
	result, err := transform.After(s.plan.Spec.After, values, s.step.Ledger.Counts, result, s.plan.Functions())
	if err != nil {
		return nil, err
	}
	next, ok := s.run.plan.Job.Follow(s.plan.Spec, result)
	if !ok && s.plan.Spec.Command != nil {
		return nil, fmt.Errorf("the command ended with the result %d, which fails the job. What it printed is in %s; mend the cause, and restart the task", result, s.commandLog())
	} else if !ok {
		return nil, fmt.Errorf("its result is %d, and `next` leads from that to no step and not to end. Mend the cause, or the job file, and restart the task", result)
	}
	done := &store.Done{Result: result, Context: values.Job()}
	if next != nil {
		done.Next = next.Name
	}
	return done, nil
}
