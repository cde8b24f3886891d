package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"testing"

	"mdmbatch/internal/testdb"
)

const (
	sendIDs = `write: [{submit: {template: "<EntityId><<ID>></EntityId>"}}]`
	payStep = `{name: pay, command: [sh, -c, 'echo paid >> ../../paid']}`
)

func TestATasksFileIsReadOrRefused(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, succeed)
	url := testdb.SQLite(t)
	h := jobHome{home: newHome(t, url, tg.property())}
	h.write(t, "jobs/named.yaml", "steps: [{name: send, read: {csv: {file: a.csv}}, "+sendIDs+"}]")
	h.write(t, "input/a.csv", "ID\na\n")
	h.write(t, "input/b.csv", "ID\nb\n")
	first := h.ended(t, 0, "run", "named", "--file", "a.csv").id
	wantMentions(t, h.ended(t, exitFailed, "run", "named", "--file", "a.csv").reason, "has sent the same file")

	h.edit(t, tg.property(), "watch.named=drop/*.csv")
	wantMentions(t, h.wantExit(t, exitFailed, "check"), "watch.named", "no step of the job named reads the task's file")
	other := h.insert(t, h.definitionOf(t, first), "<File>b.csv</File>")
	h.serve(t)
	wantMentions(t, h.await(t, other, "Failed").reason, "b.csv would be ignored")
	tg.wantOnce(t, first, "a")
	tg.wantOnce(t, other)
}

func (h *home) definitionOf(t *testing.T, id taskID) (definition int) {
	t.Helper()
	must(t, h.db.QueryRow(`SELECT task_definition_id FROM taskinstance WHERE task_id = $1`, id).Scan(&definition))
	return definition
}

func TestEveryEffectOfAJobCountsAsSent(t *testing.T) {
	const send = "{name: send, read: csv, " + sendIDs
	for name, c := range map[string]struct {
		steps    string
		reply    func(http.ResponseWriter, *request)
		exitCode int
	}{
		"a command, and then a 401":           {payStep + ", " + send + "}", status(401), exitFailed},
		"a command after an idempotent step":  {send + ", settings: {Submitter.idempotent: true}}, " + payStep, succeed, 0},
		"a command after a rehearsal":         {send + ", settings: {Submitter.url: 'sandbox:'}}, " + payStep, succeed, 0},
		"a script, and then only failures":    {"{name: make, script: {datasource: dw, sql: 'INSERT INTO skipped VALUES (1)'}}, " + send + "}", refuseBad, 3},
		"a row of onSkip":                     {send + ", onSkip: [{table: {datasource: dw, name: skipped}}]}", refuseBad, 3},
		"an append beside an idempotent step": {`{name: send, read: csv, settings: {Submitter.idempotent: true}, write: [{submit: {template: "<EntityId><<ID>></EntityId>"}}, {csv: {file: ../../all.csv, append: true}}]}`, succeed, 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := onSQLite(t, `CREATE TABLE skipped (id TEXT)`, newTarget(t, c.reply).property())
			h.write(t, "jobs/j.yaml", "steps: ["+c.steps+"]")
			h.write(t, "input/a.csv", "ID\nbad\n")
			h.ended(t, c.exitCode, "run", "j", "--file", "a.csv")
			wantMentions(t, h.ended(t, exitFailed, "run", "j", "--file", "a.csv").reason, "is refused, since task 1")

			// Neither a cancel nor a delete makes it forget.
			h.run(t, "cancel", "1")
			wantMentions(t, h.ended(t, exitFailed, "restart", "2", "--wait").reason, "is refused, since task 1")
			h.exec(t, `DELETE FROM taskinstance WHERE task_id = 1`)
			wantMentions(t, h.ended(t, exitFailed, "restart", "2", "--wait").reason, "task 1, which has been deleted")
		})
	}
}

func TestWhatChangesNoRequestMakesNoOtherFile(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := jobHome{home: newHome(t, url, tg.property())}
		h.write(t, "input/a.csv", entityFile("1"))
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(entityFile("1")))
		must(t, err)
		must(t, w.Close())
		h.write(t, "input/a.csv.gz", packed.String())
		h.runFile(t, 0, "a.csv.gz")
		wantMentions(t, h.runFile(t, exitFailed, "a.csv"), "task 1 has sent")
		wantMentions(t, h.runFile(t, exitFailed, "a.csv.gz", "--var", "UNUSED=1"), "task 1 has sent")
		h.runFile(t, 0, "a.csv", "--var", "PersistenceMode=2")

		// A command gets every param, so one that is added counts as used.
		const steps = "steps: [" + payStep + ", {name: send, read: csv, " + sendIDs + "}]\n"
		h.write(t, "input/ids.csv", "ID\n1\n")
		h.write(t, "jobs/j.yaml", steps+"params: {REGION: north}")
		h.ended(t, 0, "run", "j", "--file", "ids.csv")
		h.write(t, "jobs/j.yaml", steps+"params: {REGION: north, ADDED: 1}")
		wantMentions(t, h.ended(t, exitFailed, "run", "j", "--file", "ids.csv").reason, "has sent the same file")
		h.ended(t, 0, "run", "j", "--file", "ids.csv", "--var", "REGION=south")
	})
}

func TestRowsInDoubtAreRefusedAsANewTaskOnceTheyAreResolved(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, func(w http.ResponseWriter, _ *request) { w.WriteHeader(http.StatusInternalServerError) })
		h := jobHome{home: newHome(t, url, tg.property())}
		h.write(t, "input/a.csv", entityFile("1"))
		first := h.ended(t, 3, "run", "PersistEntities", "--file", "a.csv")
		h.write(t, "input/doubts.csv", readFile(t, h.output(first, "in-doubt.csv")))
		h.mustRun(t, "resolve", "1", "--as", "succeeded")
		wantMentions(t, h.runFile(t, exitFailed, "doubts.csv"), "result file of task 1")
		tg.wantOnce(t, 2)
	})
}

func TestAResultFileIsRefusedAsANewTaskOfItsDefinition(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		h := jobHome{home: newHome(t, url, tg.property())}
		h.write(t, "input/a.csv", entityFile("1", "bad"))
		first := h.ended(t, 3, "run", "PersistEntities", "--file", "a.csv")
		h.write(t, "input/fixed.csv", readFile(t, h.output(first, "failed.csv")))
		tg.setReply(succeed)
		wantMentions(t, h.runFile(t, exitFailed, "fixed.csv"), "mdmbatch restart 1 --failed --file")
		h.ended(t, 0, "restart", "1", "--failed", "--file", h.path("input", "fixed.csv"), "--wait")
		wantMentions(t, h.runFile(t, exitFailed, "fixed.csv"), "task 1, which has taken up those records again")
		tg.wantOnce(t, 2)
		tg.wantOnce(t, 3)

		h.write(t, "jobs/other.yaml", `steps: [{name: send, read: csv, write: [{submit: {template: "<EntityId><<ENTITY_ID>></EntityId>"}}]}]`)
		h.ended(t, 0, "run", "other", "--file", "fixed.csv")
		h.edit(t, newTarget(t, succeed).property())
		h.runFile(t, 0, "fixed.csv")
	})
}
