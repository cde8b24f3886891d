package store

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mdmbatch/internal/testdb"
)

// relay returns another URL for a database, and a function after which the connections made so far drop
// every packet, as those of a machine that has lost power do.
func relay(t *testing.T, databaseURL string) (relayed string, vanish func()) {
	u, _ := url.Parse(databaseURL)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var conns sync.Map
	server := u.Host
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { near.Close() })
			if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
				conns.Store(near, true)
				go func() { _, _ = io.Copy(far, near); far.Close() }()
				go func() { _, _ = io.Copy(near, far) }()
			}
		}
	}()
	u.Host = listener.Addr().String()
	return u.String(), func() {
		dropAll := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
		for conn := range conns.Range {
			raw, _ := conn.(*net.TCPConn).SyscallConn()
			_ = raw.Control(func(fd uintptr) {
				err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, dropAll)
			})
			if err != nil {
				t.Skipf("this kernel has no socket filters: %v", err)
			}
		}
	}
}

func TestAServerThatVanishesIsGivenUp(t *testing.T) {
	t.Parallel()
	server, err := testdb.StartServer(testdb.Options{TCP: true})
	testdb.Require(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	direct, err := server.NewDatabase()
	testdb.Require(t, err)
	newFixture(t, direct)
	relayed, vanish := relay(t, direct)
	s, err := Open(t.Context(), relayed, 2*time.Second)
	testdb.Require(t, err)
	vanish()

	beaten := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := s.Beat(ctx, host)
		beaten <- err
	}()
	select {
	case err := <-beaten:
		if !s.Transient(err) {
			t.Fatalf("got %v, want a transient error", err)
		}
	case <-time.After(20 * time.Second):
		t.Fatal("the heartbeat hangs on the dead connection")
	}
	if member, err := s.Beat(t.Context(), host); err != nil || !member {
		t.Errorf("the next heartbeat gave %v, %v", member, err)
	}
	s.Close()
}
