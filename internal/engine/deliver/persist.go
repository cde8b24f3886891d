package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/submitter"
)

var errNotOwned = errors.New("this node is not sure that the task is still its own")

// CommitGuard returns the check before a commit in a datasource. The marker makes a stale node's commit
// harmless; this keeps it from writing for a task that has since been cancelled.
func CommitGuard(owned func(time.Time) bool) func() error {
	return func() error {
		if !owned(time.Now()) {
			return errNotOwned
		}
		return nil
	}
}

// Persist repeats work on a datasource after a lost connection or a deadlock, for up to Submitter.outageLimit.
func Persist(ctx context.Context, run *store.Run, settings *config.Settings, log *zap.Logger, work func() error) error {
	var since time.Time
	paused := false
	complain := logging.Throttled(log, "the datasource did not take the work; trying again", "target.paused")
	for attempt := 1; ; attempt++ {
		err := work()
		switch {
		case err == nil:
			if paused {
				_ = run.Pause(ctx, "") // the work is done, and must be settled whatever becomes of this
			}
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.Is(err, errNotOwned) && !sqldb.Transient(err):
			return err
		}
		if limit := settings.Submitter.OutageLimit; attempt == 1 {
			since = time.Now()
		} else if time.Since(since) > limit {
			return fmt.Errorf("the datasource has taken nothing for %s (Submitter.outageLimit): %w. Restart the task when it is back", limit, err)
		}
		if complain(err); !paused && time.Since(since) >= outageAfter {
			paused = true
			if err := run.Pause(ctx, "the datasource: "+err.Error()); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(submitter.Backoff(attempt)):
		}
	}
}
