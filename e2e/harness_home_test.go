package e2e

import (
	"context"
	"database/sql"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// A home is one installation: a folder with a Batch.properties, and its database.
type home struct {
	dir string
	db  *sql.DB
}

// newHome makes a home and its tables. Each property is a line of
// Batch.properties. Task rows can query the task database.
func newHome(t testing.TB, url string, properties ...string) *home {
	t.Helper()
	lines := []string{"database.url=" + url, "poll.interval=50ms"}
	if !strings.HasPrefix(url, "sqlite:") {
		lines = append(lines, "datasource.default.url="+url)
	}
	h := &home{dir: t.TempDir()}
	h.write(t, "Batch.properties", strings.Join(append(lines, properties...), "\n")+"\n")
	h.mustRun(t, "status")
	h.db = testdb.Open(t, url)
	return h
}

func (h *home) path(parts ...string) string {
	return filepath.Join(h.dir, filepath.Join(parts...))
}

// write makes a file under the home, with its folders.
func (h *home) write(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(h.path(name)), 0o750))
	must(t, os.WriteFile(h.path(name), []byte(content), 0o600))
}

func (h *home) exec(t testing.TB, statement string, args ...any) {
	t.Helper()
	if _, err := h.db.Exec(statement, args...); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

func (h *home) command(ctx context.Context, t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	path, err := binary()
	must(t, err)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = h.dir
	cmd.Env = append(cmd.Environ(), "MDMBATCH_CONFIG="+h.path("Batch.properties"))
	cmd.SysProcAttr = childAttributes()
	return cmd
}

// run runs a command to its end.
func (h *home) run(t testing.TB, args ...string) (stdout, stderr string, exitCode int) {
	t.Helper()
	_, err := binary() // the build does not count against patience
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var out, errOut strings.Builder
	cmd := h.command(ctx, t, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("mdmbatch %q did not end by itself: %v\n%s", args, err, &errOut)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// mustRun returns the stdout of a command that has to exit 0.
func (h *home) mustRun(t testing.TB, args ...string) string {
	t.Helper()
	stdout, stderr, code := h.run(t, args...)
	if code != 0 {
		t.Fatalf("mdmbatch %q exited %d:\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

// output returns the path of a file in a task's default output folder.
func (h *home) output(row taskRow, name string) string {
	return h.path("logs", row.processID, row.id.String(), name)
}

// readCSV returns a result file's rows, keyed by its titles.
func readCSV(t testing.TB, path string) []map[string]string {
	t.Helper()
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(readFile(t, path), "\uFEFF"))).ReadAll()
	if err != nil || len(lines) == 0 {
		t.Fatalf("%s is not a titled CSV file: %v", path, err)
	}
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, title := range lines[0] {
			row[title] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}
