package web

import (
	"net/http"
	"strings"
	"testing"

	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

func TestEveryOperationRefusesWhatItDoesNotTake(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	held := d.run("operator", "task_name=People", "confirm=true")
	for _, o := range apiOperations() {
		request := fill(o.pattern, held)
		for _, query := range []string{"?colour=red", "?colour", "?limit=1;wait=1s", "?limit=%zz"} {
			d.ask("operator", request+query, "").is(http.StatusBadRequest, "query")
		}
		for _, name := range o.query.namesInForm() {
			d.ask("operator", request+"?"+name+"=", "").is(http.StatusBadRequest, name+" is empty")
			d.ask("operator", request+"?"+name+"=1&"+name+"=1", "").is(http.StatusBadRequest, name+" is given twice")
		}
		if !strings.Contains(request, "/tickets/") { // A ticket's body is its record.
			d.ask("operator", request, `{"colour": "red"}`).is(http.StatusBadRequest, "colour")
			d.upload("operator", request, "a.csv", peopleCSV, []string{"colour=red"}).is(http.StatusBadRequest)
		}
	}
	d.equal("tasks, actions, uploads", []any{d.listed("operator", ""), d.actions(held), len(d.uploads())}, "[[1] [] 1]")
	d.ask("operator", on("POST", held, "/cancel"), "{}").is(http.StatusOK)
}

func TestNoFieldOfATaskIsLost(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	const request = "POST /api/v1/tasks"
	refused := func(a answer, hint string) {
		t.Helper()
		d.wantHidden(a.is(http.StatusBadRequest, hint), "strconv", "unmarshal", "parsing", "invalid character", "EOF", "multipart:")
	}
	for members, hint := range map[string]string{
		`"confirm": true, "confirm": false`:               "confirm is given twice",
		`"confirm": true, "Confirm": false`:               "unknown field",
		`"confirm": null`:                                 "confirm is empty",
		`"confirm": "yes"`:                                "true or false",
		`"process_id": ""`:                                "process_id is empty",
		`"process_id": 7`:                                 "a string",
		`"priority": 1.5`:                                 "a whole number",
		`"due_at": "tomorrow"`:                            "with its zone",
		`"variables": {"A": 1, "a": 2}`:                   "a is given twice",
		`"variables": {"A": null}`:                        "A must be",
		`"settings": [1]`:                                 "not a JSON object",
		`"confirm": true}`:                                "wrong at byte",
		`"confirm": true, "settings": {"Confirm": false}`: "disagree",
	} {
		refused(d.ask("operator", request, `{"task_name": "People", `+members+`}`), hint)
	}
	for fields, hint := range map[string]string{
		"confirm=":                   "confirm is empty",
		"confirm=yes":                "true or false",
		"confirm=true confirm=false": "confirm is given twice",
		"var.NOTE=":                  "var.NOTE is empty",
		"var.NOTE=a var.note=b":      "given twice",
		"var=a":                      "unknown field",
		"variables=a":                "var.NAME",
		"priority=null":              "a whole number",
		"due_at=2031-01-01":          "with its zone",
	} {
		refused(d.upload("operator", request, "a.csv", peopleCSV, strings.Fields("task_name=People "+fields)), hint)
	}
	const misnamed = "--b\r\nContent-Disposition: form-data; name=description; filename=a.xml\r\n\r\nx\r\n--b--\r\n"
	refused(d.ask("operator", request, misnamed, "Content-Type", "multipart/form-data; boundary=b"), "as the field file")
	refused(d.ask("operator", request, misnamed, "Content-Type", "multipart/form-data; boundary=c"), "boundary")
	refused(d.upload("operator", request, "a.csv", peopleCSV, people, "Idempotency-Key", ""), "Idempotency-Key is empty")
	refused(d.ask("operator", "POST /api/v1/tickets/People?task_name=Other", `{"ID": 1, "NAME": "Ada"}`), "unknown field")
	d.equal("tasks, uploads", []int{len(d.listed("operator", "")), len(d.uploads())}, []int{0, 0})

	// A browser sends the inputs that were left alone.
	d.upload("operator", "POST /upload?definition=People&key=k", "a.csv", peopleCSV, []string{"task_name=People", "confirm=true", "var.NOTE="}).is(http.StatusSeeOther)
	d.equal("status", d.rested(task.Task{ID: 1}).Status, task.Validated)
	d.post("operator", "/tasks/1/set", "set.Submitter.number=2&set.Submitter.rate=").is(http.StatusSeeOther)
}
