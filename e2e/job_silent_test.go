package e2e

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
)

const threePayments = "ID,KIND,AMOUNT\n1,a,10.50\n2,a,200\n3,b,5\n"

// runSteps runs a job of the steps on threePayments.
func (h jobHome) runSteps(t *testing.T, exitCode int, steps string, args ...string) taskRow {
	t.Helper()
	h.write(t, "input/in.csv", threePayments)
	h.write(t, "jobs/j.yaml", "params: {X: a, out-name: b}\nsteps:\n"+steps)
	// A file that no step reads is refused.
	if strings.Contains(steps, "read: csv") {
		args = append(args, "--file", "in.csv")
	}
	return h.ended(t, exitCode, append([]string{"run", "j"}, args...)...)
}

func TestJobCommandHasTheParamsInItsEnvironment(t *testing.T) {
	h := onSQLite(t, "")
	row := h.runSteps(t, 0, `- {name: s, command: [sh, -c, 'echo "$MDMBATCH_PARAM_X $MDMBATCH_PARAM_OUT_NAME"']}`, "--var", "X=two words")
	wantFile(t, h.output(row, "s/output.log"), "two words b\n")
}

func TestJobWritersSeeTheContextAsStagingLeftIt(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE c (running INT, final INT)")
	h.runSteps(t, 0, `- {name: a, before: {set: {step.n: 0}}, read: csv, process: [{set: {step.n: step.n + 1, N: step.n}}],
   write: [{sql: {datasource: dw, statement: "INSERT INTO c VALUES (<<N>>, <<step.n>>)"}}]}`)
	h.wantRows(t, "SELECT * FROM c", "1,3 2,3 3,3")
}

func TestJobLeavesNoColumnEmptyByMistake(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE p (id INT, kind TEXT, amount NUMERIC, gross NUMERIC)")
	const write = ", write: [{table: {datasource: dw, name: p}}]}"
	wantMentions(t, h.runSteps(t, 1, "- {name: a, read: csv, groupBy: [KIND]"+write).reason, "column id", "group[0].ID")
	wantMentions(t, h.runSteps(t, 1, "- {name: a, read: csv, process: [{set: {GROS: AMOUNT * 2}}]"+write).reason, "nothing uses GROS", "gross")
	h.wantRows(t, "SELECT count(*) FROM p", "0")
	h.runSteps(t, 0, "- {name: a, read: csv, process: [{set: {TWICE: AMOUNT * 2}}, {filter: TWICE > 10}]"+write)
}

func TestJobStepsDoNotOverwriteEachOther(t *testing.T) {
	h := onSQLite(t, "")
	const first = "- {name: a, read: csv, write: [{csv: {file: a.csv, columns: [ID]}}]"
	wantMentions(t, h.runSteps(t, 1, first+", next: b}\n- {name: b, read: csv, onSkip: [{csv: {file: ./a.csv}}]}").reason, "j.yaml:4", "step a writes a.csv too")
	row := h.runSteps(t, 1, first+"}\n- {name: b, read: csv, process: [{filter: 'false'}], write: [{csv: {file: <<X>>.csv}}]}")
	wantMentions(t, row.reason, "step a has written")
	wantFile(t, h.output(row, "a.csv"), "ID\n1\n2\n3\n")
	h.runSteps(t, 0, first+", next: end}\n- {name: b, read: csv, write: [{csv: {file: a.csv}}]}")
}

func TestJobAppendsOnlyUnderTheSameTitles(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE p (id INT)")
	const steps = "- {name: a, read: csv, write: [{table: {datasource: dw, name: p}}, {csv: {file: all.csv, columns: [ID, KIND], append: true}}]}"
	h.write(t, "logs/o/all.csv", "KIND,ID\n")
	row := h.runSteps(t, 1, steps, "--output", "logs/o")
	wantMentions(t, row.reason, "title line is not ID,KIND")
	h.wantRows(t, "SELECT count(*) FROM p", "0")
	h.write(t, "logs/o/all.csv", "\ufeff\"id\",kind")
	h.ended(t, 0, "restart", row.id.String(), "--wait")
	wantFile(t, h.path("logs/o/all.csv"), "\ufeff\"id\",kind\n1,a\n2,a\n3,b\n")
}

func TestJobPlaceholderStaysOutOfOtherTasksFolders(t *testing.T) {
	h := onSQLite(t, "")
	const steps = "- {name: a, read: csv, write: [{csv: {file: <<X>>.csv, columns: [ID]}}]}"
	h.runSteps(t, 0, steps, "--output", "logs/one/first")
	for folder, name := range map[string]string{"logs": "one/first/a", "logs/one": "first/a/failed"} {
		wantMentions(t, h.runSteps(t, 1, strings.Replace(steps, "[ID]", "[KIND]", 1), "--output", folder, "--var", "X="+name).reason, "files of task 1")
	}
	wantFile(t, h.path("logs/one/first/a.csv"), "ID\n1\n2\n3\n")
	shared := strings.Replace(steps, "[ID]", "[ID], append: true", 1)
	h.runSteps(t, 0, shared, "--output", "logs/one/first")
	wantMentions(t, h.runSteps(t, 1, shared, "--output", "logs/one/first", "--var", "X=a/failed").reason, "files of task 1")
}

