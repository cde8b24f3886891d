package web

import (
	"testing"

	"mdmbatch/internal/testdb"
)

func TestAdviceNamesNoFlag(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	done := d.rested(d.upload("operator", "POST /api/v1/tasks", "a.csv", "ID,NAME\nx,Ada\n", people).task())
	d.run("operator", "task_name=People", "confirm=true")
	d.rested(d.ask("operator", "POST /api/v1/tasks", `{"task_name": "People"}`).task())
	const schedule = "/schedules/new?definition=People"
	for _, a := range []answer{
		d.post("operator", "/tasks/1/restart", "").is(409, "Tick the failed records"),
		d.post("operator", "/tasks/1/restart", "failed=on").is(409, "as the corrected file"),
		d.post("operator", "/tasks/1/restart", "in_doubt=on").is(409, "Its overview shows"),
		d.post("operator", "/tasks/1/restart", "blocks=9").is(409, "Its overview lists"),
		d.post("operator", "/tasks/1/restart", "failed=on&step=other").is(400, "Choose one"),
		d.post("operator", "/tasks/2/restart", "").is(409, "Confirm it"),
		d.post("operator", schedule, "syntax=cron&zone=UTC&expression=0+0+2+*+*+*").is(400, "use Quartz"),
		d.post("operator", schedule, "syntax=quartz&zone=UTC&expression=0+2+*+*+*").is(400, "use cron"),
		d.post("operator", schedule, "syntax=at&zone=Mars&expression=02:00").is(400, "Give a name"),
		d.post("operator", "/schedules/9/pause", "").is(404, "no schedule 9"),
		d.ask("operator", "GET /tasks/3", "").is(200, "Upload or name one"),
		d.ask("operator", "GET /tasks", "").is(200, "Upload or name one"),
		d.ask("operator", on("POST", done, "/restart"), "").is(409, `\"failed\": true`),
	} {
		d.wantHidden(a, " --", "`mdmbatch")
	}
}
