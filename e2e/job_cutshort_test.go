package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"mdmbatch/internal/testdb"
)

func TestJobStepThatFailsLeavesOldFiles(t *testing.T) {
	const job = `
steps:
  - name: load
    settings: {commitInterval: 100, MaxExceptionsAllowed: %d}
    read: csv
    fields: {ID: integer}
    write:
      - table: {datasource: dw, name: n}
      - text: {file: ../../feed.txt, record: "<<ID>>", footer: "END <<count>>"}
      - xlsx: {file: book.xlsx}
    onSkip: [{csv: {file: ../../rejects.csv}}]
`
	for name, c := range map[string]struct{ input, trailer string }{
		"at record 550":        {strings.Join(sequence(1000), "\n"), "END 999\n"},
		"with no record valid": {"x\ny", "END 0\n"},
	} {
		t.Run(name, func(t *testing.T) {
			h := onSQLite(t, "CREATE TABLE n (id INTEGER CHECK (id <> 550))")
			h.write(t, "jobs/feed.yaml", fmt.Sprintf(job, 1))
			h.write(t, "input/n.csv", "ID\n"+c.input+"\n")
			h.write(t, "logs/feed.txt", "yesterday\n")
			row := h.ended(t, 1, "run", "feed", "--file", "n.csv")
			wantFile(t, h.path("logs/feed.txt"), "yesterday\n")
			if exists(h.output(row, "book.xlsx")) || exists(h.path("logs/rejects.csv")) {
				t.Error("a writer's file has appeared")
			}
			if len(readCSV(t, h.output(row, "load/failed.csv"))) == 0 {
				t.Error("failed.csv is empty")
			}

			h.write(t, "jobs/feed.yaml", fmt.Sprintf(job, 10))
			h.ended(t, 3, "restart", "1", "--wait")
			wantMentions(t, readFile(t, h.path("logs/feed.txt")), c.trailer)
		})
	}
}

func TestCommandsChildrenDieWithTheNode(t *testing.T) {
	for name, child := range map[string]string{"in its group": "sh", "under timeout": "timeout 50 sh", "in a session of its own": "setsid -w sh"} {
		t.Run(name, func(t *testing.T) {
			h := onSQLite(t, "")
			// The grandchild holds a lock for as long as it lives.
			h.write(t, "jobs/pay.yaml", `steps: [{name: pay, command: [sh, -c, '`+child+` -c "flock held sh -c \"touch begun; sleep 50\""; true']}]`)
			d := h.serve(t)
			h.submit(t, "pay")
			waitFor(t, "the command", func() bool { return exists(h.path("logs/1/1/begun")) })
			lock := flock.New(h.path("logs/1/1/held"))
			defer lock.Close()
			isFree := func() bool {
				free, err := lock.TryLock()
				must(t, err)
				return free
			}
			if isFree() {
				t.Fatal("the child holds no lock")
			}
			d.kill()
			waitFor(t, "the end of the command's children", isFree)
		})
	}
}

func TestPreconditionWaitsForItsDatasource(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	const job = `{require: [{url: "%s", query: SELECT 1, reason: never}], steps: [{name: a, command: [echo]}]}`
	h := jobHome{home: newHome(t, testdb.SQLite(t))}
	h.write(t, "jobs/gated.yaml", fmt.Sprintf(job, "postgres://u@"+listener.Addr().String()+"/dw"))
	h.serve(t)
	cutOff := h.submit(t, "gated")
	h.awaitWaiting(t, cutOff, "the datasource of a precondition")
	must(t, listener.Close())
	refused := h.submit(t, "gated")
	h.awaitWaiting(t, refused, "connection refused")

	must(t, os.WriteFile(h.path("jobs/up"), fmt.Appendf(nil, job, testdb.Postgres(t)), 0o600))
	must(t, os.Rename(h.path("jobs/up"), h.path("jobs/gated.yaml")))
	h.await(t, cutOff, "Completed")
	h.await(t, refused, "Completed")
}

func TestInvalidTicketOfALaterStepRunsNothing(t *testing.T) {
	h := onSQLite(t, "", "Submitter.url=sandbox:")
	h.write(t, "jobs/job.yaml", `
steps:
  - {name: open, command: [echo], before: {set: {job.least: 5}}, after: {set: {job.most: step.result + 50}}}
  - name: send
    read: csv
    fields: {ID: integer}
    process:
      - validate: {rule: ID <= job.most, reason: too large}
      - validate: {rule: ID >= job.least, reason: too small}
      - validate: NAME != ""
    write: [submit: {template: "<a><<ID>> <<CITY>> <<job.most>></a>"}]
`)
	for fields, want := range map[string]string{
		"ID=x NAME=a CITY=b": "ID is not a number",
		"ID=1 NAME=a CITY=b": "too small",
		"ID=7 CITY=b":        "NAME",
		"ID=7 NAME=a":        "CITY",
	} {
		args := strings.Fields("run job --record " + strings.ReplaceAll(fields, " ", " --record "))
		wantMentions(t, h.wantExit(t, 2, args...), "refused", want)
	}
	h.wantTasks(t, 0)
	h.ended(t, 0, "run", "job", "--record", "ID=7", "--record", "NAME=a", "--record", "CITY=b")
}
