package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mdmbatch/internal/slowtests"
)

func TestJobRestartsAtTheUnfinishedStepWithItsContext(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := jobHome{home: newHome(t, url)}
		job := `
steps:
  - name: sum
    before: {set: {step.large: 0}}
    read: csv
    fields: {AMOUNT: decimal}
    groupBy: [ACCOUNT]
    process: [{set: {DUE: "sum(group, .AMOUNT)", step.large: "step.large + (DUE > 9 ? 1 : 0)"}}]
    totals: [DUE]
    write: [{fixed: {file: due.txt, columns: [ACCOUNT, DUE], format: "%-3s%06.2f"}}]
    after: {set: {job.due: totals.DUE, job.large: step.large}}
  - {name: note, command: [echo, ran]}
  - {name: gate, command: [test, -e, open]}
  - name: tell
    read: {flat: {file: "<<job.output>>/due.txt"}}
    write: [{text: {file: told.txt, header: "<<job.due>> <<job.large>>", record: "<<LINE>>"}}]
`
		h.write(t, "jobs/due.yaml", job)
		h.write(t, "input/due.csv", "ACCOUNT,AMOUNT\na,0.10\na,0.20\nb,10\n")
		row := h.ended(t, 1, "run", "due", "--file", "due.csv")
		wantMentions(t, row.reason, "step gate", "result 1", "output.log")

		must(t, os.Remove(h.path("input/due.csv")))
		must(t, os.WriteFile(h.output(row, "open"), nil, 0o600))
		h.write(t, "jobs/due.yaml", strings.Replace(job, `header: "`, `header: "today `, 1))
		h.ended(t, 0, "restart", "1", "--wait").wantCounts(t, counts{total: 4, succeeded: 4})
		wantFile(t, h.output(row, "told.txt"), "today 10.30 1\na  000.30\nb  010.00\n")
		wantFile(t, h.output(row, "note/output.log"), "ran\n")
	})
}

func TestJobCommandResultsAndEnvironment(t *testing.T) {
	h := onSQLite(t, "")
	h.write(t, "jobs/codes.yaml", `
params: {CODE: 0}
steps:
  - {name: exit, command: [sh, -c, 'exit "$1"', sh, "<<CODE>>"], next: {0: end, 3: env, 4: fail, default: slow}}
  - {name: env, command: [env], next: end}
  - {name: slow, command: [sleep, 50], timeout: 100ms}
`)
	row := h.ended(t, 0, "run", "codes", "--var", "CODE=3")
	var names []string
	for line := range strings.Lines(readFile(t, h.output(row, "env/output.log"))) {
		name, _, _ := strings.Cut(line, "=")
		names = append(names, name)
	}
	if slices.Sort(names); strings.Join(names, " ") != "LANG MDMBATCH_COMMAND_ID MDMBATCH_JOB_DIR MDMBATCH_PARAM_CODE MDMBATCH_PROCESS_ID MDMBATCH_TASK_ID PATH" {
		t.Errorf("the command's environment has %v", names)
	}
	wantMentions(t, h.ended(t, 1, "run", "codes", "--var", "CODE=4").reason, "step exit", "result 4")
	wantMentions(t, h.ended(t, 1, "run", "codes", "--var", "CODE=9").reason, "step slow", "timeout of 100ms")
}

func TestJobStepTimesOutAndGoesOn(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, slowly(50*time.Millisecond, succeed))
	h := jobHome{home: newHome(t, "sqlite:"+t.TempDir()+"/batch.db", tg.property())}
	job := `steps: [{name: send, timeout: 300ms, settings: {Submitter.number: 1}, read: csv, write: [{submit: {template: "<EntityId><<ID>></EntityId>"}}]}]`
	h.write(t, "jobs/send.yaml", job)
	h.write(t, "input/n.csv", "ID\n"+strings.Join(sequence(40), "\n"))
	wantMentions(t, h.ended(t, 1, "run", "send", "--file", "n.csv").reason, "step send", "timeout of 300ms")
	tg.setReply(succeed)
	h.write(t, "jobs/send.yaml", strings.Replace(job, "300ms", "1m", 1))
	h.ended(t, 0, "restart", "1", "--wait")
	tg.wantOnce(t, 1, sequence(40)...)
}

