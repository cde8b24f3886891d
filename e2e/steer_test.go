package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// A way steers a task: "stop", "restart" or "cancel".
type way func(t *testing.T, h *home, id taskID, verb string)

// bothWays runs test with commands and with UPDATE, on both databases.
func bothWays(t *testing.T, test func(t *testing.T, url string, steer way)) {
	t.Helper()
	t.Parallel()
	for name, steer := range map[string]way{
		"command": func(t *testing.T, h *home, id taskID, verb string) { h.mustRun(t, verb, id.String()) },
		"update": func(t *testing.T, h *home, id taskID, verb string) {
			h.setStatus(t, id, map[string]string{"stop": "Stopping", "restart": "New", "cancel": "Terminated"}[verb])
		},
	} {
		t.Run(name, func(t *testing.T) { onBoth(t, func(t *testing.T, url string) { test(t, url, steer) }) })
	}
}

// chain inserts tasks with one process_id, in one transaction.
func (h *home) chain(t testing.TB, name string, inputs ...[]string) (ids []taskID) {
	t.Helper()
	tx, err := h.db.Begin()
	must(t, err)
	for i, input := range inputs {
		_, err := tx.Exec(`INSERT INTO task_request (task_name, process_id, description) VALUES ('PersistEntities', $1, $2)`,
			name, h.entities(t, fmt.Sprint(name, i, ".csv"), input))
		must(t, err)
		var id taskID
		must(t, tx.QueryRow(`SELECT MAX(task_id) FROM taskinstance`).Scan(&id))
		ids = append(ids, id)
	}
	must(t, tx.Commit())
	return ids
}

func TestStopDrainsAndRestartGoesOn(t *testing.T) {
	bothWays(t, func(t *testing.T, url string, steer way) {
		tg := newTarget(t, slowly(100*time.Millisecond, succeed))
		h := newHome(t, url, tg.property())
		h.serve(t)
		ids := sequence(1000)
		id := h.send(t, ids)
		tg.awaitRequests(t, id, 6)

		steer(t, h, id, "stop")
		row := h.await(t, id, "Stopped")
		sent := len(tg.requests(id))
		row.wantCounts(t, counts{total: 1000, succeeded: sent, pending: 1000 - sent})
		if got := len(readCSV(t, h.output(row, "succeeded.csv"))); got != sent {
			t.Errorf("succeeded.csv holds %d records, want %d", got, sent)
		}

		tg.setReply(succeed)
		steer(t, h, id, "restart")
		h.await(t, id, "Completed")
		tg.wantOnce(t, id, ids...)
	})
}

func TestCancelEndsTheTaskAndItsChain(t *testing.T) {
	bothWays(t, func(t *testing.T, url string, steer way) {
		tg := newTarget(t, slowly(100*time.Millisecond, succeed))
		h := newHome(t, url, tg.property())
		d := h.serve(t)
		chain := h.chain(t, "nightly", sequence(1000), sequence(3))
		tg.awaitRequests(t, chain[0], 6)

		steer(t, h, chain[0], "cancel")
		d.awaitEvent(t, "task.ended")
		sent := len(tg.requests(chain[0]))
		row := h.await(t, chain[0], "Terminated")
		row.wantCounts(t, counts{total: 1000, succeeded: sent, pending: 1000 - sent})
		if got := len(readCSV(t, h.output(row, "succeeded.csv"))); got != sent || sent == 1000 {
			t.Errorf("%d records were sent, and succeeded.csv holds %d", sent, got)
		}
		wantMentions(t, h.await(t, chain[1], "Terminated").reason, "chain")
		tg.wantOnce(t, chain[1])

		wantMentions(t, h.wantExit(t, 1, "restart", chain[0].String()), "Terminated")
		if _, err := h.db.Exec(`UPDATE taskinstance SET status = 'New' WHERE task_id = $1`, chain[0]); err == nil {
			t.Error("the database let a cancelled task become New")
		}
	})
}

func TestChainRunsInOrderAndWaitsBehindAFailedTask(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, script(map[string][]reply{"bad": {held.before(refuseBad)}, "denied": {status(403)}}, succeed))
		h := newHome(t, url, tg.property())
		h.serve(t)
		chain := h.chain(t, "nightly", []string{"bad"}, []string{"denied"}, []string{"last"})
		tg.awaitRequests(t, chain[0], 1)
		h.awaitWaiting(t, chain[1], fmt.Sprintf("task %d of its chain", chain[0]))
		tg.wantOnce(t, chain[1])

		held.open()
		h.await(t, chain[0], "Completed With Errors")
		h.await(t, chain[1], "Failed")
		h.awaitWaiting(t, chain[2], "which is Failed")
		wantMentions(t, h.mustRun(t, "status", chain[2].String()), "which is Failed")
		tg.wantOnce(t, chain[2])

		h.mustRun(t, "restart", chain[1].String())
		h.await(t, chain[2], "Completed")
		if waiting := h.column(t, chain[2], "waiting_for"); waiting != "" {
			t.Errorf("a completed task waits for %q", waiting)
		}
	})
}

