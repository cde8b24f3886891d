package engine

import (
	"context"
	"fmt"
	"math"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
)

// stopForLosses has the step take into account what the database has lost. If that puts records in
// doubt the task fails, so that no later step works with the rest as if it were all.
func (s *stepRun) stopForLosses(ctx context.Context) error {
	inDoubt, err := s.settleLosses(ctx, s.step)
	if err != nil || inDoubt == 0 {
		return err
	}
	return fmt.Errorf("%d of its records may have been delivered before the task database went back in time, and are in doubt. "+
		"Look them up in the target, say what you find with `mdmbatch resolve %d`, and restart the task", inDoubt, s.job.TaskID)
}

// settleSetBack does the same for every step of a task that was set back, also if the run has not come to it.
func (r *run) settleSetBack(ctx context.Context, steps store.Steps) error {
	if !r.state.SetBack {
		return nil
	}
	for _, step := range steps {
		if _, err := r.settleLosses(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// settleLosses puts in doubt whatever the lost deliveries of a step may have done, and returns the
// number of such records.
func (r *run) settleLosses(ctx context.Context, step *store.Step) (inDoubt int64, err error) {
	losses, err := r.db.Losses(ctx, step, r.order.Task.Name)
	if err != nil || len(losses) == 0 {
		return 0, err
	}
	if !losses[0].Own && r.mayRepeatInput(step) {
		return 0, nil
	}
	doubt := deliver.Doubt{Reason: fmt.Sprintf("task %d may have delivered it before the task database went back in time. "+
		"Look it up in the target, then run `mdmbatch resolve`", losses[0].TaskID)}
	pass, failedReason := step.Pass, ""
	for _, loss := range losses {
		doubt.Last = max(doubt.Last, r.lastInDoubt(step, loss))
		pass = max(pass, loss.Pass)
		if loss.Pass > step.Pass {
			failedReason = doubt.Reason // a restart has taken up the failed records
		}
		if loss.Command && step.Facts.Command == "" && step.Facts.Done == nil {
			step.Facts.Command.Start()
		}
		if loss.Own && loss.Stamp != step.Facts.Stamp {
			// Other records had these numbers, so the markers and keys of their passes must not be met again.
			pass = max(pass, loss.Pass+1)
			doubt.Pass = pass
		} else if loss.Own {
			if err := r.db.TakeAppends(step, loss); err != nil {
				return 0, err
			}
		}
	}
	before := step.Ledger.InDoubt
	if err := r.db.Save(ctx, step); err != nil {
		return 0, err
	}
	if doubt.Last > 0 {
		if err := deliver.PutInDoubt(ctx, r.db, step, doubt); err != nil {
			return 0, err
		}
	}
	if err := r.db.SettleLosses(ctx, step, losses, pass, failedReason); err != nil {
		return 0, err
	}
	inDoubt = step.Ledger.InDoubt - before
	r.log.Warn("the database had lost work on this step; what may have gone is in doubt", logging.Event("step.restored"),
		zap.String("step", step.Name), zap.Int64("in_doubt", inDoubt))
	return inDoubt, nil
}

// mayRepeatInput reports whether a step is meant to take what another task has delivered: in a rehearsal,
// or in a tick of a schedule that reads the same records each time.
func (r *run) mayRepeatInput(step *store.Step) bool {
	if step.Facts.Systems.Target == "sandbox:" {
		return true
	}
	planned := r.planOf(step)
	if r.order.Task.ScheduleID == 0 || planned == nil {
		return false
	}
	return !planned.ReadsOwnFile() || planned.Settings.Input.Duplicate == config.AllowDuplicates
}

// lastInDoubt returns the number of the last pending record that a lost delivery puts in doubt, or 0 for none.
func (r *run) lastInDoubt(step *store.Step, loss store.Loss) int64 {
	const all = math.MaxInt64
	sameRecords := loss.Stamp == step.Facts.Stamp
	planned := r.planOf(step)
	switch {
	case step.Facts.Submits && !sameRecords:
		return all
	case step.Facts.Submits && planned != nil && planned.Settings.Submitter.Idempotent:
		return 0
	case step.Facts.Submits:
		return loss.Reached
	case loss.Own && sameRecords && loss.Systems == step.Facts.Systems.String():
		return 0 // its markers, and the note of its appends, tell what was written
	case loss.Systems != "" || len(loss.Appends) > 0:
		return all
	}
	return 0 // it only replaces files
}
