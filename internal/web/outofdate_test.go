package web

import (
	"net/http"
	"strings"
	"testing"

	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

func TestStepsThatAreOutOfDateAreSettledByAPIAndConsole(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	d.write("jobs/People.yaml", peopleJob+"  - {name: pack, command: [echo]}\n  - {name: ship, command: [echo]}\n")
	run := d.rested(d.upload("operator", "POST /api/v1/tasks", "people.csv", "ID,NAME\n1,Ada\n2,\n", []string{"task_name=People"}).task())
	corrected := strings.Replace(d.ask("operator", on("GET", run, "/files/send/failed.csv"), "").is(http.StatusOK).body, "2,,", "2,Grace,", 1)
	run = d.rested(d.upload("operator", on("POST", run, "/restart"), "failed.csv", corrected, nil).is(http.StatusOK).task())
	d.equal("status and failed", []any{run.Status, run.Failed}, []any{task.CompletedWithErrors, int64(0)})

	d.ask("operator", "GET /tasks/1", "").is(http.StatusOK, "Out of date", "/tasks/1/resolve")
	d.ask("operator", "GET /tasks/1/restart", "").is(http.StatusOK, "Run pack again")
	d.ask("operator", "GET /tasks/1/resolve", "").is(http.StatusOK, "Take ship as up to date")
	d.ask("operator", on("POST", run, "/restart"), `{"again": true}`).is(http.StatusBadRequest, "step")
	run = d.rested(d.ask("operator", on("POST", run, "/restart"), `{"step": "pack", "again": true}`).is(http.StatusOK).task())
	d.equal("while ship is out of date", run.Status, task.CompletedWithErrors)
	d.post("operator", "/tasks/1/resolve", "step=ship").is(http.StatusSeeOther)
	d.equal("at the end", d.rested(run).Status, task.Completed)
}
