//go:build unix

package transport

import (
	"errors"
	"syscall"
)

// A peeker holds what hungUp needs, so that it allocates only once for each connection.
type peeker struct {
	raw  syscall.RawConn
	read func(fd uintptr)
	buf  [1]byte
	err  error
}

// hungUp reports, without waiting, whether the target has closed an idle connection or has spoken
// unasked. Either way the connection is spent, so the byte that this may consume is not missed.
func (c *conn) hungUp() bool {
	p := &c.peeker
	if p.raw == nil {
		raw, err := c.tcp.SyscallConn()
		if err != nil {
			return true
		}
		p.raw = raw
		p.read = func(fd uintptr) { _, p.err = syscall.Read(int(fd), p.buf[:]) }
	}
	return p.raw.Control(p.read) != nil || !errors.Is(p.err, syscall.EAGAIN)
}
