package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync"
	"testing"

	"mdmbatch/internal/slowtests"
)

// A hostileGateway applies a request or not, and then answers anything. It is honest only in its
// successes and its refusals. What it does depends on the seed, the record and the attempt alone.
type hostileGateway struct {
	seed uint64
	// knowsKeys has it answer 409 to an Idempotency-Key that it has applied.
	knowsKeys bool

	mu                sync.Mutex
	calm              bool
	attempts, applied map[string]int
	keys              map[string]bool
}

func (g *hostileGateway) answer(w http.ResponseWriter, r *request) { g.choose(r)(w, r) }

func (g *hostileGateway) choose(r *request) reply {
	g.mu.Lock()
	defer g.mu.Unlock()
	no, _ := strconv.ParseUint(r.id, 10, 64)
	g.attempts[r.id]++
	random := rand.New(rand.NewPCG(g.seed, no<<16+uint64(g.attempts[r.id])))
	key := r.Header.Get("Idempotency-Key")
	apply := func() {
		g.applied[r.id]++
		g.keys[key] = true
	}
	switch n := random.IntN(100); {
	case g.knowsKeys && g.keys[key]:
		return status(http.StatusConflict)
	case g.calm || n < 65:
		apply()
		return succeed
	case n < 66:
		return status(oneOf(random, 301, 307, 308, 401, 403, 405, 406, 407, 415))
	case n < 76:
		return oneOf(random, status(429), status(429), status(400), status(409), status(422), fatal("7"), fatal("LOCKED"))
	}
	if random.IntN(2) == 0 {
		apply()
	}
	return oneOf(random, hangUp, cutOff(oneOf(random, 200, 400, 401, 429, 503)), make(gate).before(hangUp), loginPage,
		status(200+random.IntN(100)), status(500+random.IntN(100)), status(oneOf(random, 502, 503, 504)),
		status(oneOf(random, 300, 302, 303, 304)), status(oneOf(random, 408, 499)))
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// cutOff answers with a status, and hangs up in the middle of the body.
func cutOff(code int) reply {
	return func(w http.ResponseWriter, _ *request) {
		w.Header().Set("Content-Length", "1000")
		w.WriteHeader(code)
		fmt.Fprint(w, "<TCRMService>")
	}
}

// audit compares what was applied with the files of a task at rest. resent counts how often
// restart --in-doubt has allowed a second request for an id.
func (g *hostileGateway) audit(t *testing.T, h *home, row taskRow, resent map[string]int) (inDoubt []string) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	accounted := map[string]bool{}
	for _, line := range readCSV(t, h.output(row, "succeeded.csv")) {
		id := line["ENTITY_ID"]
		accounted[id] = true
		if g.applied[id] == 0 {
			t.Errorf("record %s has succeeded, and was not applied", id)
		}
	}
	for _, line := range readCSV(t, h.output(row, "in-doubt.csv")) {
		accounted[line["ENTITY_ID"]] = true
		inDoubt = append(inDoubt, line["ENTITY_ID"])
	}
	if len(inDoubt) != row.inDoubt {
		t.Errorf("in-doubt.csv has %d records, and the task is %+v", len(inDoubt), row)
	}
	for id, times := range g.applied {
		if !accounted[id] || times > 1+resent[id] {
			t.Fatalf("record %s was applied %d times; succeeded or in doubt: %t; the task is %+v", id, times, accounted[id], row)
		}
	}
	return inDoubt
}

// TestAHostileGatewayCausesNoDuplicate takes its seed from MDMBATCH_SEED.
func TestAHostileGatewayCausesNoDuplicate(t *testing.T) {
	t.Parallel()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("MDMBATCH_SEED"), "1"), 10, 64)
	must(t, err)
	for i, c := range []hostileCase{{}, {resendDoubts: true}, {idempotent: true, resendDoubts: true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			onBoth(t, func(t *testing.T, url string) { c.run(t, url, 3*seed+uint64(i)) })
		})
	}
}

type hostileCase struct{ idempotent, resendDoubts bool }

func (c hostileCase) run(t *testing.T, url string, seed uint64) {
	records, rounds := slowtests.Size(150, 400), slowtests.Size(4, 12)
	g := &hostileGateway{seed: seed, knowsKeys: c.idempotent, attempts: map[string]int{}, applied: map[string]int{}, keys: map[string]bool{}}
	tg := newTarget(t, g.answer)
	h := newHome(t, url, tg.property(), "Submitter.timeout=300ms", "Submitter.retryReasons=LOCKED", fmt.Sprint("Submitter.idempotent=", c.idempotent))
	d := h.serve(t)
	id := h.send(t, sequence(records))
	tg.awaitRequests(t, id, 1)

	random, resent := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
	awaitRest := func() (row taskRow, inDoubt []string) {
		h.run(t, "status", id.String(), "--watch")
		row = h.task(t, id)
		return row, g.audit(t, h, row, resent)
	}
	for range rounds {
		enough := len(tg.requests(id)) + random.IntN(2)*random.IntN(60)
		waitFor(t, "more requests", func() bool { return len(tg.requests(id)) >= enough || h.task(t, id).atRest() })
		kill := random.IntN(2) == 0
		stop := !kill || random.IntN(2) == 0
		if kill {
			d.kill()
		}
		if stop {
			h.run(t, "stop", id.String()) // It is refused if the task has ended by itself.
		}
		if kill {
			d = h.serve(t)
			d.awaitEvent(t, "node.started")
		}
		if !stop && !h.task(t, id).atRest() {
			continue
		}
		_, inDoubt := awaitRest()
		restart := []string{"restart", id.String()}
		if random.IntN(2) == 0 {
			restart = append(restart, "--failed")
		}
		if c.resendDoubts && random.IntN(2) == 0 {
			restart = append(restart, "--in-doubt")
			for _, entity := range inDoubt {
				if !g.knowsKeys {
					resent[entity]++
				}
			}
		}
		h.run(t, restart...) // It is refused if there is nothing to send.
	}

	g.mu.Lock()
	g.calm = true
	g.mu.Unlock()
	awaitRest()
	h.run(t, "restart", id.String(), "--failed")
	if row, _ := awaitRest(); row.pending+row.failed > 0 || row.succeeded == 0 {
		t.Errorf("want successes, and otherwise only doubts; got %+v", row)
	}
}
