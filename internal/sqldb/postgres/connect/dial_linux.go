package connect

import (
	"cmp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// limitResending covers data that is never acknowledged. Linux sends no probe then, and by itself
// resends for a quarter of an hour.
func limitResending(limit time.Duration) func(network, address string, c syscall.RawConn) error {
	return func(network, _ string, c syscall.RawConn) (err error) {
		if network == "unix" {
			return nil
		}
		controlErr := c.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
		})
		return cmp.Or(controlErr, err)
	}
}
