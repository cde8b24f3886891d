//go:build !linux

package connect

import (
	"syscall"
	"time"
)

// limitResending leaves it to the system how long data is resent.
func limitResending(time.Duration) func(network, address string, c syscall.RawConn) error { return nil }
