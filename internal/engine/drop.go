package engine

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// moveDroppedFile moves the file of a drop folder's task that is about to rest in status. A file that cannot
// be moved does not fail the task: its records are delivered, and it is not taken again.
func (r *run) moveDroppedFile(ctx context.Context, status task.Status) error {
	if r.order.Dropped == "" {
		return nil
	}
	r.db.AgainIfCancelled = status != task.Terminated
	path, err := r.MoveDropped(ctx, r.db, r.job.TaskID, status)
	switch {
	case errors.Is(err, store.ErrFenced), err != nil && ctx.Err() != nil:
		return err
	case err != nil:
		r.log.Warn("the dropped file could not be moved", logging.Event("drop.stuck"), zap.Error(err))
	case path != "":
		r.log.Info("the dropped file was moved", logging.Event("drop.moved"), zap.String("file", path))
	}
	return nil
}
