package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

// makeStep is a first step that fails the record 2 until the table `allowed` has it.
const (
	makeSchema = `CREATE TABLE allowed (id TEXT PRIMARY KEY); INSERT INTO allowed VALUES ('1'), ('3');
		CREATE TABLE made (id TEXT); CREATE TABLE copy (id TEXT PRIMARY KEY); CREATE TABLE runs (n INTEGER)`
	makeStep = `
steps:
  - name: make
    read: csv
    write: [sql: {datasource: dw, statement: "INSERT INTO made SELECT id FROM allowed WHERE id = <<ID>>"}]
`
	readMade = `read: {sql: {datasource: dw, query: SELECT id FROM made ORDER BY id}}`
	sendMade = "\n  - name: send\n    " + readMade + "\n    write: [submit: {template: \"<EntityId><<ID>></EntityId>\"}]\n"
)

// runMake runs a job that starts with makeStep, and then mends the cause of its failed record.
func (h jobHome) runMake(t *testing.T, exitCode int, rest string) taskRow {
	t.Helper()
	h.write(t, "jobs/make.yaml", makeStep+rest)
	h.write(t, "input/ids.csv", "ID\n1\n2\n3\n")
	row := h.ended(t, exitCode, "run", "make", "--file", "ids.csv")
	h.change(t, `INSERT INTO allowed VALUES ('2')`)
	return row
}

func TestLaterStepsRunAgainOrHoldTheTask(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newSharedHome(t, url, makeSchema, tg.property())
		h.runMake(t, 3, `    after: {set: {job.made: step.succeeded}}
  - {name: count, script: {datasource: dw, sql: INSERT INTO runs SELECT count(*) FROM made}}
  - name: copy
    idempotent: true
    `+readMade+`
    write: [table: {datasource: dw, name: copy, mode: upsert, key: [id]}]`+sendMade+`
  - name: list
    read: {sql: {datasource: dw, query: SELECT n FROM runs ORDER BY n}}
    write: [text: {file: runs.txt, header: "made <<job.made>>", record: "<<N>>"}]
`)
		wantMentions(t, h.wantExit(t, 1, "restart", "1", "--step", "count", "--again"), "not out of date")

		row := h.ended(t, 3, "restart", "1", "--failed", "--wait")
		row.wantCounts(t, counts{total: 9, succeeded: 9})
		wantMentions(t, row.reason, "step count", "step send", "1 more record has succeeded in make", "restart 1 --step count --again", "resolve 1 --step send")
		wantMentions(t, readFile(t, h.output(row, "summary.json")), "Completed With Errors", "step send")
		h.wantRows(t, "SELECT id FROM copy ORDER BY id", "1 2 3")
		wantFile(t, h.output(row, "runs.txt"), "made 3\n2\n")

		wantMentions(t, h.wantExit(t, 1, "restart", "1"), "out of date")
		wantMentions(t, h.wantExit(t, 1, "restart", "1", "--step", "send", "--again"), "script or a command")
		wantMentions(t, h.wantExit(t, 2, "restart", "1", "--again"), "--step")
		wantMentions(t, h.wantExit(t, 2, "restart", "1", "--step", "count", "--again", "--failed"), "sends no records")
		wantMentions(t, h.wantExit(t, 1, "resolve", "1", "--step", "list"), "not out of date")

		row = h.ended(t, 3, "restart", "1", "--step", "count", "--again", "--wait")
		if strings.Contains(row.reason, "step count") {
			t.Errorf("the reason is still %s", row.reason)
		}
		wantFile(t, h.output(row, "runs.txt"), "made 3\n2\n3\n")

		h.mustRun(t, "resolve", "1", "--step", "send")
		if row = h.await(t, 1, "Completed"); row.reason != "" {
			t.Errorf("the reason is still %s", row.reason)
		}
		tg.wantOnce(t, 1, "1", "3")
		wantMentions(t, h.mustRun(t, "status", "1"), "step count, again", "step send")
	})
}

func TestResolveRunsLaterStepsAgain(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, script(map[string][]reply{"2": {hangUp}}, succeed))
	h := jobHome{home: newHome(t, "sqlite:"+t.TempDir()+"/batch.db", tg.property())}
	h.write(t, "jobs/two.yaml", `
steps:
  - {name: send, read: csv, write: [submit: {template: "<EntityId><<ID>></EntityId>"}]}
  - {name: list, read: {csv: {file: "<<job.output>>/send/succeeded.csv"}}, write: [text: {file: ids.txt, record: "<<ID>>"}]}
`)
	h.write(t, "input/ids.csv", "ID\n1\n2\n3\n")
	row := h.ended(t, 3, "run", "two", "--file", "ids.csv")
	wantFile(t, h.output(row, "ids.txt"), "1\n3\n")
	h.ended(t, 0, "resolve", "1", "--as", "succeeded")
	h.await(t, 1, "Completed").wantCounts(t, counts{total: 6, succeeded: 6})
	wantFile(t, h.output(row, "ids.txt"), "1\n2\n3\n")
	tg.wantOnce(t, 1, "1", "2", "3")
}

