package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

const itemSchema = `CREATE TABLE owner (id INTEGER PRIMARY KEY); INSERT INTO owner VALUES (1);
	CREATE TABLE item (id INTEGER PRIMARY KEY, qty INTEGER, owner INTEGER REFERENCES owner %s);
	CREATE TABLE skipped (id TEXT, _record TEXT, _reason_code TEXT, _reason TEXT)`

const itemJob = `
steps:
  - name: load
    read: csv
    fields: {QTY: integer}
    process: [{validate: {rule: QTY > 0, reason: nothing ordered}}]
    write: [{table: {datasource: dw, name: item}}, {csv: {file: loaded.csv}}]
    onSkip: [{csv: {file: rejects.csv}}, {table: {datasource: dw, name: skipped}}]
`

func TestJobRejectsEachBadRecordForItsOwnReason(t *testing.T) {
	for name, c := range map[string]struct {
		constraint, rows, loaded string
		reasons                  map[int]string
	}{
		"mixed": {"", "1,1,1\n2,0,1\n1,1,1\n1,2,1\n5,1,1\n", "1 5", map[int]string{2: "nothing ordered", 3: "unique", 4: "unique"}},
		"types": {"", "1,1,1\ntwo,1,1\n3,1,9\n4,1,1\n5,ERR,1\n", "1 4", map[int]string{2: "two", 3: "foreign key", 5: "QTY"}},
		"late":  {"DEFERRABLE INITIALLY DEFERRED", "1,1,1\n2,1,9\n3,1,1\n", "1 3", map[int]string{2: "foreign key"}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, url string) {
				h := newJobHome(t, url, fmt.Sprintf(itemSchema, c.constraint))
				h.write(t, "jobs/items.yaml", itemJob)
				h.write(t, "input/items.csv", "ID,QTY,OWNER\n"+c.rows)
				row := h.ended(t, 3, "run", "items", "--file", "items.csv")
				row.wantCounts(t, counts{total: 2 + len(c.reasons), succeeded: 2, failed: len(c.reasons)})
				var numbers []string
				for _, f := range h.failures(t, row.id) {
					wantMentions(t, f.reason, c.reasons[f.recordNo])
					numbers = append(numbers, fmt.Sprint(f.recordNo))
				}
				failed := strings.Join(numbers, " ")
				h.wantRows(t, "SELECT id FROM item ORDER BY id", c.loaded)
				h.wantRows(t, "SELECT _record FROM skipped WHERE _reason <> '' AND _reason_code <> '' ORDER BY 1", failed)
				wantCells(t, h.output(row, "loaded.csv"), "ID", c.loaded)
				wantCells(t, h.output(row, "rejects.csv"), "_record", failed)
				wantCells(t, h.output(row, "load/failed.csv"), "_record", failed)
			})
		})
	}
}

func TestJobSkipLimitRollsTheBlockBack(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, fmt.Sprintf(itemSchema, ""))
		h.write(t, "jobs/items.yaml", itemJob+"    settings: {commitInterval: 3, MaxExceptionsAllowed: 2}\n")
		h.write(t, "input/items.csv", "ID,QTY,OWNER\n1,1,1\n2,1,9\n3,1,1\n4,1,1\n5,1,9\n6,1,1\n7,1,1\n")
		row := h.ended(t, 1, "run", "items", "--file", "items.csv")
		wantMentions(t, row.reason, "step load", "MaxExceptionsAllowed")
		row.wantCounts(t, counts{total: 7, succeeded: 2, failed: 2, pending: 3})
		h.wantRows(t, "SELECT id FROM item ORDER BY id", "1 3")
		wantCells(t, h.output(row, "load/pending.csv"), "ID", "4 6 7")
		wantCells(t, h.output(row, "rejects.csv"), "ID", "2 5")

		h.change(t, "INSERT INTO owner VALUES (9)")
		h.ended(t, 0, "restart", "1", "--failed", "--wait").wantCounts(t, counts{total: 7, succeeded: 7})
		h.wantRows(t, "SELECT id FROM item ORDER BY id", "1 2 3 4 5 6 7")
		wantCells(t, h.output(row, "loaded.csv"), "ID", "1 2 3 4 5 6 7")
		wantCells(t, h.output(row, "rejects.csv"), "ID", "")
	})
}

