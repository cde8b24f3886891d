package engine

import (
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// describeHolder says what the other task has done with the file, and how to go on without sending it twice.
func describeHolder(h *store.FileHolder) error {
	id := h.TaskID
	restart := problem.Restart.Say("`mdmbatch restart %d`", id)
	failures := problem.TaskFailures.Say("`mdmbatch failures %d`", id)
	restartThis := problem.DoOwnRestart.Say("restart this one")
	switch {
	case h.Status == "":
		return problem.Errorf("task %d, which has been deleted, sent the same file", id)
	case h.Status == task.Completed:
		return problem.Errorf("task %d has sent the same file", id)
	case h.Status == task.CompletedWithErrors && h.Purged:
		return problem.Errorf("task %d has sent the same file, and its records have been purged. To send only the failed ones, give its failed.csv to a new task", id)
	case h.Status == task.CompletedWithErrors:
		return problem.Errorf("task %d has sent the same file. %v lists the records that did not succeed, and %v sends only the failed ones",
			id, failures, problem.RestartFailed.Say("`mdmbatch restart %d --failed`", id))
	case h.Status == task.Terminated && h.Sent:
		return problem.Errorf("task %d sent some of the same file, or ran a script or a command for it, before it was cancelled. Its result files say how far it came", id)
	case h.Status == task.Terminated:
		return problem.Errorf("task %d was cancelled with the same file under way, and its counts are not final. %v when a daemon has wound that one down",
			id, problem.DoOwnRestart.Say("Restart this task"))
	case h.Status == task.Validated:
		return problem.Errorf("task %d has the same file, and waits to be confirmed. %v, or cancel that task and %v",
			id, problem.DoConfirm.Say("Run `mdmbatch confirm %d`", id), restartThis)
	case !h.Status.Resting():
		return problem.Errorf("task %d is at work on the same file. %v follows it; if it was cut short, %v finishes it",
			id, problem.TaskStatus.Say("`mdmbatch status %d`", id), restart)
	case h.Sent && h.InDoubt > 0:
		return problem.Errorf("task %d may have sent some of the same file. %v lists its records in doubt; once those are resolved, %v does the rest", id, failures, restart)
	case h.Sent:
		return problem.Errorf("task %d has done part of its work on the same file. %v does the rest, and repeats nothing", id, restart)
	}
	return problem.Errorf("task %d has the same file, and may still send it. %v, or cancel that task and %v",
		id, problem.DoRestart.Say("Run `mdmbatch restart %d`", id), restartThis)
}

// describeOwner says whose result file an input is, and how to send its records just once.
func describeOwner(o store.ResultOwner) error {
	counts := o.Step.Ledger.Counts
	if counts.Failed+counts.InDoubt == 0 {
		return problem.Errorf("it holds rows from a result file of task %d, which has taken up those records again, or settled them, since", o.TaskID)
	}
	return problem.Errorf("it holds rows from a result file of task %d, which can still send those records itself. Give the failed ones to a restart of that task%v",
		o.TaskID, problem.Aside.Say(": `mdmbatch restart %d --failed --file FILE`", o.TaskID))
}
