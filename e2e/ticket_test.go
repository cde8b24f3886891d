package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func (h *home) wantTasks(t *testing.T, want int) {
	t.Helper()
	var n int
	must(t, h.db.QueryRow(`SELECT count(*) FROM taskinstance`).Scan(&n))
	if n != want {
		t.Errorf("there are %d tasks, want %d", n, want)
	}
}

const ticketJob = `
steps:
  - {name: schema, script: {datasource: dw, sql: "CREATE TABLE IF NOT EXISTS pay (id int, amount text, note text)"}}
  - name: load
    read: {csv: {}}
    fields: {ID: integer, AMOUNT: decimal, NOTE: text}
    process:
      - validate: {rule: AMOUNT >= 0, reason: negative amount}
      - validate: {rule: ID < 100, reason: no such account}
    write: [table: {datasource: dw, name: pay}]
`

func TestTicketsWithAndWithoutADaemon(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, refuseBad)
		// With so long a poll, only the command's own call can start a ticket.
		h := newSharedHome(t, url, "", tg.property())
		h.edit(t, "poll.interval=10m")
		h.write(t, "jobs/pay.yaml", ticketJob)
		const awkward = "Łódź & <Söhne>, \"a=b\"\nline"
		for _, daemon := range []bool{false, true} {
			if daemon {
				h.node(t, "daemon")
			}
			row := h.ended(t, 0, "run", "Add", "--record", "entity_id="+awkward)
			tg.wantOnce(t, row.id, awkward)
			if node := h.column(t, row.id, "node"); (node == "daemon") != daemon {
				t.Errorf("the ticket ran on %s", node)
			}
			wantMentions(t, h.wantExit(t, 3, "run", "Add", "--record", "ENTITY_ID=bad"), refusalCode, "No such entity")
			h.ended(t, 0, "run", "pay", "--record", "ID=7", "--record", "AMOUNT=1.50").wantCounts(t, counts{total: 1, succeeded: 1})
		}
		h.wantRows(t, `SELECT id, amount FROM pay`, "7,1.50 7,1.50")
	})
}

func TestInvalidRecordMakesNoTicket(t *testing.T) {
	t.Parallel()
	h := newSharedHome(t, "sqlite:"+t.TempDir()+"/batch.db", "", "Submitter.url=sandbox:")
	h.write(t, "jobs/pay.yaml", ticketJob)
	for _, c := range []struct {
		args     string
		mentions []string
	}{
		{"pay --record ID=x --record AMOUNT=y", []string{"refused", "ID", "AMOUNT"}},
		{"pay --record ID=100 --record AMOUNT=-1", []string{"negative amount", "no such account"}},
		{"Add --record ENTITY_ID=", []string{"refused", "ENTITY_ID"}},
		{"Add --record ENTITYID=1", []string{"refused", "ENTITY_ID"}},
		{"Add --record ENTITY_ID=a\x01", []string{"refused", "ENTITY_ID"}},
		{"Add --record ENTITY_ID=M\xfcller", []string{"UTF-8", "ENTITY_ID"}},
		{"PersistEntities --record ENTITY_ID=1 --record ENTITY_TYPE=org", []string{"<VariableParameter>INSTANCE_PK"}},
		{"Add --record ENTITY_ID=1 --record entity_id=2", []string{"twice"}},
		{"Add --record ENTITY_ID=1 --file ids.csv", []string{"one record"}},
		{"Add --record ENTITY_ID=1 --comment <File>ids.csv</File>", []string{"one record"}},
	} {
		t.Run(c.args, func(t *testing.T) {
			wantMentions(t, h.wantExit(t, 2, strings.Fields("run "+c.args)...), c.mentions...)
		})
	}
	h.wantTasks(t, 0)
}

func TestTicketPassesBulkTasksOrIsCancelledAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		held := make(gate)
		tg := newTarget(t, held.before(succeed, "1"))
		h := newSharedHome(t, url, daySchema, tg.property(), "tasks.concurrent=1", "coexistence.exclusive.parties=Add,Merge")
		h.write(t, "jobs/load.yaml", fmt.Sprintf(requiringJob, "day", "wait"))
		wantCancelled := func(holder taskID) {
			t.Helper()
			row := h.ended(t, 1, "run", "Merge", "--record", "ENTITY_ID=9")
			wantMentions(t, row.status+row.reason, "Terminated", fmt.Sprintf("task %d (Add)", holder), "coexistence.exclusive.parties")
			tg.wantOnce(t, row.id)
			if h.column(t, row.id, "CAST(ended_at AS text)") == "" {
				t.Error("the cancelled ticket has no ended_at")
			}
			row = h.ended(t, 1, "run", "load", "--record", "ENTITY_ID=9")
			wantMentions(t, row.status+row.reason, "Terminated", "the day is not closed")
		}
		// With no daemon, the group is held by another command.
		h.start(t, "run", "Add", "--file", "ids.csv")
		tg.awaitRequests(t, 1, 3)
		wantCancelled(1)

		h.node(t, "daemon")
		wantCancelled(1)
		tg.awaitRequests(t, h.send(t, sequence(1)), 1)
		var last taskID
		for range 10 {
			last = h.send(t, sequence(1))
		}
		h.awaitWaiting(t, last, "tasks.concurrent")
		h.ended(t, 0, "run", "load", "--record", "ENTITY_ID=9", "--var", "REGION=south")
		h.wantRows(t, `SELECT entity_id FROM entity`, "9")
		held.open()
		h.await(t, 1, "Completed")
	})
}
