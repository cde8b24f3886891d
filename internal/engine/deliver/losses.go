package deliver

import (
	"context"
	"math"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// A database that is restored from a backup has lost deliveries whose effects still stand. The home's note
// tells of them, and this file puts in doubt what they may have done.

// SettleLosses has a step take its lost deliveries into account, and returns how many records that puts in doubt.
func (a *Assignment) SettleLosses(ctx context.Context, step *store.Step) (inDoubt int64, err error) {
	losses, err := a.Run.Losses(ctx, step, a.Task.Name)
	if err != nil || len(losses) == 0 {
		return 0, err
	}
	if !losses[0].Own && a.mayRepeatInput(step) {
		return 0, nil
	}
	doubted := doubtedRecords{reason: problem.Errorf("task %d may have delivered it before the task database went back in time. "+
		"Look it up in the target, then %v", losses[0].TaskID, problem.DoResolve.Say("run `mdmbatch resolve`"))}
	pass := step.Pass
	// This stays nil unless a lost restart has taken up the failed records, which are then in doubt too.
	var reasonForFailed error
	for _, loss := range losses {
		doubted.last = max(doubted.last, a.lastInDoubt(step, loss))
		pass = max(pass, loss.Pass)
		if loss.Pass > step.Pass {
			reasonForFailed = doubted.reason
		}
		if loss.Command && step.Facts.Command == "" && step.Facts.Done == nil {
			step.Facts.Command.Start()
		}
		sameRecords := loss.Stamp == step.Facts.Stamp
		switch {
		case loss.Own && sameRecords:
			if err := a.Run.TakeAppends(step, loss); err != nil {
				return 0, err
			}
		case loss.Own:
			// Other records had these numbers, so the markers and keys of their passes must not be met again.
			pass = max(pass, loss.Pass+1)
			doubted.pass = pass
		}
	}

	// The losses are marked as settled last, so that a crash on the way has all of this repeated.
	before := step.Ledger.InDoubt
	if err := a.Run.Save(ctx, step); err != nil {
		return 0, err
	}
	if doubted.last > 0 {
		if err := putInDoubt(ctx, a.Run, step, doubted); err != nil {
			return 0, err
		}
	}
	if err := a.Run.SettleLosses(ctx, step, losses, pass, reasonForFailed); err != nil {
		return 0, err
	}
	inDoubt = step.Ledger.InDoubt - before
	a.Log.Warn("the database had lost work on this step; what may have gone is in doubt", logging.Event("step.restored"), zap.Int64("in_doubt", inDoubt))
	return inDoubt, nil
}

// mayRepeatInput reports whether a step is meant to take what another task has delivered: in a rehearsal,
// or in a tick of a schedule that reads the same records each time.
func (a *Assignment) mayRepeatInput(step *store.Step) bool {
	if step.Facts.Systems.Target == "sandbox:" {
		return true
	}
	if a.Task.ScheduleID == 0 || a.Plan == nil {
		return false
	}
	return !a.Plan.ReadsOwnFile() || a.Plan.Settings.Input.Duplicate == config.AllowDuplicates
}

// lastInDoubt returns the number of the last pending record that a lost delivery puts in doubt, or 0 for
// none. It goes by where the step has delivered, and not by where today's plan would.
func (a *Assignment) lastInDoubt(step *store.Step, loss store.Loss) int64 {
	const all = math.MaxInt64
	sameRecords := loss.Stamp == step.Facts.Stamp
	switch {
	case step.Facts.Submits && !sameRecords:
		return all
	case step.Facts.Submits && a.idempotent():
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
