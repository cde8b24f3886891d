package e2e

import (
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// lose runs a task that the database then loses, and acknowledges that.
func (h jobHome) lose(t *testing.T, url string, exitCode int, args ...string) {
	t.Helper()
	h.mustRun(t, "status")
	b := backUp(t, url)
	h.ended(t, exitCode, args...)
	b.restore(t)
	h.mustRun(t, "restored", "--acknowledge")
}

// goOn resolves all that is in doubt as succeeded, and restarts the task.
func (h jobHome) goOn(t *testing.T, exitCode int, id taskID) taskRow {
	t.Helper()
	h.run(t, "resolve", id.String(), "--as", "succeeded")
	return h.ended(t, exitCode, "restart", id.String(), "--wait")
}

func newRestoredHome(t *testing.T, url, schema string, properties ...string) jobHome {
	dw := testdb.SQLite(t)
	h := jobHome{newHome(t, url, append(properties, "datasource.dw.url="+dw)...), testdb.Open(t, dw)}
	h.change(t, schema)
	return h
}

func TestALostJobsSuccessorRepeatsNoEffect(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newRestoredHome(t, url, `CREATE TABLE item (id TEXT); CREATE TABLE skipped (id TEXT); CREATE TABLE runs (n INTEGER)`, tg.property())
		h.write(t, "jobs/j.yaml", `
steps:
  - name: load
    read: csv
    write: [{table: {datasource: dw, name: item}}, {csv: {file: ../../all.csv, append: true}}]
    onSkip: [{table: {datasource: dw, name: skipped}}]
  - {name: note, script: {datasource: dw, sql: "INSERT INTO runs VALUES (1)"}}
  - {name: make, command: [sh, -c, 'printf "ID\n$MDMBATCH_TASK_ID\n" > made.csv'], idempotent: true}
  - {name: send, read: {csv: {file: "<<job.output>>/made.csv"}}, `+sendIDs+`}
  - `+payStep)
		h.write(t, "input/a.csv", "ID\n1\n2\nbroken,line\n")
		run := []string{"run", "j", "--file", "a.csv"}
		h.lose(t, url, 3, run...)

		row := h.ended(t, exitFailed, run...)
		wantMentions(t, row.reason, "step load", "in doubt")
		wantMentions(t, h.goOn(t, exitFailed, row.id).reason, "step note", "script is in doubt", "went back in time")
		wantMentions(t, h.goOn(t, exitFailed, row.id).reason, "step send", "in doubt")
		wantMentions(t, h.goOn(t, exitFailed, row.id).reason, "step pay", "command is in doubt")
		h.goOn(t, 3, row.id)
		h.wantRows(t, "SELECT id FROM item ORDER BY id", "1 2")
		h.wantRows(t, "SELECT count(*) FROM skipped", "1")
		h.wantRows(t, "SELECT count(*) FROM runs", "1")
		wantCells(t, h.path("logs", "all.csv"), "ID", "1 2")
		wantFile(t, h.path("logs", "paid"), "paid\n")
		tg.wantOnce(t, row.id)
	})
}

func TestALostQueryIsInDoubtWhateverItReadsNow(t *testing.T) {
	t.Parallel()
	url, tg := testdb.SQLite(t), newTarget(t, succeed)
	h := newRestoredHome(t, url, `CREATE TABLE item (id, region); INSERT INTO item VALUES (1, 'north'), (9, 'south')`, tg.property())
	h.write(t, "jobs/j.yaml", `
params: {REGION: north}
steps:
  - name: send
    read: {sql: {datasource: dw, query: "SELECT id AS ID FROM item WHERE region = <<REGION>> ORDER BY id"}}
    write: [{submit: {template: "<EntityId><<ID>></EntityId>"}}, {csv: {file: ../../all.csv, append: true}}]
`)
	h.lose(t, url, 0, "run", "j")
	h.change(t, `INSERT INTO item VALUES (2, 'north')`)
	h.ended(t, 0, "run", "j", "--var", "REGION=south")

	row := h.ended(t, exitFailed, "run", "j")
	row.wantCounts(t, counts{total: 2, inDoubt: 2})
	h.run(t, "resolve", row.id.String(), "--as", "succeeded", "--records", "1")
	h.run(t, "resolve", row.id.String(), "--as", "failed")
	h.ended(t, 0, "restart", row.id.String(), "--failed", "--wait")
	tg.wantOnce(t, row.id, "2")
	wantCells(t, h.path("logs", "all.csv"), "ID", "1 9 2")
	h.ended(t, 0, "run", "j")
}

func TestACorrectionThatMayHaveGoneIsInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := jobHome{home: newHome(t, url, tg.property())}
		h.write(t, "jobs/j.yaml", "steps: [{name: send, read: csv, "+sendIDs+"}, "+payStep+"]")
		h.write(t, "input/a.csv", "ID\n1\n2,broken\n3,broken\n")
		row := h.ended(t, 3, "run", "j", "--file", "a.csv")
		correct := func(id string) {
			h.write(t, "fixed.csv", strings.Replace(readFile(t, h.output(row, "send/failed.csv")), `"`+id+`,broken"`, id, 1))
			h.ended(t, 3, "restart", "1", "--failed", "--file", h.path("fixed.csv"), "--wait")
		}
		b := backUp(t, url)
		correct("2")
		b.restore(t)

		// No daemon runs, and the doubts show at once.
		h.mustRun(t, "restored", "--acknowledge")
		h.task(t, 1).wantCounts(t, counts{total: 3, succeeded: 1, inDoubt: 2})
		h.wantExit(t, exitFailed, "restart", "1", "--in-doubt", "--wait")
		h.run(t, "resolve", "1", "--as", "succeeded", "--records", "2")
		h.run(t, "resolve", "1", "--as", "failed")
		correct("3")
		h.task(t, 1).wantCounts(t, counts{total: 3, succeeded: 3})
		tg.wantOnce(t, 1, "1", "2", "3")

		// A command that was run again is in doubt too, if the database loses that.
		b = backUp(t, url)
		h.ended(t, 0, "restart", "1", "--step", "pay", "--again", "--wait")
		b.restore(t)
		h.mustRun(t, "restored", "--acknowledge")
		wantMentions(t, h.task(t, 1).reason, "may have been run again")
		h.wantExit(t, exitFailed, "restart", "1", "--step", "pay", "--again")
		h.mustRun(t, "resolve", "1", "--step", "pay", "--as", "succeeded")
		h.await(t, 1, "Completed")
		wantFile(t, h.path("logs", "paid"), "paid\npaid\n")
	})
}

func TestACancelBeforeTheAcknowledgementSucceeds(t *testing.T) {
	t.Parallel()
	url, tg := testdb.SQLite(t), newTarget(t, status(401))
	h := jobHome{home: newHome(t, url, tg.property())}
	h.write(t, "input/a.csv", entityFile("1"))
	h.runFile(t, exitFailed, "a.csv")
	b := backUp(t, url)
	tg.setReply(succeed)
	h.ended(t, 0, "restart", "1", "--wait")
	b.restore(t)
	h.mustRun(t, "cancel", "1")
	h.mustRun(t, "restored", "--acknowledge")
	h.await(t, 1, "Terminated").wantCounts(t, counts{total: 1, inDoubt: 1})
}

func TestARehearsalIsNeverAdvisedToGoOnAtATarget(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, succeed)
	h := jobHome{home: newHome(t, testdb.SQLite(t), "Submitter.url=sandbox:")}
	h.write(t, "jobs/j.yaml", "steps: [{name: send, read: csv, "+sendIDs+"}]")
	h.write(t, "input/a.csv", "ID\n1\n2,broken\n")
	row := h.ended(t, 3, "run", "j", "--file", "a.csv")
	h.write(t, "fixed.csv", strings.Replace(readFile(t, h.output(row, "send/failed.csv")), `"2,broken"`, "2", 1))
	h.edit(t, tg.property())
	reason := h.ended(t, exitFailed, "restart", "1", "--failed", "--file", h.path("fixed.csv"), "--wait").reason
	if strings.Contains(reason, "--same-system") || !strings.Contains(reason, "as a new task") {
		t.Errorf("the advice is: %s", reason)
	}
	tg.wantOnce(t, h.ended(t, 3, "run", "j", "--file", "a.csv").id, "1")
}
