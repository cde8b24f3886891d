//go:build !unix

package transport

import "time"

type peeker struct{}

// hungUp reports whether the target has closed an idle connection or has spoken unasked. Looking
// takes a millisecond here, so a connection that has only just carried a reply is taken on trust.
func (c *conn) hungUp() bool {
	now := time.Now()
	return now.Sub(c.idleSince) > time.Millisecond && c.await(now.Add(time.Millisecond)) != nil
}
