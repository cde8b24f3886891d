package e2e

import (
	"os"
	"syscall"
	"testing"
	"time"

	"mdmbatch/internal/testdb"
)

const nodeTimeout = 2 * time.Second

// twoNodes returns a home on PostgreSQL in which the node "first" runs a task and "second" stands by.
func twoNodes(t *testing.T, tg *target, records int) (h *home, first *daemon, id taskID) {
	t.Helper()
	h = newHome(t, testdb.Postgres(t), tg.property(), "node.timeout="+nodeTimeout.String())
	first = h.node(t, "first")
	id = h.send(t, sequence(records))
	tg.awaitRequests(t, id, 1)
	h.node(t, "second")
	return h, first, id
}

func (h *home) awaitMove(t *testing.T, id taskID) {
	t.Helper()
	start := time.Now()
	waitFor(t, "the task to move", func() bool { return h.column(t, id, "node") == "second" })
	// A node judges others only once it has itself been alive for node.timeout, which this bound covers too.
	if took := time.Since(start); late(took, nodeTimeout+2*time.Second) {
		t.Errorf("the task moved after %v", took)
	}
}

func TestFrozenNodeWakesToFindItsTaskMoved(t *testing.T) {
	t.Parallel()
	held := make(gate)
	tg := newTarget(t, held.before(slowly(20*time.Millisecond, succeed)))
	h, first, id := twoNodes(t, tg, 400)
	held.open()
	tg.awaitRequests(t, id, 40)

	first.signal(t, syscall.SIGSTOP)
	h.awaitMove(t, id)
	tg.awaitRequests(t, id, len(tg.requests(id))+10)
	first.signal(t, syscall.SIGCONT)
	first.awaitEvent(t, "task.lost")
	if a := h.wantAccounted(t, tg, id, 400); a.inDoubt > 10 {
		t.Errorf("%d records are in doubt, want at most 10", a.inDoubt)
	}

	first.awaitEvent(t, "node.rejoining")
	tg.setReply(make(gate).before(succeed))
	tasks := 0
	waitFor(t, "the woken node to take a task again", func() bool {
		tasks++
		next := h.send(t, sequence(tasks)) // the same file would be refused
		tg.awaitRequests(t, next, 1)
		return h.column(t, next, "node") == "first"
	})
}

func TestKilledNodesTaskMoves(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"sameHost", "anotherHost"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			held := make(gate)
			tg := newTarget(t, held.before(slowly(20*time.Millisecond, succeed)))
			h, first, id := twoNodes(t, tg, 150)
			if host == "anotherHost" {
				// Without its lock file, only silence tells that a node is dead.
				must(t, os.RemoveAll(h.path(".nodes")))
			}
			first.kill()
			held.open()
			h.awaitMove(t, id)
			if a := h.wantAccounted(t, tg, id, 150); a.inDoubt == 0 || a.inDoubt > 10 {
				t.Errorf("%d records are in doubt, want 1 to 10", a.inDoubt)
			}
		})
	}
}

func TestDrainedNodeHandsItsTaskOver(t *testing.T) {
	t.Parallel()
	held := make(gate)
	tg := newTarget(t, held.before(slowly(20*time.Millisecond, succeed)))
	h, first, id := twoNodes(t, tg, 150)
	first.signal(t, syscall.SIGTERM)
	first.awaitEvent(t, "node.draining")
	held.open()
	if code := first.wait(t); code != 0 {
		t.Errorf("exit code %d", code)
	}
	h.awaitMove(t, id)
	h.await(t, id, "Completed")
	tg.wantOnce(t, id, sequence(150)...)
}

func TestSlowTaskIsNotTakenForDead(t *testing.T) {
	t.Parallel()
	held := make(gate)
	tg := newTarget(t, held.before(succeed))
	h, first, id := twoNodes(t, tg, 20)
	<-time.After(3 * nodeTimeout) // the target takes this long to answer
	held.open()
	h.await(t, id, "Completed")
	tg.wantOnce(t, id, sequence(20)...)
	if node, starts := h.column(t, id, "node"), first.events(t, "task.started"); node != "first" || starts != 1 {
		t.Errorf("the task started %d times on the first node, and ended on %q", starts, node)
	}
}

func TestNodesShareTasks(t *testing.T) {
	t.Parallel()
	held := make(gate)
	tg := newTarget(t, held.before(succeed))
	h := newHome(t, testdb.Postgres(t), tg.property(), "tasks.concurrent=2", allowSameFile)
	h.node(t, "first")
	h.node(t, "second")
	var ids []taskID
	load := map[string]int{}
	for range 4 {
		id := h.send(t, sequence(20))
		tg.awaitRequests(t, id, 1)
		load[h.column(t, id, "node")]++
		ids = append(ids, id)
	}
	if load["first"] != 2 || load["second"] != 2 {
		t.Errorf("the tasks are spread as %v", load)
	}
	for range 12 {
		ids = append(ids, h.send(t, sequence(20)))
	}
	h.awaitWaiting(t, ids[4], "tasks.concurrent")
	wantMentions(t, h.mustRun(t, "status", "--nodes"), "first", "second")

	held.open()
	for _, id := range ids {
		h.await(t, id, "Completed")
		tg.wantOnce(t, id, sequence(20)...)
	}
}

func TestSecondDaemonWithTheSameNameIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, held.before(succeed))
		h := newHome(t, url, tg.property(), "instanceName=nightly")
		h.serve(t)
		id := h.send(t, sequence(20))
		tg.awaitRequests(t, id, 1)

		wantMentions(t, h.wantExit(t, 1, "serve"), "instanceName", "nightly")
		must(t, os.RemoveAll(h.path(".nodes"))) // as seen from another host
		wantMentions(t, h.wantExit(t, 1, "serve"), "instanceName", "nightly")
		held.open()
		h.await(t, id, "Completed")
		tg.wantOnce(t, id, sequence(20)...)
	})
}
