package daemon

import (
	"context"
	"time"

	"mdmbatch/internal/logging"
)

// followActions is a daemon's duty to log what is done by SQL, which no command is there to log.
func (n *Node) followActions(ctx context.Context, logs *logging.Logs) {
	complain := logging.Throttled(logs.Logger, "cannot log what operators have done; trying again", "database.waiting")
	for {
		if err := n.home.LogActions(ctx); err != nil && ctx.Err() == nil {
			complain(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}
