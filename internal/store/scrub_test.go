package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mdmbatch/internal/store/task"
)

// A fileFixture is a fixture on SQLite, whose bytes can be searched.
type fileFixture struct {
	*fixture
	path string
}

func newFileFixture(t *testing.T) fileFixture {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "batch.db")
	return fileFixture{newFixture(t, "sqlite:"+path), path}
}

// holding returns a task at rest that has the value in its block and in many failure rows.
func (f fileFixture) holding(value string, status task.Status) int64 {
	runs, _ := f.admit(Admission{Only: f.add("", 100)})
	s := staging()
	s.Block.Data, s.Rejects = bytes.Repeat([]byte(value), 20_000), nil
	for no := range int64(300) {
		s.Rejects = append(s.Rejects, task.Failure{Step: step, RecordNo: no + 1, Outcome: task.RecordFailed, Code: "C", Reason: value, Record: fmt.Sprint(value, no)})
	}
	s.Counts = task.Counts{Total: 300, Failed: 300}
	f.must(runs[0].Stage(f.ctx, s))
	f.rest(runs[0], status)
	return runs[0].taskID
}

func (f fileFixture) inFiles(value string) int {
	file, err := os.ReadFile(f.path)
	f.must(err)
	log, err := os.ReadFile(f.path + "-wal")
	f.must(err)
	return bytes.Count(file, []byte(value)) + bytes.Count(log, []byte(value))
}

func TestScrubLeavesNoDeletedValue(t *testing.T) {
	removals := map[string]func(f fileFixture, id int64){
		"purge": func(f fileFixture, _ int64) {
			_, err := f.Purge(f.ctx, keepNothing, 10)
			f.must(err)
		},
		"delete": func(f fileFixture, id int64) { f.must(f.try(`DELETE FROM taskinstance WHERE task_id = $1`, id)) },
	}
	for name, remove := range removals {
		t.Run(name, func(t *testing.T) {
			f := newFileFixture(t)
			f.holding("Lovelace", task.Failed)
			gone := f.holding("Babbage", task.CompletedWithErrors)
			f.holding("Lovelace", task.Failed)
			f.equal("a rewrite with nothing deleted", f.scrub(), false)
			f.equal("the value is there at first", f.inFiles("Babbage") > 20_000, true)
			remove(f, gone)
			f.equal("a rewrite, and a second", []bool{f.scrub(), f.scrub()}, []bool{true, false})
			f.equal("deleted values", f.inFiles("Babbage"), 0)
			f.equal("kept rows", f.number(`SELECT count(*) FROM task_failure WHERE reason = 'Lovelace'`), 600)
		})
	}
}

func (f fileFixture) scrub() bool {
	rewrote, err := f.Scrub(f.ctx)
	f.must(err)
	return rewrote
}

func TestScrubWaitsUntilNoTaskRuns(t *testing.T) {
	f := newFileFixture(t)
	f.must(f.try(`DELETE FROM taskinstance WHERE task_id = $1`, f.holding("Babbage", task.CompletedWithErrors)))
	run := f.staged()
	f.equal("a rewrite beside a task", f.scrub(), false)
	f.rest(run, task.Failed)
	f.equal("a rewrite after it, deleted values", []any{f.scrub(), f.inFiles("Babbage")}, []any{true, 0})
}

func TestScrubFindsRowsThatLayAmongOthers(t *testing.T) {
	f := newFileFixture(t)
	// The rows of three tasks lie mixed in the pages. They go as in 0.1.0, which overwrote nothing.
	f.must(f.try(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
		INSERT INTO task_failure (task_id, step, record_no, outcome, reason_code, pass, reason, record)
		SELECT i / 7 % 3, 's', i, 'failed', 'C', 1, '', replace(hex(zeroblob(i * 7919 % 401 + 1)), '00', 'customer' || (i / 7 % 3) || ';') FROM n`))
	const intact = `SELECT count(*) FROM task_failure WHERE record = replace(hex(zeroblob(record_no * 7919 % 401 + 1)), '00', 'customer' || task_id || ';')`
	for id := range 3 {
		f.must(f.try(`PRAGMA secure_delete = OFF; DELETE FROM task_failure WHERE task_id = $1; INSERT INTO scrub_due (id) VALUES (NULL)`, id))
		kept := f.number(`SELECT count(*) FROM task_failure`)
		f.scrub()
		f.equal("deleted values, kept rows", []any{f.inFiles(fmt.Sprint("customer", id)), f.number(intact)}, []any{0, kept})
		f.equal("intact", f.number(`SELECT integrity_check = 'ok' FROM pragma_integrity_check`), 1)
	}
}

func TestScrubKeepsTheRowidsOfAUsersTable(t *testing.T) {
	f := newFileFixture(t)
	f.must(f.try(`CREATE TABLE people (name); INSERT INTO people VALUES ('a'), ('b'); DELETE FROM people WHERE name = 'a'`))
	f.must(f.try(`DELETE FROM taskinstance WHERE task_id = $1`, f.holding("Babbage", task.CompletedWithErrors)))
	f.scrub()
	f.equal("rowid, deleted values", []any{f.number(`SELECT rowid FROM people`), f.inFiles("Babbage")}, []any{2, 0})
	f.equal("indexes", f.number(`SELECT count(*) FROM pragma_index_list('people')`), 0)
}

func TestScrubOutwaitsAReader(t *testing.T) {
	f := newFileFixture(t)
	value := strings.Repeat("Babbage", 2)
	f.holding(value, task.CompletedWithErrors)
	rows, err := f.reader.QueryContext(f.ctx, `SELECT record FROM task_failure`)
	f.must(err)
	defer rows.Close()
	f.equal("the reader has a row", rows.Next(), true)
	_, err = f.Purge(f.ctx, keepNothing, 10)
	f.must(err)
	f.equal("a rewrite behind the reader", f.scrub(), false)
	f.must(rows.Err())
	f.must(rows.Close())
	f.scrub()
	f.equal("deleted values", f.inFiles(value), 0)
}

// BenchmarkScrub rewrites a file with 256 MiB in use.
func BenchmarkScrub(b *testing.B) {
	const blocks, blockSize = 4096, 64 << 10
	s, err := Open(b.Context(), "sqlite:"+filepath.Join(b.TempDir(), "batch.db"), time.Minute)
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	_, err = s.writer.ExecContext(b.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO task_block SELECT 1, 's', i, i, i, randomblob($2) FROM n`, blocks, blockSize)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(blocks * blockSize)
	for b.Loop() {
		_, markErr := s.writer.ExecContext(b.Context(), `INSERT INTO scrub_due (id) VALUES (NULL)`)
		if rewrote, err := s.Scrub(b.Context()); !rewrote || err != nil {
			b.Fatal(markErr, err)
		}
	}
}
