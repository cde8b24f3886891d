package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKillLeavesOnlyTheUnansweredRecordInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, make(gate).before(succeed, "15"))
		h := newHome(t, url, tg.property(), "Submitter.number=4")
		id := h.send(t, sequence(40))
		d := h.serve(t)
		h.awaitCounts(t, id, counts{total: 40, succeeded: 39, pending: 1})
		waitFor(t, "record 15", func() bool { return tg.arrivals(id)["15"] > 0 })
		d.kill()

		h.serve(t)
		h.wantAccounted(t, tg, id, 40)
		if f := h.failures(t, id); len(f) != 1 || f[0].recordNo != 15 || f[0].outcome != "in doubt" || f[0].reasonCode != "CRASH" {
			t.Errorf("want record 15 in doubt, got %+v", f)
		}
	})
}

func TestRejectedLineIsRejectedOnceAcrossAKill(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, script(map[string][]reply{"4": {make(gate).before(succeed)}}, succeed))
		h := newHome(t, url, tg.property(), "Submitter.number=1", "Submitter.idempotent=true")
		id := h.send(t, []string{"1", "2,ERR", "3", "4"})
		d := h.serve(t)
		h.awaitCounts(t, id, counts{total: 4, succeeded: 2, failed: 1, pending: 1})
		tg.awaitRequests(t, id, 3)
		d.kill()

		h.serve(t)
		row := h.await(t, id, "Completed With Errors")
		row.wantCounts(t, counts{total: 4, succeeded: 3, failed: 1})
		h.wantListed(t, row, "succeeded.csv", "1", "3", "4")
		if rejects := readCSV(t, h.output(row, "failed.csv")); len(rejects) != 1 || rejects[0]["_record"] != "2" {
			t.Errorf("failed.csv holds %v, want record 2", rejects)
		}
		tg.wantOnce(t, id, "1", "3", "4", "4")
		if keys := tg.keys(id, "4"); len(slices.Compact(keys)) != 1 {
			t.Errorf("the kill changed the Idempotency-Key: %q", keys)
		}
	})
}

func TestFilesAfterKillsEqualAnUnbrokenRun(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		h := newHome(t, url, tg.property(), "Submitter.idempotent=true", "Submitter.capture=PartyId", "commitInterval=25")
		ids := sequence(300)
		for i := 6; i < len(ids); i += 29 {
			ids[i+1] += ",surplus"
		}
		// No kill meets this record, for the refusal of a repeat would leave it in doubt.
		ids[11] = "bad12"
		d := h.serve(t)
		unbroken := h.await(t, h.send(t, ids), "Completed With Errors")
		d.drain(t)

		// The first kill comes before any outcome, the others ever later. The last record is never
		// answered, so the task cannot end before them.
		id := h.send(t, ids)
		tg.setReply(make(gate).before(refuseBad))
		for _, last := range []string{"1", "60", "200", "300"} {
			d = h.serve(t)
			waitFor(t, "record "+last, func() bool { return tg.arrivals(id)[last] > 0 })
			d.kill()
			tg.setReply(make(gate).before(slowly(10*time.Millisecond, refuseBad), "300"))
		}
		tg.setReply(refuseBad)
		h.serve(t)
		broken := h.await(t, id, "Completed With Errors")
		broken.wantCounts(t, unbroken.counts)
		if len(tg.requests(id)) <= len(tg.requests(unbroken.id)) {
			t.Error("the kills interrupted no request, so nothing was shown")
		}
		for _, name := range []string{"succeeded.csv", "failed.csv", "in-doubt.csv"} {
			// Each stamp names its own task.
			want := strings.ReplaceAll(readFile(t, h.output(unbroken, name)), ", task "+unbroken.id.String()+",", ", task "+id.String()+",")
			if got := readFile(t, h.output(broken, name)); got != want {
				t.Errorf("%s after kills:\n%s\nunbroken:\n%s", name, got, want)
			}
		}
	})
}

func TestQueryWhoseResultShrinksIsReadOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, nil)
		h := newHome(t, url, tg.property(), "commitInterval=10")
		h.exec(t, `CREATE TABLE party AS WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 60) SELECT id, 0 AS done FROM n`)
		tg.setReply(slowly(20*time.Millisecond, func(w http.ResponseWriter, r *request) {
			if _, err := h.db.Exec(`UPDATE party SET done = 1 WHERE CAST(id AS text) = $1`, r.id); err != nil && r.Context().Err() == nil {
				t.Error(err)
			}
			make(gate).before(succeed, "25")(w, r)
		}))
		id := h.insert(t, persistEntities, `<SQLOverride>SELECT id AS "ENTITY_ID" FROM party WHERE done = 0 ORDER BY id</SQLOverride>`+entityVariables)
		d := h.serve(t)
		waitFor(t, "record 25", func() bool { return tg.arrivals(id)["25"] > 0 })
		d.kill()

		h.serve(t)
		h.wantAccounted(t, tg, id, 60)
	})
}

var runArguments = []string{"run", "PersistEntities", "--file", "input/ids.csv", "--var", "ENTITY_TYPE=mdmorg", "--var", "INSTANCE_PK=42"}

// killedRun leaves task 1, of 100 records, as a run does that is killed while record 10 waits for its reply.
func killedRun(t *testing.T, url string) (*home, *target) {
	t.Helper()
	tg := newTarget(t, make(gate).before(slowly(20*time.Millisecond, succeed), "10"))
	h := newHome(t, url, tg.property(), "node.timeout=1h")
	h.entities(t, "ids.csv", sequence(100))
	run := h.start(t, runArguments...)
	waitFor(t, "record 10", func() bool { return tg.arrivals(1)["10"] > 0 })
	run.kill()
	return h, tg
}

func TestKilledRunIsTakenUpByTheDaemon(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h, tg := killedRun(t, url)
		h.serve(t)
		if a := h.wantAccounted(t, tg, 1, 100); a.inDoubt == 0 {
			t.Error("the record that got no reply is not in doubt")
		}
	})
}

func TestKilledRunIsTakenUpWithoutADaemon(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h, tg := killedRun(t, url)
		h.wantExit(t, 3, "restart", "1", "--wait")
		h.wantAccounted(t, tg, 1, 100)
	})
}

func TestInterruptedRunStopsCleanly(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, held.before(slowly(20*time.Millisecond, succeed)))
		h := newHome(t, url, tg.property())
		ids := sequence(500)
		h.entities(t, "ids.csv", ids)
		run := h.start(t, runArguments...)
		tg.awaitRequests(t, 1, 5)
		run.signal(t, syscall.SIGINT)
		waitFor(t, "Stopping", func() bool { return h.task(t, 1).status == "Stopping" })
		held.open()
		if code := run.wait(t); code != 1 {
			t.Errorf("exit code %d, want 1", code)
		}
		sent := len(tg.requests(1))
		h.await(t, 1, "Stopped").wantCounts(t, counts{total: 500, succeeded: sent, pending: 500 - sent})

		tg.setReply(succeed)
		h.wantExit(t, 0, "restart", "1", "--wait")
		tg.wantOnce(t, 1, ids...)
	})
}

func TestUnwritableOutputFailsTheTaskAndARestartOnlyPublishes(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, held.before(succeed))
		h := newHome(t, url, tg.property())
		h.serve(t)
		id := h.send(t, sequence(30))
		tg.awaitRequests(t, id, 1)
		// Permissions would not stop root; a file in the folder's place does.
		folder := fmt.Sprintf("logs/%d/%[1]d", id)
		must(t, os.RemoveAll(h.path(folder)))
		h.write(t, folder, "in the way")
		held.open()

		row := h.await(t, id, "Failed")
		row.wantCounts(t, counts{total: 30, succeeded: 30})
		wantMentions(t, row.reason, h.path(folder), "restart")

		must(t, os.Remove(h.path(folder)))
		h.wantExit(t, 0, "restart", id.String(), "--wait")
		h.wantAccounted(t, tg, id, 30)
	})
}