func TestJobRestartsFailedRecordsOfOneStep(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, fmt.Sprintf(itemSchema, ""))
		h.write(t, "jobs/items.yaml", itemJob+`
  - name: again
    read: csv
    fields: {QTY: integer}
    write: [{csv: {file: all.csv, append: true}}]
  - {name: note, command: [echo, ran]}
`)
		h.write(t, "input/items.csv", "ID,QTY,OWNER\n1,1,1\n2,ERR,1\n3,1,9\n")
		row := h.ended(t, 3, "run", "items", "--file", "items.csv")
		h.change(t, "INSERT INTO owner VALUES (9)")
		h.ended(t, 3, "restart", "1", "--failed", "--wait").wantCounts(t, counts{total: 6, succeeded: 4, failed: 2})

		for _, step := range []string{"load", "again"} {
			h.write(t, step+".csv", strings.Replace(readFile(t, h.output(row, step+"/failed.csv")), "2,ERR,", "2,7,", 1))
		}
		wantMentions(t, h.wantExit(t, 2, "restart", "1", "--failed", "--file", "load.csv"), "--step")
		wantMentions(t, h.wantExit(t, 1, "restart", "1", "--failed", "--file", "again.csv", "--step", "load"), "again")
		h.ended(t, 3, "restart", "1", "--failed", "--file", "load.csv", "--step", "load", "--wait")
		wantMentions(t, h.ended(t, 3, "restart", "1", "--failed", "--file", "again.csv", "--wait").reason, "again, note are out of date")
		h.mustRun(t, "resolve", "1", "--step", "again")
		h.mustRun(t, "resolve", "1", "--step", "note", "--as", "succeeded")
		h.await(t, 1, "Completed").wantCounts(t, counts{total: 6, succeeded: 6})
		h.wantRows(t, "SELECT id, qty FROM item ORDER BY id", "1,1 2,7 3,1")
		h.wantRows(t, "SELECT id FROM skipped ORDER BY id", "2 3")
		wantCells(t, h.output(row, "loaded.csv"), "ID", "1 2 3")
		wantCells(t, h.output(row, "all.csv"), "ID", "1 3 2")
		wantFile(t, h.output(row, "note/output.log"), "ran\n")
	})
}

func TestJobWithSeveralWriters(t *testing.T) {
	t.Parallel()
	for _, number := range []string{"2", "auto"} {
		h := newJobHome(t, testdb.Postgres(t), "CREATE TABLE n (id INTEGER CHECK (id % 100 <> 0))")
		h.write(t, "jobs/n.yaml", "steps: [{name: load, read: csv, write: [{table: {datasource: dw, name: n}}]}]")
		h.write(t, "input/n.csv", "ID\n"+strings.Join(sequence(3000), "\n"))
		row := h.ended(t, 3, "run", "n", "--file", "n.csv", "--set", "Writer.number="+number, "--set", "commitInterval=70")
		row.wantCounts(t, counts{total: 3000, succeeded: 2970, failed: 30})
		h.wantRows(t, "SELECT count(*), count(DISTINCT id) FROM n", "2970,2970")
	}
}

func TestJobOnAQueryThatItsOwnWritesShrink(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, "CREATE TABLE todo (id INTEGER, done INTEGER DEFAULT 0); INSERT INTO todo (id) VALUES ("+strings.Join(sequence(50), "), (")+")")
		h.write(t, "jobs/todo.yaml", `
steps:
  - name: work
    settings: {commitInterval: 7}
    read: {sql: {datasource: dw, query: SELECT id FROM todo WHERE done = 0}}
    write: [{sql: {datasource: dw, statement: UPDATE todo SET done = done + 1 WHERE id = <<ID>>}}]
`)
		h.ended(t, 0, "run", "todo")
		h.wantRows(t, "SELECT done, count(*) FROM todo GROUP BY done", "1,50")
	})
}

func TestJobWritesOnceWhenTheReplyToCommitIsLost(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	cutter := newCommitCutter(t, url)
	h := jobHome{newHome(t, testdb.SQLite(t), "datasource.dw.url="+cutter.url), testdb.Open(t, url)}
	h.change(t, "CREATE TABLE n (id INTEGER CHECK (id <> 5))")
	h.write(t, "jobs/n.yaml", `
steps:
  - {name: load, settings: {commitInterval: 4}, read: csv, write: [{sql: {datasource: dw, statement: INSERT INTO n VALUES (<<ID>>)}}]}
  - {name: more, script: {datasource: dw, sql: INSERT INTO n VALUES (0)}}
`)
	h.write(t, "input/n.csv", "ID\n"+strings.Join(sequence(9), "\n"))
	cutter.every.Store(1)
	h.ended(t, 3, "run", "n", "--file", "n.csv").wantCounts(t, counts{total: 9, succeeded: 8, failed: 1})
	h.wantRows(t, "SELECT id FROM n ORDER BY id", "0 1 2 3 4 6 7 8 9")
	if cuts := cutter.cuts.Load(); cuts < 4 {
		t.Errorf("only %d replies were cut", cuts)
	}
}