func TestJobTotalsOfWhatSucceeded(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE p (id INT, amount NUMERIC CHECK (amount < 100)); CREATE TABLE k (kind TEXT CHECK (kind = 'b'))")
	row := h.runSteps(t, 3, `- {name: a, read: csv, totals: [AMOUNT], write: [{table: {datasource: dw, name: p}}]}
- {name: g, read: csv, groupBy: [KIND], totals: [AMOUNT], write: [{table: {datasource: dw, name: k}}]}
- {name: v, read: csv, process: [{validate: ID < 3}], totals: [AMOUNT]}`)
	wantMentions(t, h.mustRun(t, "status", row.id.String()), "a.AMOUNT: 215.50 in the valid records, 15.50 in those that succeeded",
		"g.AMOUNT: 215.50 in the valid records, 5 in those", "v.AMOUNT: 210.50 in the valid records\n")
	wantMentions(t, readFile(t, h.output(row, "summary.json")), "succeeded_totals", `"15.50"`)
}

func TestJobCompressesAGzFile(t *testing.T) {
	h := onSQLite(t, "")
	row := h.runSteps(t, 0, `- {name: a, read: csv, write: [{csv: {file: one.csv.gz, columns: [ID]}}, {csv: {file: all.csv.gz, columns: [ID], append: true}}]}
- {name: b, read: csv, write: [{csv: {file: all.csv.gz, columns: [ID], append: true}}]}`)
	for name, want := range map[string]string{"one.csv.gz": "ID\n1\n2\n3\n", "all.csv.gz": "ID\n1\n2\n3\n1\n2\n3\n"} {
		packed, err := os.ReadFile(h.output(row, name))
		must(t, err)
		r, err := gzip.NewReader(strings.NewReader(string(packed)))
		must(t, err)
		if got, err := io.ReadAll(r); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestJobExplainExcusesOnlyWhatAStepMayMend(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE p (id INT)")
	h.write(t, "input/in.csv", threePayments)
	const load, script = "{name: a, read: csv, write: [{table: {datasource: dw, name: p}}, {csv: {file: o.csv}}]}, ", "{name: a, script: {datasource: dw, sql: SELECT 1}}, "
	for _, c := range []struct {
		steps, says string
		exitCode    int
	}{
		{script + "{name: b, read: csv, process: [{filter: AMONT > 0}]}", "AMONT", 1},
		{load + "{name: b, read: csv, write: [{table: {datasource: dw, name: nosuch}}]}", "no table nosuch", 1},
		{load + "{name: b, read: {csv: {file: other.csv}}}", "does not exist", 1},
		{script + "{name: b, read: csv, write: [{table: {datasource: dw, name: nosuch}}]}", "unless a step before it", 0},
		{load + `{name: b, read: {csv: {file: "<<job.output>>/o.csv"}}}`, "Not known until", 0},
	} {
		h.write(t, "jobs/j.yaml", "steps: ["+c.steps+"]")
		if stdout, stderr, code := h.run(t, "explain", "j", "--file", "in.csv"); code != c.exitCode || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%s: exit %d\n%s%s", c.steps, code, stdout, stderr)
		}
	}
}

func TestJobReportShowsNoFloatNoise(t *testing.T) {
	h := onSQLite(t, "")
	row := h.runSteps(t, 0, `- {name: r, report: {datasource: dw, query: "SELECT 0.1 + 0.2 AS a", file: r.csv}}`)
	wantFile(t, h.output(row, "r.csv"), "a\n0.3\n")
}

func TestJobOnSkipTakesWhen(t *testing.T) {
	h := onSQLite(t, "CREATE TABLE p (id INT CHECK (id > 1)); CREATE TABLE refused (id TEXT)")
	row := h.runSteps(t, 3, `- name: a
  read: csv
  process: [{validate: AMOUNT < 100}]
  write: [{table: {datasource: dw, name: p}}]
  onSkip:
    - {csv: {file: invalid.csv, columns: [ID]}, when: _reason_code == "VALIDATION"}
    - {table: {datasource: dw, name: refused}, when: _reason_code startsWith "SQLITE"}
    - csv: {file: all.csv, columns: [ID]}`)
	wantFile(t, h.output(row, "invalid.csv"), "ID\n2\n")
	wantFile(t, h.output(row, "all.csv"), "ID\n1\n2\n")
	h.wantRows(t, "SELECT id FROM refused", "1")
}