func TestJobCommandAfterAKill(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		idempotent bool
		settle     []string
		runs       int
	}{
		"succeeded":  {false, []string{"resolve", "1", "--as", "succeeded"}, 1},
		"failed":     {false, []string{"resolve", "1", "--as", "failed"}, 2},
		"idempotent": {true, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			h := onSQLite(t, "")
			// The first run hangs, and later ones end at once.
			h.write(t, "jobs/once.yaml", fmt.Sprintf(`
steps:
  - {name: work, idempotent: %t, command: [sh, -c, 'echo ran; test -e begun && exit; touch begun; exec sleep 50']}
  - {name: last, command: [touch, ended]}
`, c.idempotent))
			d := h.serve(t)
			id := h.submit(t, "once")
			waitFor(t, "the command", func() bool { return exists(h.path("logs/1/1/begun")) })
			d.kill()
			h.serve(t)
			if !c.idempotent {
				wantMentions(t, h.await(t, id, "Failed").reason, "step work", "in doubt", "resolve")
				wantMentions(t, h.ended(t, 1, "restart", "1", "--wait").reason, "in doubt")
				h.mustRun(t, c.settle...)
				h.ended(t, 0, "restart", "1", "--wait")
			}
			row := h.await(t, id, "Completed")
			wantFile(t, h.output(row, "work/output.log"), strings.Repeat("ran\n", c.runs))
			wantFile(t, h.output(row, "ended"), "")
		})
	}
}

// TestJobKillsLeaveEachRowOnce takes its number of kills and its seed as TestKillsLoseNothingAndRepeatNothing does.
func TestJobKillsLeaveEachRowOnce(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("MDMBATCH_KILLS"), strconv.Itoa(slowtests.Size(3, 12))))
	must(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("MDMBATCH_SEED"), "1"), 10, 64)
	must(t, err)
	onBoth(t, func(t *testing.T, url string) {
		h := newJobHome(t, url, `CREATE TABLE n (task INTEGER, id INTEGER CHECK (id % 500 <> 0), qty INTEGER);
			CREATE TABLE skipped (id TEXT); CREATE TABLE runs (task INTEGER)`, "tasks.concurrent=2", "node.timeout=1h")
		h.write(t, "jobs/n.yaml", `
params: {TAG: 0}
steps:
  - {name: note, script: {datasource: dw, sql: INSERT INTO runs VALUES (<<TAG>>)}}
  - name: load
    settings: {commitInterval: 100, Writer.number: 2}
    read: csv
    fields: {QTY: integer}
    process: [{set: {TASK: TAG}}]
    write:
      - table: {datasource: dw, name: n}
      - csv: {file: own.csv, columns: [ID, QTY]}
      - text: {file: ../../all.txt, append: true, header: ALL, record: "<<ID>>", footer: "END <<count>>"}
    onSkip: [{csv: {file: rejects.csv}}, {table: {datasource: dw, name: skipped}}]
`)
		h.write(t, "input/n.csv", "ID,QTY\n"+strings.Replace(strings.Join(sequence(2000), ",1\n"), "\n2,1", "\n2,ERR", 1)+",1\n")
		began := time.Now()
		unbroken := h.ended(t, 3, "run", "n", "--file", "n.csv")
		took, addition := time.Since(began), strings.TrimPrefix(readFile(t, h.path("logs/all.txt")), "ALL\n")

		ids, random, cut := []taskID{unbroken.id}, rand.New(rand.NewPCG(seed, 0)), 0
		open := func() (n int) {
			must(t, h.db.QueryRow(`SELECT count(*) FROM taskinstance WHERE ended_at IS NULL`).Scan(&n))
			return n
		}
		made := 0
		for ; made < kills || cut == 0 && made < kills+spareKills; made++ {
			for range 2 - open() {
				ids = append(ids, h.submit(t, "n", "--file", "n.csv", "--var", fmt.Sprint("TAG=", len(ids))))
			}
			d := h.serve(t)
			d.awaitEvent(t, "task.started")
			<-time.After(time.Duration(random.Int64N(int64(min(took, time.Second)) / 2))) // the random moment
			d.kill()
			cut += open()
		}
		if t.Logf("%d kills cut %d runs of %d tasks short", made, cut, len(ids)-1); cut == 0 {
			t.Error("no kill met a task at work")
		}
		h.serve(t)
		for tag, id := range ids {
			row := h.await(t, id, "Completed With Errors")
			row.wantCounts(t, counts{total: 2000, succeeded: 1995, failed: 5})
			for _, name := range []string{"own.csv", "rejects.csv"} {
				// PostgreSQL's reasons quote the row, which starts with the task's tag.
				wantFile(t, h.output(row, name), strings.ReplaceAll(readFile(t, h.output(unbroken, name)), "(0, ", fmt.Sprintf("(%d, ", tag)))
			}
		}
		n := len(ids)
		wantFile(t, h.path("logs/all.txt"), "ALL\n"+strings.Repeat(addition, n))
		h.wantRows(t, "SELECT count(*), count(DISTINCT task * 10000 + id) FROM n", fmt.Sprintf("%d,%[1]d", 1995*n))
		h.wantRows(t, "SELECT count(*), count(DISTINCT task) FROM runs", fmt.Sprintf("%d,%[1]d", n))
		h.wantRows(t, "SELECT DISTINCT count(*) FROM skipped GROUP BY id", strconv.Itoa(n))
	})
}
