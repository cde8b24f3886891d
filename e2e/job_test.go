package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// A jobHome is a home with the datasource dw, which is not its task database.
type jobHome struct {
	*home
	dw *sql.DB
}

func newJobHome(t *testing.T, dwURL, schema string, properties ...string) jobHome {
	t.Helper()
	h := jobHome{newHome(t, testdb.SQLite(t), append(properties, "datasource.dw.url="+dwURL)...), testdb.Open(t, dwURL)}
	if schema != "" {
		h.change(t, schema)
	}
	return h
}

// onSQLite is for what does not depend on the kind of datasource.
func onSQLite(t *testing.T, schema string, properties ...string) jobHome {
	t.Helper()
	t.Parallel()
	return newJobHome(t, testdb.SQLite(t), schema, properties...)
}

func (h jobHome) change(t *testing.T, statements string) {
	t.Helper()
	_, err := h.dw.Exec(statements)
	must(t, err)
}

// rows returns a query's result in dw, with commas between values and spaces between rows.
func (h jobHome) rows(t *testing.T, query string) string {
	t.Helper()
	rows, err := h.dw.Query(query)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	values, into := make([]string, len(columns)), make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		must(t, rows.Scan(into...))
		lines = append(lines, strings.Join(values, ","))
	}
	must(t, rows.Err())
	return strings.Join(lines, " ")
}

func (h jobHome) wantRows(t *testing.T, query, want string) {
	t.Helper()
	if got := h.rows(t, query); got != want {
		t.Errorf("%s gives\n%.600s\nwant\n%.600s", query, got, want)
	}
}

// ended runs a command that waits for a task, and returns that task.
func (h jobHome) ended(t *testing.T, exitCode int, args ...string) taskRow {
	t.Helper()
	stdout, stderr, code := h.run(t, append(args, "--json")...)
	var result struct {
		ID taskID `json:"task_id"`
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || code != exitCode || result.ID == 0 {
		t.Fatalf("mdmbatch %q exited %d, want %d and a task:\n%s%s", args, code, exitCode, stdout, stderr)
	}
	return h.task(t, result.ID)
}

func (h jobHome) submit(t *testing.T, args ...string) taskID {
	t.Helper()
	id, err := strconv.ParseInt(strings.TrimSpace(h.mustRun(t, append([]string{"submit"}, args...)...)), 10, 64)
	must(t, err)
	return taskID(id)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := readFile(t, path); got != want {
		t.Errorf("%s holds %d bytes:\n%.600s\nwant %d:\n%.600s", path, len(got), got, len(want), want)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// cells returns one column of a CSV file, with spaces between the values.
func cells(t *testing.T, path, column string) string {
	t.Helper()
	var values []string
	for _, row := range readCSV(t, path) {
		values = append(values, row[column])
	}
	return strings.Join(values, " ")
}

func wantCells(t *testing.T, path, column, want string) {
	t.Helper()
	if got := cells(t, path, column); got != want {
		t.Errorf("%s of %s is %q, want %q", column, path, got, want)
	}
}

const paymentsJob = `
params: {REGION: north}
settings: {commitInterval: 5000}
steps:
  - name: schema
    script: {datasource: dw, file: schema.sql}
  - name: anything
    checkEmpty: {csv: {}}
    next: {1: end}
  - name: load
    before: {set: {step.large: 0}}
    read: {csv: {}}
    fields: {AMOUNT: decimal, BOOKED: {type: date, format: dd.MM.yyyy}, OPEN: {type: boolean, encode: [Y, N]}}
    process:
      - validate: {rule: AMOUNT >= 0, reason: negative amount}
      - filter: KIND != "test"
      - set: {GROSS: "round(AMOUNT * 1.19, 2)", step.large: "step.large + (AMOUNT > 9999 ? 1 : 0)"}
    totals: [AMOUNT]
    write:
      - table: {datasource: dw, name: payment}
      - sql: {datasource: dw, statement: "UPDATE account SET due = due + <<GROSS>> WHERE id = <<ID>>"}
        when: AMOUNT > 0
      - jsonl: {file: "payments-<<taskId>>.jsonl"}
    onSkip: [{csv: {file: rejects.csv}}]
    after: {set: {job.large: step.large}, result: "step.failed > 0 ? 1 : 0"}
    next: {1: report, 0: end}
  - name: report
    report: {datasource: dw, query: "SELECT id, amount FROM payment", title: Payments, totals: [AMOUNT], format: pdf, file: payments.pdf}
  - name: archive
    command: [gzip, -k, payments.pdf]
`

func TestJobOfEveryKindOfStep(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, "CREATE TABLE account (id INTEGER PRIMARY KEY, due NUMERIC); INSERT INTO account VALUES (1, 0), (2, 0), (7, 0)")
		h.write(t, "jobs/payments.yaml", paymentsJob)
		h.write(t, "jobs/schema.sql", "CREATE TABLE IF NOT EXISTS payment (id INTEGER PRIMARY KEY, amount NUMERIC, booked DATE, open BOOLEAN, gross NUMERIC);")
		const titles = "ID,KIND,AMOUNT,BOOKED,OPEN\n"
		h.write(t, "input/none.csv", titles)
		h.write(t, "input/clean.csv", titles+"7,card,1,01.02.2030,N\n")
		h.write(t, "input/mixed.csv", titles+"1,card,100,31.01.2030,Y\n2,card,-1,31.01.2030,Y\n3,test,5,31.01.2030,N\n"+
			"4,card,0,31.01.2030,N\n5,card,9,31.01.2030,N\n2,card,10000,31.01.2030,N\n")

		wantMentions(t, h.mustRun(t, "check"), "payments", "schema, anything, load, report, archive", "CREATE TABLE")
		wantMentions(t, h.mustRun(t, "graph", "payments"), "flowchart", "anything", "archive")
		wantMentions(t, h.mustRun(t, "explain", "payments", "--file", "mixed.csv"), "payments.yaml:3", "negative amount", "table payment", "gzip")

		row := h.ended(t, 0, "run", "payments", "--file", "none.csv")
		if exists(h.output(row, "load")) {
			t.Error("the load ran on an empty file")
		}
		row = h.ended(t, 3, "run", "payments", "--file", "mixed.csv")
		row.wantCounts(t, counts{total: 9, succeeded: 6, failed: 2, filtered: 1})
		h.wantRows(t, "SELECT id, CAST(gross AS INTEGER) FROM payment WHERE booked = '2030-01-31' ORDER BY id", "1,119 2,11900 4,0")
		h.wantRows(t, "SELECT CAST(due AS INTEGER) FROM account ORDER BY id", "119 11900 0")
		wantCells(t, h.output(row, "rejects.csv"), "_record", "2 5")
		wantCells(t, h.output(row, "load/failed.csv"), "AMOUNT", "-1 9")
		wantMentions(t, readFile(t, h.output(row, "payments-2.jsonl")), `{"ID":"1","KIND":"card","AMOUNT":100,"BOOKED":"2030-01-31","OPEN":true,"GROSS":119.00}`)
		wantMentions(t, readFile(t, h.output(row, "payments.pdf")), "%PDF-")
		wantMentions(t, readFile(t, h.output(row, "summary.json")), `"10109"`)
		wantMentions(t, h.mustRun(t, "failures", "2"), "load", "negative amount")
		if !exists(h.output(row, "payments.pdf.gz")) {
			t.Error("the command did not run in the task's folder")
		}
		if row = h.ended(t, 0, "run", "payments", "--file", "clean.csv"); exists(h.output(row, "payments.pdf")) {
			t.Error("the report ran after the result 0")
		}
		wantMentions(t, h.mustRun(t, "check"), "it exists")
	})
}