func TestTaskWaitsForItsCommentAndItsDueTime(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		h.serve(t)
		var id taskID
		must(t, h.db.QueryRow(`INSERT INTO taskinstance (task_definition_id, due_at) VALUES ($1, '2999-01-01 00:00:00') RETURNING task_id`, persistEntities).Scan(&id))
		h.awaitWaiting(t, id, "its comment")
		h.exec(t, `INSERT INTO alert (instance_pk, description) VALUES ($1, $2)`, id, h.entities(t, "ids.csv", sequence(3)))
		h.awaitWaiting(t, id, "its due time")
		tg.wantOnce(t, id)

		due := time.Now().Add(1500 * time.Millisecond).Truncate(time.Second)
		h.exec(t, `UPDATE taskinstance SET due_at = $1 WHERE task_id = $2`, due.UTC().Format(time.RFC3339), id)
		tg.awaitRequests(t, id, 1)
		if early := time.Until(due); early > 0 {
			t.Errorf("the task started %v early", early)
		}
		h.await(t, id, "Completed")
	})
}

func TestRestartFailedByBlockAndFromAFile(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		refused := []reply{fatal("7")}
		tg := newTarget(t, script(map[string][]reply{"3": refused, "13": refused, "23": refused}, refuseBad))
		h := newHome(t, url, tg.property(), "commitInterval=10")
		h.serve(t)
		ids := sequence(30)
		ids[4] = "bad5"
		id := h.send(t, ids)
		row := h.await(t, id, "Completed With Errors")
		wantMentions(t, h.wantExit(t, 1, "restart", id.String()), "--failed")
		wantMentions(t, h.mustRun(t, "status", id.String(), "--blocks"), "1-10", "11-20", "21-30")
		wantMentions(t, h.wantExit(t, 1, "restart", id.String(), "--blocks", "4"), "no block 4")

		h.wantExit(t, 3, "restart", id.String(), "--blocks", "2", "--wait")
		h.wantListed(t, row, "failed.csv", "3", "bad5", "23")
		h.wantExit(t, 3, "restart", id.String(), "--failed", "--wait")
		h.wantListed(t, row, "failed.csv", "bad5")

		h.write(t, "fixed.csv", strings.Replace(readFile(t, h.output(row, "failed.csv")), "bad5", "5", 1))
		h.wantExit(t, 0, "restart", id.String(), "--failed", "--file", "fixed.csv", "--wait")
		h.await(t, id, "Completed").wantCounts(t, counts{total: 30, succeeded: 30})
		h.wantListed(t, row, "succeeded.csv", sequence(30)...)
		h.wantListed(t, row, "failed.csv")
		tg.wantOnce(t, id, append(ids, "3", "13", "23", "bad5", "5")...)
		wantMentions(t, h.wantExit(t, 1, "restart", id.String(), "--failed"), "nothing to restart")
	})
}

func TestResolveSettlesWhatIsInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		lost := []reply{hangUp}
		tg := newTarget(t, script(map[string][]reply{"2": lost, "4": lost, "6": lost, "8": lost}, succeed))
		h := newHome(t, url, tg.property())
		h.serve(t)
		id := h.send(t, sequence(9))
		row := h.await(t, id, "Completed With Errors")
		wantMentions(t, h.wantExit(t, 1, "restart", id.String(), "--failed"), "4 in doubt")
		wantMentions(t, h.wantExit(t, 1, "resolve", id.String(), "--records", "2-3", "--as", "succeeded"), "nothing was changed")
		h.task(t, id).wantCounts(t, counts{total: 9, succeeded: 5, inDoubt: 4})

		h.mustRun(t, "resolve", id.String(), "--records", "2", "--as", "succeeded")
		h.write(t, "absent.csv", "_record\n4\n")
		h.mustRun(t, "resolve", id.String(), "--file", "absent.csv", "--as", "failed")
		h.wantListed(t, row, "in-doubt.csv", "6", "8")
		h.wantListed(t, row, "failed.csv", "4")
		h.wantExit(t, 3, "restart", id.String(), "--failed", "--wait")

		h.mustRun(t, "resolve", id.String(), "--as", "succeeded")
		h.await(t, id, "Completed").wantCounts(t, counts{total: 9, succeeded: 9})
		h.wantListed(t, row, "succeeded.csv", sequence(9)...)
		tg.wantOnce(t, id, append(sequence(9), "4")...)
	})
}

func TestRetentionSparesWhatIsUnresolved(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{"lost": {hangUp}, "denied": {status(403)}}, refuseBad))
		h := newHome(t, url, tg.property(), "retention.succeeded=100ms", "retention.failed=100ms")
		d := h.serve(t)
		inDoubt := h.await(t, h.send(t, []string{"lost"}), "Completed With Errors")
		pending := h.await(t, h.send(t, []string{"denied"}), "Failed")
		clean := h.await(t, h.send(t, sequence(3)), "Completed")
		failed := h.await(t, h.send(t, []string{"bad"}), "Completed With Errors")
		// The two that are to stay ended first, so their time has run out as well.
		waitFor(t, "two purges", func() bool { return d.events(t, "task.purged") >= 2 && len(h.failures(t, failed.id)) == 0 })

		h.task(t, clean.id).wantCounts(t, counts{total: 3, succeeded: 3})
		h.wantListed(t, clean, "succeeded.csv", sequence(3)...)
		h.wantListed(t, failed, "failed.csv", "bad")
		wantMentions(t, h.wantExit(t, 1, "restart", failed.id.String(), "--failed"), "purged", "retention.failed")
		h.wantExit(t, 0, "restart", inDoubt.id.String(), "--in-doubt", "--wait")
		h.wantListed(t, inDoubt, "succeeded.csv", "lost")
		h.wantExit(t, 0, "restart", pending.id.String(), "--wait")
		h.wantListed(t, pending, "succeeded.csv", "denied")
	})
}