func TestStepThatRunsAgainHasNewKeysAndSurvivesAKill(t *testing.T) {
	held := make(gate)
	tg := newTarget(t, held.before(succeed, "2"))
	h := onSQLite(t, makeSchema, tg.property(), "Submitter.number=1", "Submitter.idempotent=true")
	h.runMake(t, 3, `  - {name: count, idempotent: true, script: {datasource: dw, sql: INSERT INTO runs SELECT count(*) FROM made}}`+
		sendMade+"    idempotent: true\n")
	d := h.serve(t)
	h.mustRun(t, "restart", "1", "--failed")
	waitFor(t, "the added record", func() bool { return tg.arrivals(1)["2"] > 0 })
	d.kill()
	held.open()
	h.serve(t)
	h.await(t, 1, "Completed").wantCounts(t, counts{total: 6, succeeded: 6})
	h.wantRows(t, "SELECT n FROM runs ORDER BY n", "2 3")

	// The id 3 was record 2 of the first read, and the id 2 is record 2 of the second.
	added := tg.keys(1, "2")
	if len(added) != 2 || added[0] != added[1] || added[0] == tg.keys(1, "3")[0] {
		t.Errorf("the added record had the keys %v, and the id 3 had %v", added, tg.keys(1, "3"))
	}
}

func TestUnfinishedLaterStep(t *testing.T) {
	denied := status(http.StatusUnauthorized)
	for name, c := range map[string]struct {
		deniedID string
		exitCode int
		added    int
	}{
		"has sent nothing, and reads anew":  {"1", 0, 1},
		"has sent some, and holds the task": {"3", 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			tg := newTarget(t, script(map[string][]reply{c.deniedID: {denied}}, succeed))
			h := onSQLite(t, makeSchema, tg.property(), "Submitter.number=1")
			h.runMake(t, 1, sendMade)
			row := h.ended(t, c.exitCode, "restart", "1", "--failed", "--wait")
			if got := tg.arrivals(1); got["2"] != c.added || got["1"]+got["3"] != 3 || row.pending != 0 {
				t.Errorf("the target has had %v, and the task is %+v", got, row)
			}
		})
	}
}

func TestFlowThatNowGoesAnotherWay(t *testing.T) {
	const branches = `    after: {result: step.failed > 0}
    next: {0: ship, 1: other}
  - {name: other, next: end, %s}
  - {name: ship, command: [echo, shipped]}
`
	t.Run("leaves a report behind", func(t *testing.T) {
		h := onSQLite(t, makeSchema)
		row := h.runMake(t, 3, fmt.Sprintf(branches, readMade+", write: [csv: {file: part.csv}]"))
		h.ended(t, 0, "restart", "1", "--failed", "--wait").wantCounts(t, counts{total: 3, succeeded: 3})
		wantFile(t, h.output(row, "ship/output.log"), "shipped\n")
	})
	t.Run("waits after a command", func(t *testing.T) {
		h := onSQLite(t, makeSchema)
		h.runMake(t, 3, fmt.Sprintf(branches, "command: [echo, part]"))
		row := h.ended(t, 3, "restart", "1", "--failed", "--wait")
		wantMentions(t, row.reason, "step other", "leads to ship", "resolve 1 --step other")
		if exists(h.output(row, "ship/output.log")) {
			t.Error("both branches have run")
		}
		wantMentions(t, h.wantExit(t, 1, "restart", "1", "--step", "other", "--again"), "no longer leads")
		h.mustRun(t, "resolve", "1", "--step", "other")
		h.await(t, 1, "Completed")
		wantFile(t, h.output(row, "ship/output.log"), "shipped\n")
		wantFile(t, h.output(row, "other/output.log"), "part\n")
	})
	t.Run("by checkEmpty", func(t *testing.T) {
		h := onSQLite(t, makeSchema)
		row := h.runMake(t, 3, `  - {name: any, checkEmpty: {sql: {datasource: dw, query: "SELECT id FROM made WHERE id = '2'"}}, next: {0: ship, 1: end}}
  - {name: ship, command: [echo, shipped]}
`)
		h.ended(t, 0, "restart", "1", "--failed", "--wait")
		wantFile(t, h.output(row, "ship/output.log"), "shipped\n")
	})
}

func TestStepDoesNotRunAgainOnAnotherFileThanWasConfirmed(t *testing.T) {
	h := onSQLite(t, makeSchema, "confirm=true")
	h.write(t, "input/more.csv", "ID\n7\n")
	h.runMake(t, 4, `  - {name: copy, idempotent: true, read: {csv: {file: more.csv}}, write: [table: {datasource: dw, name: copy, mode: upsert, key: [id]}]}`)
	h.change(t, `DELETE FROM allowed WHERE id = '2'`)
	h.ended(t, 3, "confirm", "1", "--wait")

	h.change(t, `INSERT INTO allowed VALUES ('2')`)
	h.write(t, "input/more.csv", "ID\n8\n")
	wantMentions(t, h.ended(t, 3, "restart", "1", "--failed", "--wait").reason, "step copy", "more.csv is no longer")
	must(t, os.WriteFile(h.path("input/more.csv"), []byte("ID\n7\n"), 0o600))
	h.ended(t, 0, "restart", "1", "--wait")
	h.wantRows(t, "SELECT id FROM copy", "7")
}
