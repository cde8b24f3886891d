package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mdmbatch/internal/testdb"
)

const waitsForOperator = "mdmbatch restored"

// A backup is a copy of a task database, made and put back by the database's own programs.
type backup struct{ url, path string }

func program(t *testing.T, name string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", name)
	}
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
}

func backUp(t *testing.T, url string) backup {
	t.Helper()
	b := backup{url, filepath.Join(t.TempDir(), "backup")}
	if path, isSQLite := strings.CutPrefix(url, "sqlite:"); isSQLite {
		program(t, "sqlite3", path, ".timeout 30000", "VACUUM INTO '"+b.path+"'")
	} else {
		program(t, "pg_dump", "--file", b.path, url)
	}
	return b
}

// restore puts the backup back in one transaction, so that a running daemon meets it as it would a failover.
func (b backup) restore(t *testing.T) {
	t.Helper()
	if path, isSQLite := strings.CutPrefix(b.url, "sqlite:"); isSQLite {
		program(t, "sqlite3", path, ".timeout 30000", ".restore "+b.path)
		return
	}
	// With its own connections cut, the daemon cannot deadlock with the restore.
	const replace = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'mdmbatch';
		SET deadlock_timeout = '1min'; DROP SCHEMA public CASCADE; CREATE SCHEMA public`
	program(t, "psql", "--quiet", "--no-psqlrc", "--single-transaction", "--set", "ON_ERROR_STOP=1", "--command", replace, "--file", b.path, b.url)
}

// lostTasks returns what `restored` lists, each task as its id and its status now.
func (h *home) lostTasks(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, _ := h.run(t, append([]string{"restored", "--json"}, args...)...)
	var tasks []struct {
		ID     int    `json:"task_id"`
		Status string `json:"status"`
	}
	if err := json.Unmarshal([]byte(stdout), &tasks); err != nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	return fmt.Sprint(tasks)
}

func (h *home) wantLost(t *testing.T, want string, args ...string) {
	t.Helper()
	if got := h.lostTasks(t, args...); got != want {
		t.Fatalf("restored lists %s, want %s", got, want)
	}
}

func TestRestoredDatabaseSendsNothingTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		h := jobHome{home: newHome(t, url, tg.property())}
		run := func(exitCode int, file string, args ...string) taskRow {
			return h.ended(t, exitCode, append([]string{"run", "PersistEntities", "--comment", h.entities(t, file, []string{file + "1", file + "2"})}, args...)...)
		}
		repaired := h.ended(t, 3, "run", "PersistEntities", "--comment", h.entities(t, "mixed.csv", []string{"1", "bad"})).id
		validated := run(4, "v.csv", "--set", "confirm=true").id
		wasNew := h.send(t, sequence(3))
		b := backUp(t, url)

		tg.setReply(succeed)
		h.ended(t, 0, "restart", repaired.String(), "--failed", "--wait")
		h.ended(t, 0, "confirm", validated.String(), "--wait")
		d := h.serve(t)
		h.await(t, wasNew, "Completed")
		d.drain(t)
		lost := run(0, "lost.csv")
		lostSummary := readFile(t, h.output(lost, "summary.json"))
		h.wantLost(t, "[]")
		b.restore(t)

		// This task gets the id of the lost one, and must neither hide the loss nor be taken for it.
		newcomer := h.send(t, []string{"new"})
		wantMentions(t, h.wantExit(t, 1, "run", "PersistEntities", "--comment", h.entities(t, "x.csv", sequence(1))), waitsForOperator)
		wantMentions(t, h.wantExit(t, 1, "check"), waitsForOperator)
		wantMentions(t, h.wantExit(t, 0, "status", wasNew.String()), waitsForOperator)
		wantMentions(t, h.wantExit(t, 1, "restored"), "lost.csv", "--acknowledge")
		d = h.serve(t)
		d.awaitEvent(t, "database.went_back")
		h.awaitWaiting(t, wasNew, waitsForOperator)
		h.awaitWaiting(t, newcomer, waitsForOperator)

		h.wantLost(t, "[{1 Completed With Errors} {2 Validated} {3 New} {4 }]", "--acknowledge")
		h.await(t, newcomer, "Completed")
		row := h.await(t, wasNew, "Failed")
		row.wantCounts(t, counts{total: 3, inDoubt: 3})
		wantMentions(t, row.reason, "went back in time", "resolve")
		h.awaitCounts(t, repaired, counts{total: 2, succeeded: 1, inDoubt: 1})
		h.awaitCounts(t, validated, counts{total: 2, inDoubt: 2})
		again := run(1, "lost.csv")
		again.wantCounts(t, counts{total: 2, inDoubt: 2})

		h.ended(t, 3, "confirm", validated.String(), "--wait")
		h.run(t, "resolve", wasNew.String(), "--as", "succeeded")
		h.ended(t, 0, "restart", wasNew.String(), "--wait")
		tg.wantOnce(t, repaired, "1", "bad", "bad")
		tg.wantOnce(t, validated, "v.csv1", "v.csv2")
		tg.wantOnce(t, wasNew, sequence(3)...)
		tg.wantOnce(t, lost.id, "lost.csv1", "lost.csv2", "new")
		tg.wantOnce(t, again.id)
		wantFile(t, h.output(lost, "summary.json"), lostSummary)
		h.wantLost(t, "[]")

		// The same backup once more has also lost the acknowledgement.
		d.drain(t)
		b.restore(t)
		h.wantExit(t, 1, "restored")
	})
}

func TestDatabaseThatGoesBackUnderARunningTask(t *testing.T) {
	for _, killed := range []bool{false, true} {
		t.Run(fmt.Sprint("killed=", killed), func(t *testing.T) {
			onBoth(t, func(t *testing.T, url string) {
				early, late := make(gate), make(gate)
				tg := newTarget(t, early.before(late.before(succeed, "60"), "20"))
				h := newHome(t, url, tg.property(), "Submitter.number=1", "commitInterval=25")
				id := h.send(t, sequence(200))
				d := h.serve(t)
				tg.awaitRequests(t, id, 20)
				b := backUp(t, url)
				early.open()
				tg.awaitRequests(t, id, 60)
				if killed {
					d.kill()
					h.wantLost(t, "[]") // a crash alone is no alarm
				}
				b.restore(t)
				late.open()
				if killed {
					d = h.serve(t)
				}
				d.awaitEvent(t, "database.went_back")
				h.awaitWaiting(t, id, waitsForOperator)

				h.wantLost(t, "[{1 In Progress}]", "--acknowledge")
				row := h.await(t, id, "Failed")
				if _, err := os.Stat("/proc/sys/kernel/random/boot_id"); err == nil && row.pending < 100 {
					t.Errorf("records that were never reserved are in doubt: %+v", row)
				}
				h.mustRun(t, "restart", id.String())
				h.wantAccounted(t, tg, id, 200)
			})
		})
	}
}

func TestRestoredJobRepeatsNoRowAppendOrCommand(t *testing.T) {
	url := testdb.SQLite(t)
	dw := testdb.SQLite(t)
	t.Parallel()
	h := jobHome{newHome(t, url, "datasource.dw.url="+dw), testdb.Open(t, dw)}
	h.change(t, `CREATE TABLE item (id INTEGER)`)
	h.write(t, "jobs/items.yaml", `
steps:
  - {name: load, read: csv, write: [{table: {datasource: dw, name: item}}, {csv: {file: "../../all.csv", append: true}}]}
  - {name: pay, command: [sh, -c, 'echo paid >> ../../paid']}
`)
	h.write(t, "input/items.csv", "ID\n1\n2\n")
	id := h.submit(t, "items", "--file", "items.csv")
	b := backUp(t, url)
	d := h.serve(t)
	h.await(t, id, "Completed")
	d.drain(t)

	b.restore(t)
	h.wantLost(t, "[{1 New}]", "--acknowledge")
	h.serve(t)
	row := h.await(t, id, "Failed")
	row.wantCounts(t, counts{total: 2, succeeded: 2})
	wantMentions(t, row.reason, "step pay", "in doubt")
	h.wantRows(t, "SELECT id FROM item ORDER BY id", "1 2")
	wantCells(t, h.path("logs", "all.csv"), "ID", "1 2")
	wantFile(t, h.path("logs", "paid"), "paid\n")
}

func TestRestoredScheduleRepeatsNoTick(t *testing.T) {
	t.Parallel()
	url := testdb.SQLite(t)
	tg := newTarget(t, succeed)
	h := newHome(t, url, tg.property())
	h.mustRun(t, "schedule", "add", "PersistEntities", "--comment", h.entities(t, "tick.csv", sequence(1)), "--cron", "0 0 1 1 *", "--tz", "UTC")
	newYear := time.Date(time.Now().UTC().Year(), 1, 1, 0, 0, 0, 0, time.UTC)
	h.exec(t, `UPDATE schedule SET next_ms = $1`, newYear.UnixMilli())
	b := backUp(t, url)
	d := h.serve(t)
	tg.awaitRequests(t, 1, 1)
	d.drain(t)

	b.restore(t)
	h.serve(t).awaitEvent(t, "database.went_back")
	h.wantLost(t, "[{1 }]", "--acknowledge")
	if id := h.send(t, []string{"next"}); id != 2 {
		t.Errorf("the next task has the id %d, want 2: no tick, and not the id of the lost task", id)
	}
	var next int64
	must(t, h.db.QueryRow(`SELECT next_ms FROM schedule`).Scan(&next))
	if next != newYear.AddDate(1, 0, 0).UnixMilli() {
		t.Errorf("the next tick is %s", time.UnixMilli(next))
	}
}

func TestHomeKnowsWhatOtherHomesHaveDelivered(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	tg := newTarget(t, succeed)
	worker := newHome(t, url, tg.property(), "instanceName=worker")
	witness := newHome(t, url, tg.property(), "instanceName=witness")
	comment := worker.entities(t, "ids.csv", sequence(3))
	witness.entities(t, "ids.csv", sequence(3))
	id := worker.insert(t, persistEntities, comment)
	b := backUp(t, url)
	d := worker.serve(t)
	worker.await(t, id, "Completed")
	for n := range 12 {
		worker.await(t, worker.send(t, []string{fmt.Sprint("later", n)}), "Completed")
	}
	d.drain(t)
	d = witness.serve(t)
	d.awaitEvent(t, "node.started")
	d.drain(t)

	b.restore(t)
	witness.serve(t).awaitEvent(t, "database.went_back")
	if listed := witness.lostTasks(t, "--acknowledge"); strings.Count(listed, "{") != 13 {
		t.Errorf("restored lists %s, want 13 tasks", listed)
	}
	witness.await(t, id, "Failed").wantCounts(t, counts{total: 3, inDoubt: 3})
	tg.wantOnce(t, id, sequence(3)...)
	worker.wantLost(t, "[]")
}

func TestDeletedTasksAreNoLossButANewDatabaseIs(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, succeed)
	h := jobHome{home: newHome(t, testdb.SQLite(t), tg.property())}
	run := []string{"run", "PersistEntities", "--comment", h.entities(t, "ids.csv", sequence(2))}
	h.ended(t, 0, run...)
	h.exec(t, `DELETE FROM taskinstance`)
	h.wantLost(t, "[]")

	url := testdb.SQLite(t)
	h.edit(t, "database.url="+url)
	wantMentions(t, h.wantExit(t, 1, run...), waitsForOperator)
	h.db = testdb.Open(t, url)
	h.wantLost(t, "[{1 }]", "--acknowledge")
	row := h.ended(t, 1, run...)
	row.wantCounts(t, counts{total: 2, inDoubt: 2})
	h.ended(t, 0, "restart", row.id.String(), "--in-doubt", "--wait")
	if slices.Equal(tg.keys(1, "1"), tg.keys(row.id, "1")) {
		t.Error("two tasks have the same Idempotency-Key")
	}
}
