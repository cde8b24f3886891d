package cluster

import (
	"context"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
)

// keepTidy purges the records of tasks whose retention has run out, until ctx ends.
func (n *node) keepTidy(ctx context.Context) {
	const atOnce, longestRest = 100, 10 * time.Minute
	complain := logging.Throttled(n.Logs.Logger, "cannot purge old records; trying again", "database.waiting")
	// The first search comes after a minute, so that it does not compete with a backlog.
	last := time.Now().Add(time.Minute - longestRest)
	for pause(ctx, time.Second) {
		keep := n.Config().Settings.Retention
		if time.Since(last) < min(keep.Succeeded/4, keep.Failed/4, longestRest) {
			continue
		}
		purged, err := n.Store.Purge(ctx, keep, atOnce)
		for _, id := range purged {
			n.Logs.Info("the task's records were purged; its row and files stay", logging.Event("task.purged"), zap.Int64("task_id", id))
		}
		if err != nil && ctx.Err() == nil {
			complain(err)
		} else if len(purged) < atOnce {
			last = time.Now()
			if err := n.Purged(ctx); err != nil && ctx.Err() == nil {
				n.Logs.Warn("cannot remove old uploads; trying again later", logging.Event("upload.kept"), zap.Error(err))
			}
		}
	}
}

// keepScrubbed removes the bytes of purged and deleted records from the database's file, until ctx ends.
func (n *node) keepScrubbed(ctx context.Context) {
	// Each scrub is followed by a rest so many times as long, which keeps it from slowing the tasks.
	const restFactor, shortestRest, longestRest = 50, 250 * time.Millisecond, 10 * time.Minute
	complain := logging.Throttled(n.Logs.Logger, "cannot remove deleted records from the database's file; trying again", "database.waiting")
	for rest := time.Second; pause(ctx, rest); {
		start := time.Now()
		if err := n.Store.Scrub(ctx); err != nil && ctx.Err() == nil {
			complain(err)
		}
		rest = min(max(restFactor*time.Since(start), shortestRest), longestRest)
	}
}
