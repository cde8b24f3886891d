package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// hookSecret is the part of a webhook's URL that must be found nowhere but in Batch.properties.
const hookSecret = "s3cr3t-t0ken"

type hookEvent struct {
	Kind   string `json:"event"`
	ID     string `json:"event_id"`
	Text   string `json:"text"`
	Task   taskID `json:"task_id"`
	Status string `json:"status"`
	body   string
}

// A webhook keeps every attempt to post to it.
type webhook struct {
	property string
	mu       sync.Mutex
	attempts []hookEvent
}

// newWebhook answers its first attempts with these replies, and the others with 200.
func newWebhook(t *testing.T, first ...reply) *webhook {
	hook := &webhook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e := hookEvent{body: string(body)}
		if err := json.Unmarshal(body, &e); err != nil || r.Method != http.MethodPost || r.URL.Path != "/"+hookSecret || r.Header.Get("Idempotency-Key") != e.ID {
			t.Errorf("the webhook got %s %s, %v: %s", r.Method, r.URL, r.Header, body)
		}
		hook.mu.Lock()
		n := len(hook.attempts)
		hook.attempts = append(hook.attempts, e)
		hook.mu.Unlock()
		if n < len(first) {
			first[n](w, &request{Request: r})
		}
	}))
	t.Cleanup(server.Close)
	hook.property = "notify.url=" + server.URL + "/" + hookSecret
	return hook
}

func (hook *webhook) seen() []hookEvent {
	hook.mu.Lock()
	defer hook.mu.Unlock()
	return slices.Clone(hook.attempts)
}

func (hook *webhook) await(t *testing.T, n int) []hookEvent {
	t.Helper()
	waitFor(t, fmt.Sprint("attempt ", n, " at the webhook"), func() bool { return len(hook.seen()) >= n })
	return hook.seen()
}

func (h *home) wantSecretNowhere(t *testing.T) {
	t.Helper()
	must(t, filepath.WalkDir(h.dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && filepath.Ext(path) != ".properties" && strings.Contains(readFile(t, path), hookSecret) {
			t.Errorf("%s holds the webhook's URL", path)
		}
		return err
	}))
	for _, table := range []string{"river_job", "taskinstance", "task_run", "task_step"} {
		rows, err := h.db.Query(`SELECT * FROM ` + table)
		must(t, err)
		defer rows.Close()
		columns, err := rows.Columns()
		must(t, err)
		for rows.Next() {
			values, into := make([]any, len(columns)), make([]any, len(columns))
			for i := range values {
				into[i] = &values[i]
			}
			if must(t, rows.Scan(into...)); strings.Contains(fmt.Sprintf("%s", values), hookSecret) {
				t.Errorf("%s holds the webhook's URL", table)
			}
		}
		must(t, rows.Err())
	}
}

func TestRunWithoutADaemonPostsBeforeItExits(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		hook, tg := newWebhook(t), newTarget(t, refuseBad)
		h := newSharedHome(t, url, "", tg.property(), hook.property, "runtime.override.jobdef.Merge=notify.on=failed")
		h.entities(t, "bad.csv", []string{"1", "bad-Ada", "bad-Ada2"})
		h.ended(t, 0, "run", "Add", "--file", "ids.csv")
		h.ended(t, 3, "run", "Merge", "--file", "bad.csv")
		h.ended(t, 3, "run", "Add", "--record", "ENTITY_ID=bad-Ada")
		h.ended(t, 1, "run", "Add", "--file", "bad.csv", "--set", "Submitter.maxConsecutiveFailures=2", "--set", "Submitter.number=1")
		// A task that cannot be planned is told of too, and not to a URL of its own.
		h.ended(t, 1, "run", "Add", "--file", "ids.csv", "--set", "notify.url="+tg.server.URL)
		var got []string
		for _, e := range hook.seen() {
			if got = append(got, fmt.Sprint(e.Task, " ", e.Kind, " ", e.Status)); strings.Contains(e.body, "Ada") {
				t.Errorf("the event holds a record's contents: %s", e.body)
			}
		}
		if want := []string{"3 errors Completed With Errors", "4 failed Failed", "5 failed Failed"}; !slices.Equal(got, want) {
			t.Errorf("the webhook got %q, want %q", got, want)
		}
		if shown := h.mustRun(t, "explain", "1") + h.wantExit(t, 0, "check"); strings.Contains(shown, hookSecret) {
			t.Errorf("the URL is shown: %s", shown)
		}
		h.wantSecretNowhere(t)
	})
}

func TestOutageIsPostedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		hook, tg := newWebhook(t), newTarget(t, status(http.StatusTooManyRequests))
		h := newSharedHome(t, url, "", tg.property(), hook.property)
		h.serve(t)
		id := h.submit(t, "Add", "--file", "ids.csv")
		e := hook.await(t, 1)[0]
		wantMentions(t, e.Kind+e.Text, "paused", "Task 1 (Add)", "the target", "429")
		tg.awaitRequests(t, id, len(tg.requests(id))+1)
		tg.setReply(refuseBad)
		h.await(t, id, "Completed")
		// Events are posted in order, so this one shows that no other was on its way.
		h.submit(t, "Add", "--record", "ENTITY_ID=bad")
		if next := hook.await(t, 2)[1]; next.Kind != "errors" {
			t.Errorf("the second event is %s", next.body)
		}
	})
}

func TestEventOutlivesAWebhookThatIsDownAndAKill(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		hook, tg := newWebhook(t, hangUp, make(gate).before(succeed)), newTarget(t, refuseBad)
		h := newSharedHome(t, url, "", tg.property(), hook.property)
		first := h.serve(t)
		h.submit(t, "Add", "--record", "ENTITY_ID=bad")
		first.awaitEvent(t, "notify.failed")
		hook.await(t, 2)
		first.kill()
		h.wantSecretNowhere(t)
		h.serve(t)
		if all := hook.await(t, 3); all[0].ID == "" || all[0] != all[1] || all[0] != all[2] {
			t.Errorf("the attempts differ: %+v", all)
		}
	})
}
