package e2e

import (
	"bytes"
	"net"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// A commitCutter stands between a daemon and PostgreSQL. It lets a COMMIT through, and closes the
// connection in place of the reply.
type commitCutter struct {
	// url reaches the database through the cutter.
	url string
	// Of each `every` commits, one is cut. 0 cuts none.
	every         atomic.Int64
	commits, cuts atomic.Int64
}

// newCommitCutter takes the URL of a database on a Unix socket.
func newCommitCutter(t testing.TB, database string) *commitCutter {
	t.Helper()
	u, err := url.Parse(database)
	must(t, err)
	socket := filepath.Join(u.Query().Get("host"), ".s.PGSQL."+u.Query().Get("port"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable"
	c := &commitCutter{url: u.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go c.relay(client, socket)
		}
	}()
	return c
}

func (c *commitCutter) relay(client net.Conn, socket string) {
	server, err := net.Dial("unix", socket)
	if err != nil {
		client.Close()
		return
	}
	var doomed atomic.Bool
	go pump(server, client, func(data []byte) bool {
		if n := c.every.Load(); n > 0 && bytes.HasSuffix(data, []byte("COMMIT\x00")) && c.commits.Add(1)%n == 0 {
			doomed.Store(true)
		}
		return true
	})
	pump(client, server, func([]byte) bool {
		cut := doomed.Load()
		if cut {
			c.cuts.Add(1)
		}
		return !cut
	})
}

// pump copies for as long as pass agrees, and then closes both ends.
func pump(to, from net.Conn, pass func([]byte) bool) {
	defer to.Close()
	defer from.Close()
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		if err != nil || !pass(buf[:n]) {
			return
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}
