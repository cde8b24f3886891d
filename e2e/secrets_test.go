package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// filesWith returns the files in a folder that hold the text. Another process reads them, since closing
// a database's file would drop this process's locks on it.
func filesWith(t *testing.T, dir, text string) (names []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && exec.Command("grep", "-qaF", text, path).Run() == nil {
			names = append(names, entry.Name())
		}
		return nil
	}))
	return names
}

func TestAnotherHostGetsNoLogin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the other host got %v", r.Header)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	h := newHome(t, "sqlite:"+filepath.Join(t.TempDir(), "batch.db"),
		newTarget(t, succeed).property(), "Submitter.user=ann", "Submitter.password=hunter2", "Submitter.header.X-Api-Key=opensesame",
		"runtime.override.jobdef.PersistEntities=Submitter.url="+other.URL)
	id := h.send(t, sequence(3))
	wantMentions(t, h.mustRun(t, "explain", id.String()), "withheld: it belongs to http://127.0.0.1:")
	h.serve(t)
	wantMentions(t, h.await(t, id, "Failed").reason, "401", "withheld", "Submitter.password", "Submitter.header.X-Api-Key")
}

func TestAnEchoedURLLeavesNoSecret(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "no route for %s, whose token is %s", r.RequestURI, r.URL.Query().Get("token"))
	}))
	defer echo.Close()
	database := t.TempDir()
	h := newHome(t, "sqlite:"+filepath.Join(database, "batch.db"), "hook=sesamepath", "Submitter.url="+echo.URL+"/${hook}/<<ENTITY_ID>>?token=sesame%2Fquery")
	id := h.send(t, sequence(3))
	d := h.serve(t)
	h.await(t, id, "Completed With Errors")
	d.drain(t)
	wantMentions(t, h.failures(t, id)[0].reason, "no route for /****/1?token=****, whose token is ****")
	shown := h.mustRun(t, "explain", id.String()) + h.mustRun(t, "check")
	files := fmt.Sprint(filesWith(t, h.dir, "sesame"), filesWith(t, database, "sesame"))
	if strings.Contains(shown, "sesame") || files != "[Batch.properties] []" {
		t.Errorf("the secret is in %s, or in:\n%s", files, shown)
	}
}

func TestPurgedRecordsLeaveTheFile(t *testing.T) {
	t.Parallel()
	database := t.TempDir()
	h := newHome(t, "sqlite:"+filepath.Join(database, "batch.db"), "Submitter.url=sandbox:?refuseEvery=2")
	ids := sequence(900)
	for i := range ids {
		ids[i] = "Babbage" + ids[i]
	}
	d := h.serve(t)
	h.await(t, h.send(t, ids), "Completed With Errors")
	if len(filesWith(t, database, "Babbage")) == 0 {
		t.Fatal("the records were never in the database")
	}
	h.edit(t, "retention.failed=1ms")
	d.awaitEvent(t, "task.purged")
	waitFor(t, "the records to leave the file", func() bool { return len(filesWith(t, database, "Babbage")) == 0 })
}
