package daemon

import (
	"context"

	"mdmbatch/internal/daemon/cluster"
	"mdmbatch/internal/daemon/drop"
	"mdmbatch/internal/logging"
)

// watchFolders makes a task of each file that is dropped into a watched folder, until ctx ends.
func (n *Node) watchFolders(ctx context.Context, d cluster.Daemon, logs *logging.Logs) {
	scanner := drop.Scanner{Store: n.home.Store, Definition: n.home.Definition, Wake: d.Wake, Log: logs.Logger}
	scanner.Run(ctx, n.home.Config)
}
