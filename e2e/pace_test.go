package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestRateIsKeptAndATaskCannotRaiseIt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property(), "Submitter.rate=20")
		h.serve(t).awaitEvent(t, "node.started")
		start := time.Now()
		id := h.send(t, sequence(31))
		wantMentions(t, h.wantExit(t, 1, "set", h.stoppedTask(t).String(), "Submitter.rate=1000"), "Submitter.rate")
		tg.awaitRequests(t, id, 31)
		if took := time.Since(start); took < 1500*time.Millisecond {
			t.Errorf("31 records at 20 a second took %v", took)
		}
		h.await(t, id, "Completed")
	})
}

func (h *home) stoppedTask(t testing.TB) (id taskID) {
	t.Helper()
	must(t, h.db.QueryRow(`INSERT INTO taskinstance (task_definition_id, status) VALUES ($1, 'Stopped') RETURNING task_id`, persistEntities).Scan(&id))
	h.exec(t, `INSERT INTO alert (instance_pk, description) VALUES ($1, $2)`, id, h.entities(t, "stopped.csv", sequence(1)))
	return id
}

func TestOrderByKeepsEqualRecordsInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		var mu sync.Mutex
		history := map[string]string{}
		note := func(r *request, mark string) {
			mu.Lock()
			defer mu.Unlock()
			history[r.fields["EntityType"]] += mark
		}
		answer := script(map[string][]reply{"a2": {status(429)}, "b2": {fatal("7")}}, succeed)
		tg := newTarget(t, func(w http.ResponseWriter, r *request) {
			note(r, "("+r.id)
			slowly(20*time.Millisecond, answer)(w, r)
			note(r, ")")
		})
		h := newHome(t, url, tg.property(), "Submitter.orderBy=ENTITY_TYPE", "Submitter.number=8", "commitInterval=5")
		input := "ENTITY_ID,ENTITY_TYPE\n"
		for _, entity := range strings.Fields("a1 a2 b1 c1 b2 a3 b3 c2 c3 a4 b4 c4") {
			input += fmt.Sprintf("%s,%c\n", entity, entity[0])
		}
		h.write(t, "input/ordered.csv", input)
		h.serve(t)
		id := h.insert(t, persistEntities, "<File>ordered.csv</File><VariableParameter>INSTANCE_PK=42</VariableParameter>")
		h.wantListed(t, h.await(t, id, "Completed With Errors"), "failed.csv", "b2", "b3", "b4")
		if f := h.failures(t, id); len(f) != 3 || f[1].reasonCode != "EARLIER_FAILED" {
			t.Errorf("the failures are %+v", f)
		}
		h.wantExit(t, 0, "restart", id.String(), "--failed", "--wait")

		mu.Lock()
		defer mu.Unlock()
		for key, want := range map[string]string{"a": "(a1)(a2)(a2)(a3)(a4)", "b": "(b1)(b2)(b2)(b3)(b4)", "c": "(c1)(c2)(c3)(c4)"} {
			if history[key] != want {
				t.Errorf("the target saw %s, want %s", history[key], want)
			}
		}
	})
}

func TestRunningPoolFollowsEditsAndSet(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, held.before(succeed))
		h := newHome(t, url, tg.property(), "Submitter.number=2", allowSameFile)
		d := h.serve(t)
		id := h.send(t, sequence(60))
		// No reply comes, so the requests that have arrived are the size of the pool.
		wantPool := func(task taskID, n int) {
			t.Helper()
			start := time.Now()
			tg.awaitRequests(t, task, n)
			if took, peak := time.Since(start), tg.peak(task); peak != n || late(took, 2*time.Second) {
				t.Fatalf("%d requests are in flight after %v, want %d", peak, took, n)
			}
		}
		tg.awaitRequests(t, id, 2)
		h.edit(t, "Submitter.number=6")
		wantPool(id, 6)

		h.edit(t, "Submitter.number=12x")
		waitFor(t, "the log to name the bad value", func() bool { return strings.Contains(d.log(t), "12x") })
		later := h.send(t, sequence(60))
		wantPool(later, 6)

		h.edit(t, "Submitter.number=6")
		wantMentions(t, h.wantExit(t, 1, "set", id.String(), "Submitter.url="+tg.server.URL), "Submitter.url")
		h.mustRun(t, "set", id.String(), "Submitter.number=9")
		wantPool(id, 9)
		wantPool(later, 6)

		// Once a shrunken pool has had its replies, it sends one request at a time.
		resized := d.events(t, "task.resized")
		h.mustRun(t, "set", id.String(), "Submitter.number=1")
		waitFor(t, "the pool to shrink", func() bool { return d.events(t, "task.resized") > resized })
		var alone sync.Mutex
		tg.setReply(func(w http.ResponseWriter, r *request) {
			switch {
			case r.task != id:
				succeed(w, r)
			case alone.TryLock():
				slowly(5*time.Millisecond, succeed)(w, r)
				alone.Unlock()
			default:
				fatal("CROWDED")(w, r)
			}
		})
		held.open()
		for _, task := range []taskID{id, later} {
			h.await(t, task, "Completed")
			tg.wantOnce(t, task, sequence(60)...)
		}
	})
}
