package cluster

import (
	"context"
	"time"

	"mdmbatch/internal/logging"
)

// keepScrubbed removes the bytes of purged and deleted records from the database's file, until ctx ends.
// It is no periodic job, because it looks every second for a moment when no task runs, and a job costs three commits.
func (n *node) keepScrubbed(ctx context.Context) {
	// Whatever falls due during a rewrite waits for it. So the node then rests for restFactor times as long as it took.
	const restFactor, shortestRest, longestRest = 500, time.Second, 12 * time.Hour
	complain := logging.Throttled(n.Logs.Logger, "cannot remove deleted records from the database's file; trying again", "database.waiting")
	for rest := shortestRest; pause(ctx, rest); {
		start := time.Now()
		rewrote, err := n.Store.Scrub(ctx)
		if err != nil && ctx.Err() == nil {
			complain(err)
		}
		rest = shortestRest
		if rewrote {
			rest = min(max(restFactor*time.Since(start), shortestRest), longestRest)
		}
	}
}
