package cluster

import (
	"context"
	"time"

	"mdmbatch/internal/logging"
)

// keepScrubbed removes the bytes of purged and deleted records from the database's file, until ctx ends.
// It is no periodic job, because it looks four times a second at what this process knows of the file,
// and a job costs three commits.
func (n *node) keepScrubbed(ctx context.Context) {
	// After a scrub the node rests for restFactor times as long as it took, so that tasks are not slowed.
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
