package web

import (
	"fmt"
	"net/http"
	"testing"

	"mdmbatch/internal/testdb"
)

func TestNotesShowInTheAPIAndOnTheTaskPage(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t), "Submitter.capture=NoSuchElement")
	ended := d.run("operator", "task_name=People")
	const note = "capture NoSuchElement matched nothing"
	d.ask("viewer", on("GET", ended, ""), "").is(http.StatusOK, `"notes"`, note)
	d.ask("viewer", fmt.Sprintf("GET /tasks/%d", ended.ID), "").is(http.StatusOK, note)
}
