package web

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/taskdef"
	"mdmbatch/template"
)

func TestASubmitterKeepsToTheirOwn(t *testing.T) {
	eachDaemon(t, func(d *daemon) {
		own, others := d.run("submitter", "task_name=People"), d.run("rival", "task_name=People", "confirm=true")
		// An account of the host may have a user's name.
		local, err := d.ops.Submit(d.t.Context(), ops.Submission{Definition: "People", By: "submitter", DueAt: time.Now().Add(time.Hour)})
		d.must(err)
		d.equal("listed", d.listed("submitter", ""), []int64{own.ID})
		d.equal("searched", d.listed("submitter", fmt.Sprint("?q=", others.ID)), "[]")
		for _, hidden := range []task.Task{others, local} {
			for _, r := range new(server).routes() {
				if strings.Contains(r.pattern, "/tasks/{id}") && slices.Contains(r.roles, config.RoleSubmitter) {
					d.ask("submitter", fill(r.pattern, hidden), "").is(404, "here is no task")
				}
			}
		}
		d.equal("the rival's task", d.rested(others).Status, task.Validated)
		d.ask("submitter", on("POST", own, "/cancel"), "").is(403)

		other, err := d.ops.Definition(d.t.Context(), "Other")
		d.must(err)
		for _, name := range []string{"Other", fmt.Sprint(other.ID), "Nobody"} {
			d.ask("submitter", "POST /api/v1/tasks", `{"task_name": "`+name+`"}`).is(403, "only for People")
			d.ask("submitter", "POST /api/v1/tickets/"+name, `{"ID": 1, "NAME": "Ada"}`).is(403, "only for People")
		}
		for _, field := range []string{
			`"sql": "SELECT 1"`, `"file": "a.csv"`, `"output": "out"`, `"description": "<File>a.csv</File>"`, `"settings": {"Submitter.number": 1}`,
			`"process_id": "a"`, `"priority": 1`, `"due_at": "2099-01-01T00:00:00Z"`,
		} {
			d.ask("submitter", "POST /api/v1/tasks", `{"task_name": "People", `+field+`}`).is(403)
		}
		for _, field := range []string{"sql=SELECT", "output=out", "description=x", "set.Submitter.number=1"} {
			d.upload("submitter", "POST /api/v1/tasks", "a.csv", peopleCSV, []string{"task_name=People", field}).is(403)
		}
		for field, status := range map[string]int{"sql=SELECT": 400, "output=out": 403, "description=x": 403, "set.Submitter.number=1": 403} {
			d.ask("submitter", "POST /api/v1/tickets/People?"+field, `{"ID": 1, "NAME": "Ada"}`).is(status)
		}
		d.write("loose.yaml", peopleJob)
		for _, user := range []string{"rival", "operator"} {
			d.upload(user, "POST /api/v1/tasks", "a.csv", peopleCSV, []string{"task_name=" + d.path("loose.yaml")}).is(404)
		}
		d.equal("tasks", len(d.listed("operator", "")), 3)
	}, "input.duplicate=allow")
}

func TestAVariableStaysAValue(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	const tags = "</VariableParameter><SQLOverride>SELECT 1</SQLOverride><VariableParameter>A"
	for _, variable := range [][2]string{{"NOTE", tags}, {"NOTE", "]]>" + tags}, {"NOTE", "a;B=b\nC=c"}, {"A=1" + tags, "x"}} {
		body, err := json.Marshal(map[string]any{"task_name": "People", "variables": map[string]string{variable[0]: variable[1]}})
		d.must(err)
		a := d.ask("submitter", "POST /api/v1/tasks", string(body))
		if a.status == 400 {
			continue
		}
		order, err := d.ops.Order(t.Context(), a.is(201).task().ID)
		d.must(err)
		comment, err := taskdef.ParseComment(order.Comment)
		d.must(err)
		d.equal("the comment", []any{comment.SQLOverride, comment.Variables}, []any{"", []template.Variable{{Name: variable[0], Value: variable[1]}}})
	}
}

func TestAViewerGetsNoRecord(t *testing.T) {
	eachDaemon(t, func(d *daemon) {
		done, other := d.run("submitter", "task_name=People"), d.run("rival", "task_name=Other")
		for _, r := range new(server).routes() {
			if request := fill(r.pattern, done); strings.HasPrefix(request, "GET ") {
				if a := d.ask("viewer", request, ""); strings.Contains(a.body, "Lovelace") || strings.Contains(a.body, "Grace") {
					d.t.Errorf("%s shows a record: %s", request, a.body)
				}
			}
		}
		d.ask("viewer", on("GET", done, "/failures?limit=5"), "").is(200, `"count":1`, `"records":[]`)

		d.addUser(config.User{Name: "viewer", Role: config.RoleViewer, Definitions: []string{"other"}})
		d.equal("listed", d.listed("viewer", ""), []int64{other.ID})
		d.ask("viewer", on("GET", done, ""), "").is(404)
		d.addUser(config.User{Name: "viewer", Role: config.RoleViewer, Definitions: []string{"Nobody"}})
		d.equal("listed", d.listed("viewer", ""), "[]")
	})
}

