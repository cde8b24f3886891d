package e2e

import (
	"os"
	"os/user"
	"testing"
)

func TestConfirmDeliversWhatWasShown(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newSharedHome(t, url, "", tg.property())
		h.write(t, "input/pay.csv", "ENTITY_ID,AMOUNT\n1,0.10\n,500\n3,0.20\n")
		first := h.serve(t)
		row := h.ended(t, 4, "run", "Add", "--file", "pay.csv", "--set", "confirm=true")
		id := row.id.String()
		row.wantCounts(t, counts{total: 3, failed: 1, pending: 2})
		wantCells(t, h.output(row, "valid.csv"), "ENTITY_ID", "1 3")
		wantCells(t, h.output(row, "failed.csv"), "_record", "2")
		wantMentions(t, h.mustRun(t, "status", id), "Validated", "Total of AMOUNT: 0.3", "confirm "+id)
		wantMentions(t, readFile(t, h.output(row, "summary.json")), `"Validated"`, `"0.3`)

		// Neither a kill, nor a restart, nor SQL stands in for confirm.
		first.kill()
		h.serve(t).awaitEvent(t, "node.started")
		wantMentions(t, h.wantExit(t, 1, "restart", id), "mdmbatch confirm "+id)
		if _, err := h.db.Exec(`UPDATE taskinstance SET status = 'New' WHERE task_id = $1`, row.id); err == nil {
			t.Error("an UPDATE has made a Validated task New")
		}
		h.wantStatus(t, row.id, "Validated")
		tg.wantOnce(t, row.id)

		h.write(t, "input/pay.csv", "ENTITY_ID,AMOUNT\n9,1000000\n")
		h.ended(t, 3, "confirm", id, "--wait").wantCounts(t, counts{total: 3, failed: 1, succeeded: 2})
		tg.wantOnce(t, row.id, "1", "3")
		wantCells(t, h.output(row, "succeeded.csv"), "ENTITY_ID", "1 3")
		me, err := user.Current()
		must(t, err)
		if by := h.column(t, row.id, "confirmed_by"); by != me.Username {
			t.Errorf("confirmed_by is %q, want %q", by, me.Username)
		}
		wantMentions(t, h.wantExit(t, 1, "confirm", id), "Completed With Errors")
	})
}

func TestTaskRowMayOnlyTurnConfirmOn(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newSharedHome(t, url, "", tg.property(), "runtime.override.jobdef.Add=confirm=true")
		off := h.ended(t, 1, "run", "Add", "--file", "ids.csv", "--set", "confirm=false")
		wantMentions(t, off.reason, "confirm")

		id := h.ended(t, 4, "run", "Add", "--file", "ids.csv", "--process-id", "night").id
		next := h.submit(t, "Merge", "--file", "ids.csv", "--process-id", "night")
		wantMentions(t, h.wantExit(t, 1, "set", id.String(), "confirm=false"), "confirm")
		h.mustRun(t, "cancel", id.String())
		wantMentions(t, h.wantExit(t, 1, "confirm", id.String()), "Terminated")
		h.wantStatus(t, next, "Terminated")
		tg.wantOnce(t, off.id)
		tg.wantOnce(t, id)
	})
}

const (
	schemaStep = `
settings: {confirm: true}
steps:
  - {name: schema, script: {datasource: dw, sql: "CREATE TABLE pay (id int, amount text); INSERT INTO ran VALUES (1)"}}
`
	loadStep = `
  - name: load
    read: {csv: {}}
    fields: {AMOUNT: decimal}
    process: [validate: {rule: AMOUNT >= 0, reason: negative amount}]
    totals: [AMOUNT]
    write: [table: {datasource: dw, name: pay}]
`
)

func TestConfirmedJobHasNoEffectBeforeAndLoadsWhatWasShown(t *testing.T) {
	for name, between := range map[string]string{"script": "", "scriptAndCheck": "  - {name: any, checkEmpty: {csv: {}}, next: {1: end}}"} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, url string) {
				h := newSharedHome(t, url, `CREATE TABLE ran (n int)`)
				h.write(t, "jobs/pay.yaml", schemaStep+between+loadStep)
				h.write(t, "input/pay.csv", "ID,AMOUNT\n1,1.25\n2,-1\n3,2.5\n")
				row := h.ended(t, 4, "run", "pay", "--file", "pay.csv")
				row.wantCounts(t, counts{total: 3, failed: 1, pending: 2})
				wantCells(t, h.output(row, "load/valid.csv"), "ID", "1 3")
				wantMentions(t, cells(t, h.output(row, "load/failed.csv"), "_reason"), "negative amount")
				wantMentions(t, h.mustRun(t, "status", row.id.String()), "Total of load.AMOUNT: 3.75")
				h.wantRows(t, `SELECT count(*) FROM ran`, "0")

				must(t, os.Remove(h.path("input/pay.csv")))
				h.ended(t, 3, "confirm", row.id.String(), "--wait")
				h.wantRows(t, `SELECT id, amount, n FROM pay, ran ORDER BY id`, "1,1.25,1 3,2.5,1")
			})
		})
	}
}

func TestConfirmedJobReadsTheFileThatAnEarlierStepWritesAnew(t *testing.T) {
	h := onSQLite(t, `CREATE TABLE entity (entity_id text)`)
	h.write(t, "jobs/relay.yaml", `
steps:
  - {name: extract, read: {csv: {}}, write: [csv: {file: '`+h.path("input/between.csv")+`'}]}
  - {name: load, read: {csv: {file: between.csv}}, write: [table: {datasource: dw, name: entity}]}
`)
	h.write(t, "input/between.csv", idFile("yesterday"))
	h.write(t, "input/ids.csv", idFile("today"))
	row := h.ended(t, 4, "run", "relay", "--file", "ids.csv", "--set", "confirm=true")
	wantMentions(t, row.reason, "not validated", "load")
	h.ended(t, 0, "confirm", row.id.String(), "--wait")
	h.wantRows(t, `SELECT entity_id FROM entity`, "today")
}

func TestValidatedJobNamesTheStepsThatItCouldNotRead(t *testing.T) {
	h := onSQLite(t, `CREATE TABLE ran (n int)`)
	h.write(t, "jobs/pay.yaml", schemaStep+`  - {name: branch, command: ["true"], next: {1: end}}`+loadStep)
	h.write(t, "input/pay.csv", "ID,AMOUNT\n1,1.25\n")
	row := h.ended(t, 4, "run", "pay", "--file", "pay.csv")
	wantMentions(t, row.reason, "not validated", "load")
	if row = h.ended(t, 0, "confirm", row.id.String(), "--wait"); row.reason != "" || row.succeeded != 1 {
		t.Errorf("after confirm: %+v", row)
	}
}
