package engine

import (
	"context"
	"errors"
	"fmt"
	"io"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// guardFile decides, before any step has an effect, whether the task may use its file. Every run decides
// anew, since another task may have sent the file while this one waited for a confirm or a restart.
func (r *run) guardFile(ctx context.Context, begun store.Steps) error {
	reader := r.plan.FileReader()
	if reader == nil {
		return nil
	}
	for _, step := range begun {
		if step.Facts.SHA256 != "" && r.planOf(step).ReadsOwnFile() {
			return r.claimFile(ctx, step.Facts.SHA256)
		}
	}
	if reader == r.plan.Steps[0] && reader.Spec.Read != nil {
		return nil // staging calls acceptFile, which spares a pass over the file
	}
	sum, err := stage.FileChecksum(r.plan)
	if err != nil && !r.plan.IsTied() {
		return nil // an earlier step may be the one to fetch it
	} else if err != nil {
		return err
	}
	return r.acceptFile(ctx, sum)
}

// acceptFile refuses bytes that the task was not given, or that another task holds.
func (r *run) acceptFile(ctx context.Context, sha256 string) error {
	if err := r.plan.CheckGiven(sha256); err != nil {
		return err
	}
	return r.claimFile(ctx, sha256)
}

func (r *run) claimFile(ctx context.Context, sha256 string) error {
	claim := r.plan.FileClaim()
	claim.SHA256 = sha256
	holder, err := r.db.ClaimFile(ctx, claim)
	if err != nil || holder == nil || r.isEmpty(ctx, r.plan.FileReader(), sha256) {
		return err
	}
	return fmt.Errorf("%s is refused, since %s. To send all of it regardless, which may make duplicates, run `mdmbatch set %d input.duplicate=allow` and restart this task",
		r.plan.FileName(), describeHolder(holder), r.job.TaskID)
}

// isEmpty reports whether the file with this checksum is known to hold no record.
func (r *run) isEmpty(ctx context.Context, reader *plan.Step, sha256 string) bool {
	in, err := stage.Open(ctx, reader, r.plan.Context(nil))
	if err != nil {
		return false
	}
	defer in.Close()
	if _, _, err := in.Next(&record.Record{}); !errors.Is(err, io.EOF) {
		return false
	}
	sum, err := in.Finish()
	return err == nil && sum == sha256
}

// describeHolder says what the other task has done with the file, and how to go on without sending it twice.
func describeHolder(h *store.FileHolder) string {
	var text string
	switch {
	case h.Status == "":
		text = "task %d, which has been deleted, sent the same file"
	case h.Status == task.Completed:
		text = "task %d has sent the same file"
	case h.Status == task.CompletedWithErrors:
		text = "task %d has sent the same file. `mdmbatch failures %[1]d` lists the records that did not succeed, and `mdmbatch restart %[1]d --failed` sends only the failed ones"
	case h.Status == task.Terminated && h.Sent:
		text = "task %d sent some of the same file before it was cancelled. Its result files say which records"
	case h.Status == task.Terminated:
		text = "task %d was cancelled with the same file under way, and its counts are not final. Restart this task when a daemon has wound that one down"
	case h.Status == task.Validated:
		text = "task %d has the same file, and waits to be confirmed. Run `mdmbatch confirm %[1]d`, or cancel that task and restart this one"
	case !h.Status.Resting():
		text = "task %d is at work on the same file. `mdmbatch status %[1]d` follows it; if it was cut short, `mdmbatch restart %[1]d` finishes it"
	case h.Sent:
		text = "task %d has sent part of the same file. `mdmbatch restart %[1]d` sends the rest"
	default:
		text = "task %d has the same file, and may still send it. Run `mdmbatch restart %[1]d`, or cancel that task and restart this one"
	}
	return fmt.Sprintf(text, h.TaskID)
}