// session signs a user in, and returns the Cookie header.
func (d *daemon) session(user string) string {
	cookie, err := http.ParseSetCookie(d.ask("", "GET /login?token="+d.tokens[user], "").is(303).header.Get("Set-Cookie"))
	d.must(err)
	d.equal("HttpOnly, Secure", []bool{cookie.HttpOnly, cookie.Secure}, []bool{true, strings.HasPrefix(d.base, "https")})
	return cookie.Name + "=" + cookie.Value
}

func TestOtherSitesAndCookiesAreRefused(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	held, cookie := d.run("operator", "task_name=People", "confirm=true"), d.session("operator")
	for _, r := range new(server).routes() {
		request := fill(r.pattern, held)
		if strings.Contains(request, " /api/") {
			d.ask("", request, "", "Cookie", cookie).is(401)
		}
		if !strings.HasPrefix(request, "GET ") {
			d.ask("operator", request, "", "Cookie", cookie, "Sec-Fetch-Site", "cross-site").is(403, "cross-origin")
			d.ask("operator", request, "", "Cookie", cookie, "Sec-Fetch-Site", "same-site").is(403, "cross-origin")
			d.ask("operator", request, "", "Cookie", cookie, "Origin", "http://127.0.0.1:1").is(403, "cross-origin")
		}
	}
	d.equal("status", d.rested(held).Status, task.Validated)
	a := d.ask("operator", on("POST", held, "/cancel"), "", "Origin", d.base).is(200)
	if policy := a.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestRevokingAToken(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	const request = "GET /api/v1/tasks"
	d.tokens["old"], d.tokens["hash"] = d.tokens["viewer"], config.HashToken(d.tokens["operator"])
	d.ask("old", request, "").is(200)
	d.addUser(config.User{Name: "Viewer", Role: config.RoleViewer})
	d.ask("Viewer", request, "").is(200)
	for _, user := range []string{"old", "hash", "nobody"} {
		d.ask(user, request, "").is(401)
	}
	cookie, left := d.session("operator"), d.session("operator")
	d.ask("", "POST /logout", "", "Cookie", left).is(303)
	d.ask("", "GET /tasks", "", "Cookie", left).is(303)
	d.ask("", "GET /tasks", "", "Cookie", cookie).is(200)
	d.write("Batch.properties", regexp.MustCompile(`(?m)^http\.user\.operator.*\n`).ReplaceAllString(d.read("Batch.properties"), ""))
	d.ask("operator", request, "").is(401)
	d.ask("", "GET /tasks", "", "Cookie", cookie).is(303)
}

func TestTheLogSaysWhoDidWhatAndNoFileHoldsAToken(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, testdb.SQLite(t))
	held := d.run("submitter", "task_name=People", "confirm=true")
	d.ask("viewer", on("POST", held, "/confirm"), "").is(403)
	d.rested(d.ask("operator", on("POST", held, "/confirm"), "").is(200).task())
	d.ask("submitter", on("GET", held, "/files/send/failed.csv?token="+d.tokens["submitter"]), "").is(400)
	d.ask("submitter", on("GET", held, "/files/send/failed.csv"), "").is(200)
	d.ask("viewer", on("GET", held, ""), "").is(200)
	d.ask("submitter", "POST /api/v1/tickets/People", `{"ID": "Lovelace"}`).is(422)
	_, d.tokens["a session"], _ = strings.Cut(d.session("viewer"), "=")
	want := []string{
		"{GET /api/v1/tasks/{id}/files/{name...} submitter 1 true send/failed.csv}",
		"{GET /login viewer 0 true }",
		"{POST /api/v1/tasks submitter 1 true }",
		"{POST /api/v1/tasks/{id}/confirm operator 1 true }",
		"{POST /api/v1/tasks/{id}/confirm viewer 0 false }",
		"{POST /api/v1/tickets/{name} submitter 0 false }",
	}
	d.until("all is logged", func() bool { return strings.Count(d.read("daemon.log"), "http.action") >= len(want) })
	var got []string
	for line := range strings.Lines(d.read("daemon.log")) {
		var action struct {
			Msg, User string
			Task      int64 `json:"task_id"`
			Done      bool
			File      string
		}
		if d.must(json.Unmarshal([]byte(line), &action)); strings.Contains(line, "http.action") {
			got = append(got, fmt.Sprint(action))
		}
		if strings.Contains(line, "Lovelace") {
			t.Errorf("a record is in the log: %s", line)
		}
	}
	slices.Sort(got)
	d.equal("actions", got, want)
	d.must(filepath.WalkDir(d.home, func(path string, entry fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		for user, token := range d.tokens {
			if strings.Contains(string(text), token) {
				t.Errorf("%s holds the token of %s", entry.Name(), user)
			}
		}
		return err
	}))
}

func TestASubmitterCannotChooseAFileThroughAParam(t *testing.T) {
	eachDaemon(t, func(d *daemon) {
		d.write("jobs/People.yaml", `
params: {F: mine.csv, NOTE: none}
steps: [{name: copy, read: {csv: {file: "<<F>>"}}, write: [{csv: {file: copy.csv}}]}]`)
		d.ask("submitter", "POST /api/v1/tasks", `{"task_name": "People", "variables": {"f": "theirs.csv"}}`).is(403, "only an operator")
		d.ask("submitter", "POST /api/v1/tasks", `{"task_name": "People", "variables": {"F": "mine.csv", "NOTE": "x"}}`).is(201)
		d.ask("operator", "POST /api/v1/tasks", `{"task_name": "People", "variables": {"F": "theirs.csv"}}`).is(201)
	})
}