func TestJobParamsStayValues(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, "CREATE TABLE note (body TEXT)")
		h.write(t, "jobs/notes.yaml", `
params: {TEXT: , COUNT: 1, OUT: notes.csv, IN: one.csv, ARG: plain}
steps:
  - {name: add, script: {datasource: dw, sql: "INSERT INTO note VALUES (<<TEXT>>)"}}
  - name: copy
    read: {sql: {datasource: dw, query: "SELECT body FROM note WHERE body = <<TEXT>>"}}
    process: [{set: {SAME: TEXT, NEXT: COUNT + 1}}]
    write: [{csv: {file: "<<OUT>>"}}]
  - {name: look, checkEmpty: {csv: {file: "<<IN>>"}}}
  - {name: show, command: [echo, "<<ARG>>", "<<TEXT>>"]}
`)
		h.write(t, "input/one.csv", "ID\n1\n")
		const text = `O'Neil'); DROP TABLE note; -- $(date) <<COUNT>> 1+1`
		h.write(t, "vars", "# tonight\nTEXT="+text+"\nCOUNT=5\n")
		row := h.ended(t, 0, "run", "notes", "--vars", "vars", "--var", "COUNT=41")
		h.wantRows(t, "SELECT body FROM note", text)
		wantFile(t, h.output(row, "notes.csv"), "body,SAME,NEXT\n"+text+","+text+",42\n")
		wantFile(t, h.output(row, "show/output.log"), "plain "+text+"\n")

		wantMentions(t, h.ended(t, 1, "run", "notes").reason, "notes.yaml:2", "TEXT has no default")
		for variable, reason := range map[string]string{
			"COUNT=1+1": "COUNT", "OTHER=1": "no param OTHER", "ARG=--help": "option", "ARG=../x": "climbs",
			"ARG=" + h.path("Batch.properties"): "outside", "OUT=../../../out.csv": "outside", "OUT=" + h.path("out.csv"): "outside",
			"IN=../Batch.properties": "outside",
		} {
			wantMentions(t, h.ended(t, 1, "run", "notes", "--var", "TEXT=a", "--var", variable).reason, reason)
		}
		if exists(h.path("out.csv")) {
			t.Error("a param led out of the roots")
		}
	})
}

