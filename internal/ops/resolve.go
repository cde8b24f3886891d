package ops

import (
	"context"
	"fmt"

	"mdmbatch/input"
	"mdmbatch/internal/ledger"
	"mdmbatch/internal/stage"
	"mdmbatch/internal/store"
	"mdmbatch/internal/task"
)

// A Resolution says what an operator has found out about records in doubt.
type Resolution struct {
	// As is RecordSucceeded or RecordFailed.
	As task.Outcome
	// Records, or the _record column of File, names them. With neither, it is all that are in doubt.
	Records ledger.Set
	File    string
}

// Resolve settles records that are in doubt, and returns how many. The task's files and status follow
// once a node has taken it up; Wait sees to that.
func (o *Ops) Resolve(ctx context.Context, id int64, r Resolution) (resolved int64, err error) {
	if r.As != task.RecordSucceeded && r.As != task.RecordFailed {
		return 0, fmt.Errorf("a record is resolved as succeeded or as failed, not as %q", r.As)
	}
	if r.File != "" {
		if r.Records, err = numbersIn(ctx, r.File); err != nil {
			return 0, err
		}
	}
	_, err = o.Store.Steer(ctx, id, func(s *store.Steering) error {
		if s.Task.InDoubt == 0 {
			return fmt.Errorf("task %d has no record in doubt", id)
		}
		if err := checkAtRest(s, "resolve"); err != nil {
			return err
		}
		records := r.Records
		if len(records) == 0 {
			records = allRecords
		}
		for _, step := range s.Steps {
			for _, some := range records {
				n, err := s.Resolve(step, some, r.As)
				if err != nil {
					return err
				}
				if resolved += n; len(r.Records) > 0 && n <= some.Last-some.First {
					return notInDoubt(id, some)
				}
			}
			if err := s.SaveStep(step); err != nil {
				return err
			}
		}
		return s.Republish()
	})
	return resolved, err
}

func notInDoubt(id int64, r ledger.Range) error {
	which := fmt.Sprintf("record %d is not", r.First)
	if r.Last > r.First {
		which = fmt.Sprintf("not all of the records %d-%d are", r.First, r.Last)
	}
	return fmt.Errorf("task %d: %s in doubt, so nothing was changed. The column _record of in-doubt.csv lists those that are", id, which)
}

func numbersIn(ctx context.Context, path string) (numbers ledger.Set, err error) {
	err = readResultFile(ctx, path, func(name string, r input.Reader) error {
		for row, err := range stage.Numbered(name, r) {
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
