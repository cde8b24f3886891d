package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/ops"
	"mdmbatch/internal/sandbox"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/output"
	"mdmbatch/submitter"
)

const (
	// The target refuses a request that holds REFUSED.
	peopleCSV = "ID,NAME\n1,Ada\n2,REFUSED Lovelace\nx,Grace\n"
	peopleJob = `params: {NOTE: none}
steps:
  - name: send
    settings: {MaxExceptionsAllowed: -1}
    read: {csv: {}}
    fields:
      ID: {type: integer}
      NAME: {required: true}
    write:
      - submit: {template: "<person><id><<ID>></id><name><<NAME>></name><note><<NOTE>></note></person>"}
`
)

// A daemon is a node with its web server. It has the definitions People and Other, and the users
// viewer, operator, submitter (for People alone) and rival (a submitter for all).
type daemon struct {
	t          *testing.T
	ops        *ops.Ops
	home, base string
	tokens     map[string]string
	target     *sandbox.Server
	client     *http.Client
}

func eachDaemon(t *testing.T, test func(d *daemon), settings ...string) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) { test(startDaemon(t, url, settings...)) })
}

func startDaemon(t *testing.T, databaseURL string, settings ...string) *daemon {
	t.Helper()
	d := &daemon{t: t, home: t.TempDir(), tokens: map[string]string{}}
	d.client = &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	var err error
	d.target, err = sandbox.Start("127.0.0.1:0", sandbox.Options{RefuseMatching: "REFUSED"})
	d.must(err)
	t.Cleanup(func() { d.target.Close() })
	d.write("jobs/People.yaml", peopleJob)
	d.write("jobs/Other.yaml", peopleJob)
	d.write("Batch.properties", strings.Join(append([]string{
		"database.url=" + databaseURL, "Submitter.url=" + d.target.URL(), "http.listen=127.0.0.1:0", "log.file=daemon.log", "log.level=debug",
	}, settings...), "\n")+"\n")
	for _, u := range []config.User{
		{Name: "viewer", Role: config.RoleViewer}, {Name: "operator", Role: config.RoleOperator},
		{Name: "submitter", Role: config.RoleSubmitter, Definitions: []string{"People"}}, {Name: "rival", Role: config.RoleSubmitter},
	} {
		d.addUser(u)
	}
	d.ops, err = ops.Open(t.Context(), d.path("Batch.properties"), plan.Parts{
		Inputs: input.Builtin(), Outputs: output.Builtin(), Submitters: map[string]submitter.Type{"http": submitter.HTTP},
	})
	d.must(err)
	t.Cleanup(func() { d.ops.Close() })
	logs, err := d.ops.NewLogs(io.Discard)
	d.must(err)
	stop, err := Start(t.Context(), d.ops, logs)
	d.must(err)
	ended := make(chan error)
	go func() { ended <- d.ops.Serve(t.Context(), logs) }()
	t.Cleanup(func() {
		d.client.CloseIdleConnections()
		stop()
		d.must(<-ended)
		logs.Close()
	})
	d.base = regexp.MustCompile(`https?://127\.0\.0\.1:\d+`).FindString(d.read("daemon.log"))
	d.until("the jobs are known", func() bool {
		_, people := d.ops.Definition(t.Context(), "People")
		_, other := d.ops.Definition(t.Context(), "Other")
		return people == nil && other == nil
	})
	return d
}

func (d *daemon) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *daemon) equal(what string, got, want any) {
	d.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (d *daemon) until(what string, holds func() bool) {
	d.t.Helper()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for start := time.Now(); !holds(); <-tick.C {
		if time.Since(start) > 30*time.Second {
			d.t.Fatalf("gave up waiting until %s\n%s", what, d.read("daemon.log"))
		}
	}
}

func (d *daemon) path(name string) string { return filepath.Join(d.home, name) }

func (d *daemon) write(name, text string) {
	d.must(os.MkdirAll(filepath.Dir(d.path(name)), 0o750))
	d.must(os.WriteFile(d.path(name), []byte(text), 0o600))
}

func (d *daemon) read(name string) string {
	text, err := os.ReadFile(d.path(name))
	d.must(err)
	return string(text)
}

func (d *daemon) addUser(u config.User) {
	token, err := ops.AddToken(d.path("Batch.properties"), u)
	d.must(err)
	d.tokens[u.Name] = token
}

func (d *daemon) uploads() []string {
	folders, err := filepath.Glob(d.path("input/uploads/*"))
	d.must(err)
	return folders
}

// An answer is a reply that has been read.
type answer struct {
	d      *daemon
	status int
	header http.Header
	body   string
}

// ask sends "METHOD /path" with the user's token, if there is a user. Headers come as name, value.
func (d *daemon) ask(user, request, body string, headers ...string) answer {
	d.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(d.t.Context(), method, d.base+path, strings.NewReader(body))
	d.must(err)
	if user != "" {
		req.Header.Set("Authorization", "Bearer "+d.tokens[user])
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply, err := d.client.Do(req)
	d.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	d.must(err)
	return answer{d, reply.StatusCode, reply.Header, string(text)}
}

// upload sends a file, and fields that are given as name=value.
func (d *daemon) upload(user, request, name, content string, fields []string, headers ...string) answer {
	d.t.Helper()
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	part, err := w.CreateFormFile("file", name)
	d.must(err)
	_, err = io.WriteString(part, content)
	d.must(err)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		d.must(w.WriteField(name, value))
	}
	d.must(w.Close())
	return d.ask(user, request, body.String(), append([]string{"Content-Type", w.FormDataContentType()}, headers...)...)
}

// run uploads peopleCSV, and returns its task at rest.
func (d *daemon) run(user string, fields ...string) task.Task {
	d.t.Helper()
	return d.rested(d.upload(user, "POST /api/v1/tasks", "people.csv", peopleCSV, fields).is(http.StatusCreated).task())
}

func (d *daemon) rested(t task.Task) task.Task {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), 30*time.Second)
	defer cancel()
	t.Active = true
	if t = d.ops.Await(ctx, t); !t.AtRest() {
		d.t.Fatalf("the task does not come to rest: %+v", t)
	}
	return t
}

// on returns "METHOD /api/v1/tasks/ID" and the rest.
func on(method string, t task.Task, rest string) string {
	return fmt.Sprintf("%s /api/v1/tasks/%d%s", method, t.ID, rest)
}

func (a answer) is(status int, texts ...string) answer {
	a.d.t.Helper()
	if a.status != status {
		a.d.t.Fatalf("got %d, want %d: %.500s", a.status, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.d.t.Errorf("%q is missing from %.3000s", text, a.body)
		}
	}
	return a
}

func decoded[T any](a answer) (v T) {
	a.d.t.Helper()
	a.d.must(json.Unmarshal([]byte(a.body), &v))
	return v
}

func (a answer) task() task.Task { return decoded[task.Task](a) }

func (d *daemon) listed(user, query string) (ids []int64) {
	d.t.Helper()
	for _, t := range decoded[[]task.Task](d.ask(user, "GET /api/v1/tasks"+query, "").is(http.StatusOK)) {
		ids = append(ids, t.ID)
	}
	return ids
}
