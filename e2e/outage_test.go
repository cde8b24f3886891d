package e2e

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestOutageIsWaitedOut(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		var applied register
		held := make(gate)
		tg := newTarget(t, held.before(func(w http.ResponseWriter, r *request) {
			w.Header().Set("Connection", "close")
			applied.succeed(w, r)
		}))
		h := newHome(t, url, tg.property())
		d := h.serve(t)
		ids := sequence(100)
		id := h.send(t, ids)

		// The server shuts down in good order: it stops listening, and answers what it has.
		tg.awaitRequests(t, id, 5)
		must(t, tg.server.Listener.Close())
		held.open()
		h.awaitWaiting(t, id, "the target")
		h.awaitCounts(t, id, counts{total: 100, succeeded: 5, pending: 95})

		// It comes back, and answers 429 while it starts.
		tg.setReply(status(http.StatusTooManyRequests))
		listener, err := net.Listen("tcp", tg.server.Listener.Addr().String())
		must(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: tg, ReadHeaderTimeout: patience}}
		server.Start()
		t.Cleanup(server.Close)
		tg.awaitRequests(t, id, 7)
		tg.setReply(applied.succeed)

		h.await(t, id, "Completed").wantCounts(t, counts{total: 100, succeeded: 100})
		applied.wantOnce(t, ids)
		if paused, resumed := d.events(t, "target.paused"), d.events(t, "target.resumed"); paused == 0 || resumed != paused {
			t.Errorf("the log has %d pauses and %d resumptions", paused, resumed)
		}
	})
}

func TestOutageLimitFailsTheTaskAndNoRecord(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		var applied register
		tg := newTarget(t, status(http.StatusTooManyRequests))
		h := newHome(t, url, tg.property(), "Submitter.outageLimit=1s")
		h.serve(t).awaitEvent(t, "node.started")
		start := time.Now()
		id := h.send(t, sequence(200))
		row := h.await(t, id, "Failed")
		if took := time.Since(start); took < time.Second {
			t.Errorf("the task gave up after %v", took)
		}
		row.wantCounts(t, counts{total: 200, pending: 200})
		wantMentions(t, row.reason, "Submitter.outageLimit", "429")
		if n := len(tg.requests(id)); n > 30 {
			t.Errorf("a target that is down got %d requests", n)
		}

		tg.setReply(applied.succeed)
		h.setStatus(t, id, "New")
		h.await(t, id, "Completed")
		applied.wantOnce(t, sequence(200))
	})
}

func TestWrongPasswordLeavesEveryRecordPending(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		var applied register
		tg := newTarget(t, func(w http.ResponseWriter, r *request) {
			if _, password, _ := r.BasicAuth(); password == "right" {
				applied.succeed(w, r)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		h := newHome(t, url, tg.property(), "Submitter.user=batch", "Submitter.password=stale")
		d := h.serve(t)
		id := h.send(t, sequence(50))
		row := h.await(t, id, "Failed")
		row.wantCounts(t, counts{total: 50, pending: 50})
		wantMentions(t, row.reason, "401", "Submitter.password")
		if n := len(tg.requests(id)); n > 5 {
			t.Errorf("the wrong password was tried %d times, by 5 submitters", n)
		}

		// The restart follows the edit at once, as in a script.
		h.edit(t, "Submitter.password=right")
		h.wantExit(t, 0, "restart", id.String(), "--wait")
		applied.wantOnce(t, sequence(50))
		d.drain(t)
	})
}

func TestMisconfiguredTargetFailsTheTaskAndNoRecord(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, nil)
		h := newHome(t, url, "Submitter.url="+tg.server.URL+"/mdm", allowSameFile)
		d := h.serve(t)
		for _, code := range []int{403, 404, 405, 406, 407, 415, 307} {
			tg.setReply(func(w http.ResponseWriter, _ *request) {
				w.Header().Set("Location", "/login")
				w.WriteHeader(code)
			})
			row := h.await(t, h.send(t, sequence(20)), "Failed")
			row.wantCounts(t, counts{total: 20, pending: 20})
			wantMentions(t, row.reason, fmt.Sprint(code))
		}
		d.drain(t)

		untrusted := httptest.NewUnstartedServer(tg)
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0) // it would report each refused handshake
		untrusted.StartTLS()
		t.Cleanup(untrusted.Close)
		h.edit(t, "Submitter.url="+untrusted.URL)
		h.serve(t)
		row := h.await(t, h.send(t, sequence(20)), "Failed")
		row.wantCounts(t, counts{total: 20, pending: 20})
		wantMentions(t, row.reason, "certificate")
	})
}

func TestConnectionsClosedWhileIdleCostNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, nil)
		h := newHome(t, url, tg.property(), "Submitter.number=3")
		d := h.serve(t)
		var mu sync.Mutex
		tg.setReply(func(w http.ResponseWriter, _ *request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			// The reply promises to keep the connection. With the daemon frozen, the close comes before
			// its next request however busy the machine is; one that crosses a request is truly in doubt.
			mu.Lock()
			defer mu.Unlock()
			_ = d.cmd.Process.Signal(syscall.SIGSTOP)
			<-time.After(5 * time.Millisecond)
			body := fmt.Sprintf(replyForm, "SUCCESS", "", "")
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			conn.Close()
			_ = d.cmd.Process.Signal(syscall.SIGCONT)
		})
		id := h.send(t, sequence(40))
		h.await(t, id, "Completed")
		tg.wantOnce(t, id, sequence(40)...)
	})
}
