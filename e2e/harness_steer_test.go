package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func (r taskRow) atRest() bool {
	return !slices.Contains([]string{"New", "Pending", "In Progress", "Stopping"}, r.status)
}

// send inserts a PersistEntities task for these ids.
func (h *home) send(t testing.TB, ids []string) taskID {
	t.Helper()
	must(t, os.MkdirAll(h.path("input"), 0o750))
	f, err := os.CreateTemp(h.path("input"), "ids-*.csv")
	must(t, err)
	must(t, f.Close())
	return h.insert(t, persistEntities, h.entities(t, strings.TrimPrefix(f.Name(), h.path("input")+string(os.PathSeparator)), ids))
}

// propertiesWith returns the text of Batch.properties with these lines in place of those for the same keys.
func (h *home) propertiesWith(t testing.TB, properties ...string) string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(readFile(t, h.path("Batch.properties"))), "\n")
	for _, property := range properties {
		key, _, _ := strings.Cut(property, "=")
		lines = append(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+"=") }), property)
	}
	return strings.Join(lines, "\n") + "\n"
}

// edit changes Batch.properties as an editor does, by a rename.
func (h *home) edit(t testing.TB, properties ...string) {
	t.Helper()
	h.write(t, "Batch.properties.new", h.propertiesWith(t, properties...))
	must(t, os.Rename(h.path("Batch.properties.new"), h.path("Batch.properties")))
}

// node starts a daemon with a name of its own in the same home, and returns when it takes tasks.
func (h *home) node(t testing.TB, name string) *daemon {
	t.Helper()
	h.write(t, name+".properties", h.propertiesWith(t, "instanceName="+name))
	d := h.start(t, "serve", "--config", h.path(name+".properties"))
	d.awaitEvent(t, "node.started")
	return d
}

// events counts the lines of an event in the daemon's log.
func (d *daemon) events(t testing.TB, event string) int {
	t.Helper()
	return strings.Count(d.log(t), `"event":"`+event+`"`)
}

func (d *daemon) awaitEvent(t testing.TB, event string) {
	t.Helper()
	waitFor(t, "the event "+event, func() bool { return d.events(t, event) > 0 })
}

// column returns a text column of a task's row.
func (h *home) column(t testing.TB, id taskID, name string) (text string) {
	t.Helper()
	must(t, h.db.QueryRow(`SELECT COALESCE(`+name+`, '') FROM taskinstance WHERE task_id = $1`, id).Scan(&text))
	return text
}

// awaitWaiting waits until waiting_for holds the text.
func (h *home) awaitWaiting(t testing.TB, id taskID, text string) {
	t.Helper()
	if !eventually(func() bool { return strings.Contains(h.column(t, id, "waiting_for"), text) }) {
		t.Fatalf("task %d waits for %q, want %q", id, h.column(t, id, "waiting_for"), text)
	}
}

func (h *home) awaitCounts(t testing.TB, id taskID, want counts) {
	t.Helper()
	if !eventually(func() bool { return h.task(t, id).counts == want }) {
		t.Fatalf("want %+v, got %+v", want, h.task(t, id))
	}
}

func (h *home) setStatus(t testing.TB, id taskID, status string) {
	t.Helper()
	h.exec(t, `UPDATE taskinstance SET status = $1 WHERE task_id = $2`, status, id)
}

// wantExit runs a command, checks its exit code, and returns all that it printed.
func (h *home) wantExit(t testing.TB, want int, args ...string) string {
	t.Helper()
	stdout, stderr, code := h.run(t, args...)
	if code != want {
		t.Fatalf("mdmbatch %q exited %d, want %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stdout + stderr
}
