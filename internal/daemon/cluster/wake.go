package cluster

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"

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

// listenForWakeUps wakes the dispatcher whenever a command connects, until stop is called. The socket is
// open on return, so the dispatcher's first poll finds the task of any command that could not connect.
func (n *node) listenForWakeUps(ctx context.Context) (stop func()) {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", wakeAddress(n.id))
	if err != nil {
		return func() {}
	}
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			n.wakeDispatcher()
			if err == nil {
				_ = conn.Close()
			} else if !pause(ctx, retryInterval) { // The process may have run out of files for a while.
				return
			}
		}
	})
	return func() {
		_ = listener.Close()
		accepting.Wait()
	}
}

// Wake has a daemon on this host, if there is one, look for tasks now.
func Wake(ctx context.Context, s *store.Store) {
	nodes, _ := s.Nodes(ctx)
	// Connecting to a local socket never waits. A timeout could only lose the call when this process is slow.
	var dialer net.Dialer
	for _, n := range nodes {
		if n.Slots == 0 {
			continue
		}
		if conn, err := dialer.DialContext(ctx, "unix", wakeAddress(n.ID)); err == nil {
			_ = conn.Close()
		}
	}
}
