package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"
)

func loginPage(w http.ResponseWriter, _ *request) {
	fmt.Fprint(w, "<html><body>Please log in</body></html>")
}

func TestEachReplyHasItsOutcome(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		replies := map[string][]reply{
			"fatal": {fatal("7")}, "400": {status(400)}, "409": {status(409)},
			"fatal500": {func(w http.ResponseWriter, r *request) { w.WriteHeader(500); fatal("7")(w, r) }},
			"429":      {status(429), status(429)}, "503": {status(503)},
			"500": {status(500)}, "502": {status(502)}, "hangUp": {hangUp}, "html": {loginPage}, "empty": {status(200)},
		}
		tg := newTarget(t, script(replies, succeed))
		h := newHome(t, url, tg.property())
		ids := append(slices.Sorted(maps.Keys(replies)), "fine")
		h.serve(t)
		id := h.send(t, ids)
		row := h.await(t, id, "Completed With Errors")

		h.wantListed(t, row, "succeeded.csv", "429", "fine")
		h.wantListed(t, row, "failed.csv", "400", "409", "fatal", "fatal500")
		h.wantListed(t, row, "in-doubt.csv", "500", "502", "503", "empty", "hangUp", "html")
		row.wantCounts(t, counts{total: 12, succeeded: 2, failed: 4, inDoubt: 6})
		tg.wantOnce(t, id, append(ids, "429", "429")...)
		for _, f := range h.failures(t, id) {
			if f.reasonCode == "" || f.reason == "" {
				t.Errorf("not explained: %+v", f)
			}
		}
	})
}

func TestTimeoutIsInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, make(gate).before(succeed))
		h := newHome(t, url, tg.property(), "Submitter.timeout=1s")
		h.serve(t)
		id := h.send(t, sequence(1))
		h.await(t, id, "Completed With Errors").wantCounts(t, counts{total: 1, inDoubt: 1})
		tg.wantOnce(t, id, "1")
	})
}

func TestRetryAfterIsHeededAndAnErrorIsNotResent(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		times := make(chan time.Time, 2)
		tg := newTarget(t, script(map[string][]reply{
			"2": slices.Repeat([]reply{status(500)}, 10),
			"3": {
				func(w http.ResponseWriter, _ *request) {
					times <- time.Now()
					w.Header().Set("Retry-After", "2")
					w.WriteHeader(http.StatusTooManyRequests)
				},
				func(w http.ResponseWriter, r *request) { times <- time.Now(); succeed(w, r) },
			},
		}, succeed))
		h := newHome(t, url, tg.property())
		h.serve(t)
		id := h.send(t, sequence(4))
		row := h.await(t, id, "Completed With Errors")
		h.wantListed(t, row, "in-doubt.csv", "2")
		h.wantListed(t, row, "succeeded.csv", "1", "3", "4")
		tg.wantOnce(t, id, "1", "2", "3", "3", "4")
		if len(times) == 2 {
			if first, second := <-times, <-times; second.Sub(first) < 2*time.Second {
				t.Errorf("record 3 came back after %v", second.Sub(first))
			}
		}
	})
}

func TestIdempotentSendsAgainWhatIsInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{"2": {hangUp, status(500)}, "3": slices.Repeat([]reply{status(500)}, 10)}, succeed))
		h := newHome(t, url, tg.property(), "Submitter.idempotent=true", "Submitter.retries=2")
		h.serve(t)
		id := h.send(t, sequence(4))
		row := h.await(t, id, "Completed With Errors")
		h.wantListed(t, row, "succeeded.csv", "1", "2", "4")
		h.wantListed(t, row, "in-doubt.csv", "3")
		tg.wantOnce(t, id, "1", "2", "2", "2", "3", "3", "3", "4")
		if keys := slices.Compact(tg.keys(id, "2")); len(keys) != 1 {
			t.Errorf("the Idempotency-Key changed: %q", keys)
		}
	})
}

func TestIdempotencyKeyChangesOnlyWithANewPass(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{
			"failed": {fatal("7"), fatal("7")}, "doubt": {status(500)}, "busy": {status(429)},
		}, succeed))
		h := newHome(t, url, tg.property(), allowSameFile)
		h.serve(t)
		ids := []string{"failed", "doubt", "busy", "fine"}
		id := h.send(t, ids)
		h.await(t, id, "Completed With Errors")
		h.wantExit(t, 3, "restart", id.String(), "--failed", "--wait")
		h.wantExit(t, 0, "restart", id.String(), "--failed", "--in-doubt", "--wait")
		other := h.await(t, h.send(t, ids), "Completed").id

		tg.wantOnce(t, id, "failed", "failed", "failed", "doubt", "doubt", "busy", "busy", "fine")
		var all []string
		for entity, want := range map[string]int{"failed": 3, "doubt": 1, "busy": 1, "fine": 1} {
			keys := slices.Compact(tg.keys(id, entity))
			if len(keys) != want || keys[0] == "" {
				t.Errorf("%s had the keys %q, want %d", entity, keys, want)
			}
			all = slices.Concat(all, keys, tg.keys(other, entity))
		}
		if slices.Sort(all); len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Errorf("a key is shared between records, passes or tasks: %q", all)
		}
	})
}

func TestRetryReasons(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{
			"once": {fatal("12")}, "always": slices.Repeat([]reply{fatal("13")}, 10), "other": {fatal("7")},
		}, succeed))
		h := newHome(t, url, tg.property(), "Submitter.retryReasons=12,13", "Submitter.retries=2")
		h.serve(t)
		id := h.send(t, []string{"once", "always", "other"})
		h.wantListed(t, h.await(t, id, "Completed With Errors"), "failed.csv", "always", "other")
		tg.wantOnce(t, id, "once", "once", "always", "always", "always", "other")
	})
}

func TestConsecutiveFailuresFailTheTask(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		// Neither a run that a success breaks nor one of mixed reasons counts.
		tg := newTarget(t, script(map[string][]reply{"4": {succeed}, "8": {fatal("8")}}, fatal("7")))
		h := newHome(t, url, tg.property(), "Submitter.maxConsecutiveFailures=4", "Submitter.number=1")
		h.serve(t)
		id := h.send(t, sequence(50))
		row := h.await(t, id, "Failed")
		row.wantCounts(t, counts{total: 50, succeeded: 1, failed: 11, pending: 38})
		wantMentions(t, row.reason, "Submitter.maxConsecutiveFailures")

		tg.setReply(succeed)
		h.wantExit(t, 0, "restart", id.String(), "--failed", "--wait")
		h.wantListed(t, row, "succeeded.csv", sequence(50)...)
	})
}

func TestTenProbesInDoubtFailTheTask(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, status(500))
	h := newHome(t, "sqlite:"+t.TempDir()+"/batch.db", tg.property())
	h.serve(t)
	id := h.send(t, sequence(100))
	row := h.await(t, id, "Failed")
	wantMentions(t, row.reason, "10 probes")
	// Up to five were in flight before the first reply.
	if row.inDoubt < 11 || row.inDoubt > 15 {
		t.Errorf("%d records are in doubt, want 11 to 15", row.inDoubt)
	}
	sent := len(tg.requests(id))
	row.wantCounts(t, counts{total: 100, inDoubt: sent, pending: 100 - sent})

	tg.setReply(succeed)
	h.wantExit(t, 3, "restart", id.String(), "--wait")
	h.wantAccounted(t, tg, id, 100)
}
