package store

import (
	"net"
	"time"
)

// A dialer makes connections that fail once the server's machine has answered nothing for a while.
// lib/pq does not return when a context ends: it asks the server to cancel, and reads on. A statement
// that is merely slow is safe, for the machine answers the probes.
type dialer struct{ net.Dialer }

func newDialer(patience time.Duration) *dialer {
	probe := max(patience/4, time.Second)
	return &dialer{net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probe, Interval: probe, Count: 3},
		Control:         limitResending(4 * probe),
	}}
}

func (d *dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	limited := d.Dialer
	limited.Timeout = timeout
	return limited.Dial(network, address)
}
