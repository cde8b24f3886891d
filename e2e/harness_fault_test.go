package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"mdmbatch/internal/slowtests"
)

// late reports whether something took clearly longer than was promised. A busy machine can break any
// such promise, so times are held to it only among the slow tests.
func late(took, promised time.Duration) bool {
	const slack = 4 * time.Second
	return slowtests.Wanted() && took > promised+slack
}

// A gate holds replies back until it is opened.
type gate chan struct{}

func (g gate) open() { close(g) }

// before holds the replies to the given ids, or to all when none are given.
func (g gate) before(answer reply, ids ...string) reply {
	return func(w http.ResponseWriter, r *request) {
		if len(ids) == 0 || slices.Contains(ids, r.id) {
			select {
			case <-g:
			case <-r.Context().Done():
				return
			}
		}
		answer(w, r)
	}
}

// status answers with an HTTP status and no body.
func status(code int) reply {
	return func(w http.ResponseWriter, _ *request) { w.WriteHeader(code) }
}

// hangUp closes the connection without a reply.
func hangUp(http.ResponseWriter, *request) { panic(http.ErrAbortHandler) }

// fatal answers FATAL with this ReasonCode.
func fatal(code string) reply {
	return func(w http.ResponseWriter, _ *request) {
		fmt.Fprintf(w, replyForm, "FATAL", "<DWLError><ReasonCode>"+code+"</ReasonCode><ErrorMessage>Refused</ErrorMessage></DWLError>", "")
	}
}

// script gives the nth request for an id the nth of its replies, and every other request the last argument.
func script(replies map[string][]reply, otherwise reply) reply {
	var mu sync.Mutex
	seen := map[string]int{}
	return func(w http.ResponseWriter, r *request) {
		mu.Lock()
		n := seen[r.id]
		seen[r.id]++
		mu.Unlock()
		if n < len(replies[r.id]) {
			replies[r.id][n](w, r)
		} else {
			otherwise(w, r)
		}
	}
}

// A register holds what a target has applied, which is less than what arrived when it turns requests away.
type register struct {
	mu  sync.Mutex
	ids []string
}

func (reg *register) succeed(w http.ResponseWriter, r *request) {
	reg.mu.Lock()
	reg.ids = append(reg.ids, r.id)
	reg.mu.Unlock()
	succeed(w, r)
}

func (reg *register) wantOnce(t testing.TB, ids []string) {
	t.Helper()
	reg.mu.Lock()
	defer reg.mu.Unlock()
	if !slices.Equal(slices.Sorted(slices.Values(reg.ids)), slices.Sorted(slices.Values(ids))) {
		t.Errorf("want each of %d ids applied once, got %d: %.500s", len(ids), len(reg.ids), fmt.Sprint(reg.ids))
	}
}

// awaitRequests waits until a task has sent n requests.
func (tg *target) awaitRequests(t testing.TB, task taskID, n int) {
	t.Helper()
	waitFor(t, fmt.Sprintf("%d requests of task %d", n, task), func() bool { return len(tg.requests(task)) >= n })
}

// keys returns the Idempotency-Key of each request for an id.
func (tg *target) keys(task taskID, id string) (keys []string) {
	for _, r := range tg.requests(task) {
		if r.id == id {
			keys = append(keys, r.Header.Get("Idempotency-Key"))
		}
	}
	return keys
}

// forget drops a task's requests, so that a long test stays small.
func (tg *target) forget(task taskID) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	delete(tg.received, task)
}

// An audit compares what a target saw with what a task reports.
type audit struct{ records, twice, lost, inDoubt int }

// wantAccounted waits for the end of a task whose ids are sequence(n), and checks the promise: no id
// arrived twice, each arrived or is listed in doubt, and row, table and files agree.
func (h *home) wantAccounted(t testing.TB, tg *target, id taskID, n int) audit {
	t.Helper()
	waitFor(t, "the end of task "+id.String(), func() bool { return h.task(t, id).atRest() })
	doubts := h.failures(t, id)
	want := "Completed"
	if len(doubts) > 0 {
		want = "Completed With Errors"
	}
	row := h.await(t, id, want)
	row.wantCounts(t, counts{total: n, succeeded: n - len(doubts), inDoubt: len(doubts)})

	var inDoubt, succeeded []string
	for _, f := range doubts {
		inDoubt = append(inDoubt, strconv.Itoa(f.recordNo))
	}
	a, arrivals := audit{records: n, inDoubt: len(doubts)}, tg.arrivals(id)
	for _, entity := range sequence(n) {
		if arrivals[entity] > 1 {
			a.twice++
		}
		if !slices.Contains(inDoubt, entity) {
			if succeeded = append(succeeded, entity); arrivals[entity] == 0 {
				a.lost++
			}
		}
	}
	if a.twice+a.lost > 0 {
		t.Errorf("task %d: %d ids arrived twice, and %d neither arrived nor are in doubt", id, a.twice, a.lost)
	}
	h.wantListed(t, row, "succeeded.csv", succeeded...)
	h.wantListed(t, row, "in-doubt.csv", inDoubt...)
	return a
}

// wantListed checks the ids in a result file.
func (h *home) wantListed(t testing.TB, row taskRow, name string, ids ...string) {
	t.Helper()
	var got []string
	for _, line := range readCSV(t, h.output(row, name)) {
		got = append(got, line["ENTITY_ID"])
	}
	if !slices.Equal(got, ids) {
		t.Errorf("task %d: %s lists %.300s, want %.300s", row.id, name, fmt.Sprint(got), fmt.Sprint(ids))
	}
}
