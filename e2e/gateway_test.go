package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"mdmbatch/internal/testdb"
)

func throughEachGateway(t *testing.T, test func(t *testing.T, p gatewayProgram)) {
	t.Helper()
	t.Parallel()
	for _, p := range gatewayPrograms {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func TestAGatewaysTimeoutIsInDoubt(t *testing.T) {
	throughEachGateway(t, func(t *testing.T, p gatewayProgram) {
		tg := newTarget(t, make(gate).before(succeed, "20"))
		h := newHome(t, testdb.SQLite(t), p.start(t, tg))
		h.serve(t)
		id := h.send(t, sequence(20))
		h.wantAccounted(t, tg, id, 20)
		if got := h.failures(t, id); len(got) != 1 || got[0].reasonCode != p.timeoutCode {
			t.Errorf("got %+v, want record 20 in doubt with %s", got, p.timeoutCode)
		}
	})
}

func TestARestartBehindAGatewayCostsOnlyWhatWasInFlight(t *testing.T) {
	throughEachGateway(t, func(t *testing.T, p gatewayProgram) {
		tg := newTarget(t, make(gate).before(hangUp))
		h := newHome(t, testdb.SQLite(t), p.start(t, tg))
		h.serve(t)
		id := h.send(t, sequence(100))
		tg.awaitRequests(t, id, 5)
		must(t, tg.server.Listener.Close())
		tg.server.CloseClientConnections()
		h.awaitWaiting(t, id, "the server behind it")

		tg.setReply(succeed)
		listener, err := net.Listen("tcp", tg.server.Listener.Addr().String())
		must(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: tg, ReadHeaderTimeout: patience}}
		server.Start()
		t.Cleanup(server.Close)
		if a := h.wantAccounted(t, tg, id, 100); a.inDoubt != 5 {
			t.Errorf("%d records are in doubt, want the 5 that were in flight", a.inDoubt)
		}
	})
}

func TestAGatewaysOutageEndsAtTheLimit(t *testing.T) {
	// With 204, the gateway answers OPTIONS itself, and each probe costs a record.
	for pingStatus, mostInDoubt := range map[int]int{http.StatusBadGateway: 5, http.StatusNoContent: 11} {
		t.Run(http.StatusText(pingStatus), func(t *testing.T) {
			t.Parallel()
			tg := newTarget(t, status(http.StatusBadGateway))
			tg.pingStatus.Store(int32(pingStatus))
			h := newHome(t, testdb.SQLite(t), tg.property(), "Submitter.outageLimit=2s")
			h.serve(t)
			row := h.await(t, h.send(t, sequence(100)), "Failed")
			wantMentions(t, row.reason, "Submitter.outageLimit", "502")
			if row.inDoubt > mostInDoubt || row.inDoubt != len(tg.requests(row.id)) || row.failed > 0 {
				t.Errorf("want at most %d in doubt and the rest pending, got %+v", mostInDoubt, row)
			}
		})
	}
}

func TestRecordsThatAlwaysGet503HoldUpNoOther(t *testing.T) {
	t.Parallel()
	var applied register
	tg := newTarget(t, func(w http.ResponseWriter, r *request) {
		if slices.Contains(sequence(5), r.id) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			applied.succeed(w, r)
		}
	})
	// Not even a refused login to the ping fails the task.
	tg.pingStatus.Store(http.StatusUnauthorized)
	h := newHome(t, testdb.SQLite(t), tg.property())
	h.serve(t)
	id := h.send(t, sequence(200))
	h.wantListed(t, h.await(t, id, "Completed With Errors"), "in-doubt.csv", sequence(5)...)
	tg.wantOnce(t, id, sequence(200)...)
	applied.wantOnce(t, sequence(200)[5:])
}

func TestARecordThatWaitsForItsRepeatIsInDoubtAtRest(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{"1": {hangUp}}, status(http.StatusTooManyRequests)))
		h := newHome(t, url, tg.property(), "Submitter.idempotent=true", "Submitter.number=1")
		d := h.serve(t)
		id := h.send(t, sequence(2))
		h.awaitWaiting(t, id, "the target")
		d.drain(t)
		h.mustRun(t, "cancel", id.String())
		h.serve(t)
		h.wantExit(t, 1, "status", id.String(), "--watch")
		row := h.task(t, id)
		row.wantCounts(t, counts{total: 2, inDoubt: 1, pending: 1})
		h.wantListed(t, row, "in-doubt.csv", "1")
	})
}
