package cluster

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"mdmbatch/internal/store"
)

// wakeAddress names the local socket on which a command tells a daemon of the same host to look for
// tasks now. It carries no data, and without it the daemon merely looks at its next poll.
func wakeAddress(nodeID string) string {
	if runtime.GOOS == "linux" {
		return "@mdmbatch-" + nodeID // Such a socket has no file, so a killed daemon leaves none behind.
	}
	return filepath.Join(os.TempDir(), "mdmbatch-"+nodeID)
}

// listenForWakeUps wakes the dispatcher whenever a command connects, until ctx ends.
func (n *node) listenForWakeUps(ctx context.Context) {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", wakeAddress(n.id))
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_ = conn.Close()
		n.wakeDispatcher()
	}
}

// Wake has a daemon on this host, if there is one, look for tasks now.
func Wake(ctx context.Context, s *store.Store) {
	nodes, _ := s.Nodes(ctx)
	dialer := net.Dialer{Timeout: 50 * time.Millisecond}
	for _, n := range nodes {
		if n.Slots == 0 {
			continue
		}
		if conn, err := dialer.DialContext(ctx, "unix", wakeAddress(n.ID)); err == nil {
			_ = conn.Close()
		}
	}
}
