package metrics

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"mdmbatch/internal/store"
	"mdmbatch/internal/testdb"
)

func open(t *testing.T, url string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), url, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func scrape(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !regexp.MustCompile("(?m)^mdmbatch_" + line + "$").MatchString(w.Body.String()) {
			t.Errorf("%s is missing from\n%s", line, w.Body)
		}
	}
}

func TestTheOldestWaitingTaskIsOneThatIsDue(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		m, db := New(open(t, url)), testdb.Open(t, url)
		add := func(status string, due, updated time.Duration) {
			at := func(d time.Duration) string { return time.Now().Add(d).UTC().Format("2006-01-02 15:04:05Z") }
			_, err := db.ExecContext(t.Context(), `INSERT INTO taskinstance (task_definition_id, status, due_at, updated_at) VALUES (80, $1, $2, $3)`, status, at(due), at(updated))
			if err != nil {
				t.Fatal(err)
			}
		}
		add("New", time.Hour, -time.Hour)
		add("Stopped", -time.Hour, -time.Hour)
		scrape(t, m, `oldest_waiting_task_seconds 0`, `tasks{status="New"} 1`, `tasks{status="Failed"} 0`, `records_total{outcome="in_doubt"} 0`, `database_up 1`)
		add("New", -time.Hour, 0) // as after a restart
		add("New", -200*time.Second, -time.Hour)
		scrape(t, m, `oldest_waiting_task_seconds 2\d\d(\.\d+)?`, `tasks{status="New"} 3`)
	})
}

func TestAScrapeDoesNotWaitForTheDatabase(t *testing.T) {
	url := testdb.Postgres(t)
	s := open(t, url)
	m := New(s)
	holder, err := testdb.Open(t, url).BeginTx(t.Context(), nil)
	if err == nil {
		_, err = holder.ExecContext(t.Context(), `LOCK TABLE taskinstance`)
	}
	if err != nil {
		t.Fatal(err)
	}
	scrape(t, m, `database_up 0`, `records_total{outcome="failed"} 0`)
	_ = holder.Rollback()
	s.Close()
	scrape(t, m, `database_up 0`)
}
