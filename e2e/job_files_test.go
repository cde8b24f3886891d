package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestJobTasksAppendToOneFileAtOnce(t *testing.T) {
	h := onSQLite(t, "", allowSameFile)
	h.write(t, "jobs/add.yaml", "steps: [{name: add, read: csv, write: [{csv: {file: all.csv, append: true}}]}]")
	rows := strings.Join(sequence(5000), "\n") + "\n"
	h.write(t, "input/n.csv", "ID\n"+rows)
	var ids []taskID
	for range 4 {
		ids = append(ids, h.submit(t, "add", "--file", "n.csv", "--output", "logs/shared"))
	}
	h.serve(t)
	for _, id := range ids {
		h.await(t, id, "Completed")
	}
	wantFile(t, h.path("logs/shared/all.csv"), "ID\n"+strings.Repeat(rows, 4))
}

func TestJobFilesAreNotOverwritten(t *testing.T) {
	h := onSQLite(t, "")
	h.write(t, "jobs/copy.yaml", `{params: {OUT: copy.csv}, steps: [{name: copy, read: csv, write: [{csv: {file: "<<OUT>>"}}]}]}`)
	for _, name := range []string{"a", "b"} {
		h.write(t, "input/in.csv", "ID\n"+name+"\n")
		h.ended(t, 0, "run", "copy", "--file", "in.csv", "--comment", "<OutputURL>../"+name+".csv</OutputURL>")
	}
	wantFile(t, h.path("logs/a/copy.csv"), "ID\na\n")
	wantFile(t, h.path("logs/b/copy.csv"), "ID\nb\n")
	for _, name := range []string{"summary.json", "copy", "copy/failed.csv"} {
		wantMentions(t, h.ended(t, 1, "run", "copy", "--file", "in.csv", "--var", "OUT="+name).reason, "copy.yaml:1", "own results")
	}
}

func TestJobOnTheTaskDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := jobHome{home: newHome(t, url)}
		h.dw = h.db
		h.write(t, "jobs/own.yaml", fmt.Sprintf(`
settings: {commitInterval: 100}
steps:
  - {name: make, script: {sql: "CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER); INSERT INTO a VALUES (%s)"}}
  - {name: move, read: {sql: {query: SELECT n FROM a}}, write: [{table: {name: b}}]}
`, strings.Join(sequence(450), "), (")))
		h.ended(t, 0, "run", "own")
		h.wantRows(t, "SELECT count(*), count(DISTINCT n) FROM b", "450,450")
	})
}

func TestJobOnAnEmptyFileHasTotalsOfZero(t *testing.T) {
	h := onSQLite(t, "")
	h.write(t, "jobs/sum.yaml", `
steps:
  - {name: sum, read: csv, fields: {N: integer}, totals: [N], after: {set: {job.n: totals.N + 1}}}
  - {name: show, command: [echo, "<<job.n>>"]}
`)
	for _, content := range []string{"", "N\n"} {
		h.write(t, "input/in.csv", content)
		wantFile(t, h.output(h.ended(t, 0, "run", "sum", "--file", "in.csv"), "show/output.log"), "1\n")
	}
}
