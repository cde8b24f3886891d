package ops

import (
	"context"
	"fmt"
	"slices"

	"mdmbatch/input"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

// A Resolution says what an operator has found out about records in doubt.
type Resolution struct {
	// As is RecordSucceeded or RecordFailed.
	As task.Outcome
	// Records, or the _record column of File, names them. With neither, it is all that are in doubt.
	Records ledger.Set
	File    string
	// Step is needed with those when several steps have errors.
	Step string
}

// Resolve settles records that are in doubt, or a command that is, and returns how many. The task's files and status follow
// once a node has taken it up; Wait sees to that.
func (o *Ops) Resolve(ctx context.Context, id int64, r Resolution) (resolved int64, err error) {
	if r.As != task.RecordSucceeded && r.As != task.RecordFailed {
		return 0, WrongCall("a record is resolved as succeeded or as failed, not as %q", r.As)
	}
	detail := describeChoice([]string{"as " + string(r.As)}, r.File, r.Step)
	_, err = o.act(ctx, id, task.Resolve, detail, func(s *store.Steering) error {
		started := slices.IndexFunc(s.Steps, func(step *store.Step) bool { return step.Facts.Command == store.CommandStarted })
		if s.Task.InDoubt == 0 && started < 0 {
			return fmt.Errorf("task %d has no record in doubt", id)
		}
		if err := checkAtRest(s, "resolve"); err != nil {
			return err
		}
		named := r.File != "" || len(r.Records) > 0
		if started >= 0 && !named && (r.Step == s.Steps[started].Name || r.Step == "" && s.Task.InDoubt == 0) {
			resolved = 1
			return resolveCommand(s, s.Steps[started], r.As)
		}
		steps, err := chooseSteps(s, r.Step, named || started >= 0)
		if err != nil {
			return err
		}
		for _, step := range steps {
			n, err := resolveStep(ctx, s, step, r)
			if err != nil {
				return err
			}
			resolved += n
		}
		return s.Republish()
	})
	return resolved, err
}

// resolveCommand has the next restart go on after a command, or run it again.
func resolveCommand(s *store.Steering, step *store.Step, as task.Outcome) error {
	if step.Facts.Command = ""; as == task.RecordSucceeded {
		step.Facts.Command = store.CommandSucceeded
	}
	return s.SaveStep(step)
}

func resolveStep(ctx context.Context, s *store.Steering, step *store.Step, r Resolution) (resolved int64, err error) {
	if r.File != "" {
		if r.Records, err = numbersIn(ctx, r.File, step.Facts.Stamp); err != nil {
			return 0, err
		}
	}
	records := r.Records
	if len(records) == 0 {
		records = allRecords
	}
	for _, some := range records {
		n, err := s.Resolve(step, some, r.As)
		if err != nil {
			return 0, err
		}
		if resolved += n; len(r.Records) > 0 && n <= some.Last-some.First {
			return 0, notInDoubt(s.Task.ID, some)
		}
	}
	return resolved, s.SaveStep(step)
}

func notInDoubt(id int64, r ledger.Range) error {
	which := fmt.Sprintf("record %d is not", r.First)
	if r.Last > r.First {
		which = fmt.Sprintf("not all of the records %d-%d are", r.First, r.Last)
	}
	return fmt.Errorf("task %d: %s in doubt, so nothing was changed. The column _record of in-doubt.csv lists those that are", id, which)
}

func numbersIn(ctx context.Context, path string, stamp string) (numbers ledger.Set, err error) {
	err = readResultFile(ctx, path, func(name string, r input.Reader) error {
		for row, err := range stage.Numbered(name, r, stamp) {
			if err != nil {
				return err
			}
			numbers.Add(row.No)
		}
		if len(numbers) == 0 {
			return fmt.Errorf("%s lists no record, so nothing was changed", name)
		}
		return nil
	})
	return numbers, err
}
