package store

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/note"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
	"mdmbatch/record"
)

// A Loss is a delivery that the database has lost, as it bears on one step.
type Loss struct {
	note.Entry
	// Own is false for a delivery of another task, which had the same input.
	Own bool
}

// inputKey is equal for deliveries that take the same input through the same step to the same systems.
// It is empty for a step that reads nothing.
func inputKey(e note.Entry) string {
	input := cmp.Or(e.SHA256, e.Stamp)
	if input == "" {
		return ""
	}
	return record.Digest([]string{e.Step, e.Systems}) + input
}

// Losses returns the lost deliveries that a step has yet to take into account, oldest first: its own, or
// else those of a task of the same definition that had the same input.
func (r *Run) Losses(ctx context.Context, step *Step, taskName string) ([]Loss, error) {
	key := inputKey(note.Entry{Step: step.Name, Systems: step.Facts.Systems.String(), SHA256: step.Facts.SHA256, Stamp: step.Facts.Stamp})
	return retry(ctx, r, func() (losses []Loss, err error) {
		t := r.store.read(ctx)
		own, err := t.lostEntries(`state = 'acknowledged' AND task_id = $1`, r.taskID)
		for _, e := range own {
			if e.Step == step.Name {
				losses = append(losses, Loss{Entry: e, Own: true})
			}
		}
		if err != nil || len(losses) > 0 || key == "" {
			return losses, err
		}
		others, err := t.lostEntries(`state = 'acknowledged' AND input_key = $1`, key)
		for _, e := range others {
			if e.TaskName == taskName && !slices.Contains(step.Facts.Losses, e.Token) {
				losses = append(losses, Loss{Entry: e})
			}
		}
		return losses, err
	})
}

// TakeAppends gives a step what a lost delivery of it had added to files.
func (r *Run) TakeAppends(step *Step, l Loss) error {
	if len(l.Appends) == 0 {
		return nil
	}
	var noted Facts
	if err := json.Unmarshal(l.Appends, &noted.Appends); err != nil {
		return err
	}
	step.Facts.Appends = noted.withPaths(r.store.local).Appends
	return nil
}

// SettleLosses notes that a step has taken lost deliveries into account, and moves it on to the given
// pass. If failedReason is not nil, its failed records are put in doubt for that reason.
func (r *Run) SettleLosses(ctx context.Context, step *Step, losses []Loss, pass int, failedReason error) error {
	for _, l := range losses {
		step.Facts.Losses = append(step.Facts.Losses, l.Token)
	}
	var counts task.Counts
	err := r.write(ctx, func(t *tx, _ task.Status) error {
		if failedReason != nil {
			if err := t.doubtFailed(r.taskID, step, pass, failedReason); err != nil {
				return err
			}
		}
		for _, l := range losses {
			// A delivery whose own task is still to come stays for that task.
			err := t.exec(`UPDATE lost_delivery SET state = 'settled' WHERE token = $1 AND state = 'acknowledged' AND coalesce(task_id, $2) = $2`, l.Token, r.taskID)
			if err != nil {
				return err
			}
		}
		if err := t.putFacts(r.taskID, step.Name, step.Facts); err != nil {
			return err
		}
		return t.get(&counts, `UPDATE task_step SET pass = $3 WHERE task_id = $1 AND step = $2
			RETURNING total, succeeded, failed, filtered, in_doubt, pending`, r.taskID, step.Name, pass)
	})
	if err == nil {
		step.Pass = pass
		step.Ledger.Counts = counts
	}
	return err
}

// doubtFailed puts a step's failed records in doubt. One that Stage rejected cannot have gone as it is
// stored, so it stays failed, and its reason warns whoever is about to correct it.
func (t *tx) doubtFailed(taskID int64, step *Step, pass int, reason error) error {
	const failed = ` WHERE task_id = $1 AND step = $2 AND outcome = 'failed' AND NOT queued AND `
	const warning = ". A correction may have been delivered before the task database went back in time: look it up before you send one"
	err := t.exec(`UPDATE task_failure SET reason = replace(reason, $3, '') || $3`+failed+`pass = 0`, taskID, step.Name, warning)
	if err != nil {
		return err
	}
	prefix := problem.Of(problem.Errorf("%w. Before that it had failed: ", reason))
	n, err := t.count(`UPDATE task_failure SET outcome = 'in doubt', reason_code = $3, pass = $5,
		reason = $4 || reason, reason_marks = $6 || reason_marks`+failed+`pass > 0`, taskID, step.Name, RestoredCode, prefix.Error(), pass, prefix.Marks())
	if err != nil {
		return err
	}
	err = t.exec(`UPDATE task_step SET failed = failed - $3, in_doubt = in_doubt + $3, forgiven = 0 WHERE task_id = $1 AND step = $2`, taskID, step.Name, n)
	if err != nil {
		return err
	}
	// The tally is counted anew, as after an operator's command.
	s := &Steering{Snapshot: Snapshot{t: t}, touched: map[stepOutcome]ledger.Range{}}
	s.Task.ID = taskID
	s.touch(step, task.RecordFailed, ledger.Range{First: 1, Last: math.MaxInt64})
	if err := s.retally(); err != nil {
		return err
	}
	return t.sumSteps(taskID)
}

// RestoredCode is the reason code of a record that is in doubt because the database went back in time.
const RestoredCode = "RESTORED"