func TestJobCheckNamesFileAndLine(t *testing.T) {
	h := onSQLite(t, "")
	steps := map[string]string{
		"program":    `command: ["<<P>>"]`,
		"shell":      `command: [sh, -c, "echo <<P>>"]`,
		"table":      `read: csv, write: [{table: {datasource: dw, name: "<<P>>"}}]`,
		"expression": `read: csv, process: [{filter: "<<P>>"}]`,
		"setting":    `read: csv, settings: {commitInterval: many}`,
		"source":     `script: {datasource: nowhere, sql: SELECT 1}`,
		"flow":       `command: ["true"], next: nowhere`,
	}
	for name, step := range steps {
		h.write(t, "jobs/"+name+".yaml", "params: {P: a}\nsteps:\n  - {name: one, "+step+"}\n")
	}
	out := h.wantExit(t, 1, "check")
	for name := range steps {
		wantMentions(t, out, name+".yaml:3")
	}
}

func TestJobByPathAndBySQL(t *testing.T) {
	url := testdb.SQLite(t)
	h := onSQLite(t, "", "target.url="+url)
	job := `
params: {N: 1}
steps:
  - {name: make, script: {url: "${target.url}", file: make.sql}}
  - {name: list, report: {datasource: {url: "${target.url}"}, query: "SELECT n, 'Zoë' AS name FROM seen", totals: [N], format: txt}}
`
	for _, dir := range []string{"elsewhere/", "jobs/"} {
		h.write(t, dir+"make.sql", "CREATE TABLE IF NOT EXISTS seen (n INTEGER);\nINSERT INTO seen VALUES (<<N>>);\n")
	}
	h.write(t, "elsewhere/count.yaml", job)
	h.ended(t, 0, "run", filepath.Join("elsewhere", "count.yaml"))
	h.node(t, "night")
	h.ended(t, 0, "run", filepath.Join("elsewhere", "count.yaml"), "--var", "N=20")

	h.write(t, "jobs/late.yaml", job)
	waitFor(t, "the daemon to learn of the job", func() bool {
		_, err := h.db.Exec(`INSERT INTO task_request (task_name, description) VALUES ('late', '<VariableParameter>N=300</VariableParameter>')`)
		return err == nil
	})
	wantMentions(t, readFile(t, h.output(h.await(t, 3, "Completed"), "list.txt")), "Zoë", "321")
}

func TestJobReportsInEachFormat(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE sale (name TEXT, amount TEXT); INSERT INTO sale VALUES ('<Zoë>', '1000.10'), ('=1+1', '0.20')")
	job := "params: {REGION: north}\nsteps:\n"
	wants := map[string][]string{
		"pdf": {"%PDF-"}, "xlsx": {"xl/workbook.xml"}, "csv": {"'=1+1", "1000.30"},
		"html": {"Sales north", "&lt;Zoë&gt;", "1,000.30"}, "txt": {"Sales north", "<Zoë>", "1,000.30"},
	}
	for format := range wants {
		job += fmt.Sprintf("  - {name: %s, report: {datasource: dw, query: SELECT * FROM sale, title: Sales <<REGION>>, totals: [amount], file: sales.%[1]s}}\n", format)
	}
	h.write(t, "jobs/sales.yaml", job)
	row := h.ended(t, 0, "run", "sales")
	for format, words := range wants {
		wantMentions(t, readFile(t, h.output(row, "sales."+format)), words...)
	}
}

func TestJobFetchesChildrenIntoARequest(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newJobHome(t, url, `CREATE TABLE party (id INTEGER, kind TEXT); CREATE TABLE address (party_id INTEGER, city TEXT);
			INSERT INTO party VALUES (1, 'P'), (2, 'P'), (3, 'O'); INSERT INTO address VALUES (1, 'Graz'), (3, 'Linz'), (1, 'A & B')`, tg.property())
		h.write(t, "jobs/party.xml", "<P><EntityId><<ID>></EntityId><<#ADDRESSES>><A><<CITY>></A><</ADDRESSES>></P>")
		h.write(t, "jobs/parties.yaml", `
steps:
  - name: send
    settings: {Submitter.number: 1}
    read:
      sql:
        datasource: dw
        query: SELECT id, kind FROM party ORDER BY id
        fetch: {ADDRESSES: {query: "SELECT party_id, city FROM address ORDER BY city", on: {party_id: id}}}
    write:
      - {submit: {template: party.xml}, when: KIND == "P"}
      - {csv: {file: others.csv, columns: [ID, ADDRESSES.1.CITY]}, when: KIND != "P"}
`)
		row := h.ended(t, 0, "run", "parties")
		tg.wantOnce(t, row.id, "1", "2")
		wantMentions(t, tg.requests(row.id)[0].body, "</EntityId><A>A &amp; B</A><A>Graz</A></P>")
		wantMentions(t, tg.requests(row.id)[1].body, "</EntityId></P>")
		wantFile(t, h.output(row, "others.csv"), "ID,ADDRESSES.1.CITY\n3,Linz\n")
	})
}
