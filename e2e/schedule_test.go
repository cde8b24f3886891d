package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"mdmbatch/internal/testdb"
)

// eachSecond adds a schedule that sends one record a second, and returns its id.
func (h *home) eachSecond(t *testing.T, flags ...string) string {
	t.Helper()
	return strings.TrimSpace(h.mustRun(t, append([]string{"schedule", "add", "PersistEntities", "--quartz", "* * * * * ?",
		"--comment", h.entities(t, "tick.csv", sequence(1)), "--set", "input.duplicate=allow"}, flags...)...))
}

// ticks returns the due times of a schedule's tasks, in order.
func (h *home) ticks(t *testing.T, schedule string) (due []time.Time) {
	t.Helper()
	rows, err := h.db.Query(`SELECT due_at FROM taskinstance WHERE created_by = $1 ORDER BY due_at`, "schedule "+schedule)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var at time.Time
		must(t, rows.Scan(&at))
		due = append(due, at)
	}
	must(t, rows.Err())
	return due
}

func (h *home) awaitTick(t *testing.T, schedule string) {
	t.Helper()
	want := len(h.ticks(t, schedule)) + 1
	waitFor(t, "another tick", func() bool { return len(h.ticks(t, schedule)) >= want })
}

func TestNoTickIsLostOrDoubledWhileNodesAreKilled(t *testing.T) {
	t.Parallel()
	h := newHome(t, testdb.Postgres(t), newTarget(t, succeed).property(), "node.timeout="+nodeTimeout.String())
	nodes := []*daemon{h.node(t, "n0"), h.node(t, "n1"), h.node(t, "n2")}
	id := h.eachSecond(t, "--overlap", "queue", "--missed", "skip")
	for random, round := rand.New(rand.NewPCG(1, 2)), 0; round < 6; round++ {
		h.awaitTick(t, id)
		victim := random.IntN(len(nodes))
		nodes[victim].kill()
		nodes[victim] = h.node(t, fmt.Sprint("n", victim))
	}
	h.awaitTick(t, id)
	due := h.ticks(t, id)
	for i, at := range due {
		if !at.Equal(due[0].Truncate(time.Second).Add(time.Duration(i) * time.Second)) {
			t.Fatalf("the ticks are not one a second: %v", due)
		}
	}
}

func TestSkippedTicksAreAnnouncedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		events := make(chan string, 100)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var e struct{ Event, Text string }
			if err := json.NewDecoder(r.Body).Decode(&e); err != nil {
				t.Error(err)
			}
			events <- e.Event + ": " + e.Text
		}))
		t.Cleanup(hook.Close)
		held := make(gate)
		h := newHome(t, url, newTarget(t, held.before(succeed)).property(), "notify.url="+hook.URL)
		d := h.node(t, "only")
		id := h.eachSecond(t)
		waitFor(t, "skipped ticks", func() bool { return d.events(t, "schedule.missed") >= 4 && len(events) > 0 })
		if tasks := len(h.ticks(t, id)); tasks != 1 || len(events) != 1 {
			t.Fatalf("got %d tasks and %d events, want one of each", tasks, len(events))
		}
		wantMentions(t, <-events, "missed: Schedule 1", "task 1 has not come to rest")
		held.open()
		h.awaitTick(t, id)
	})
}

func TestBrokenScheduleDoesNotStopOneWithADatedFile(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		tg := newTarget(t, succeed)
		h := newHome(t, url, tg.property())
		h.eachSecond(t)
		h.exec(t, `UPDATE schedule SET time_zone = 'Atlantis'`)
		h.eachSecond(t, "--tz", "Pacific/Kiritimati", "--file", "orgs-<<dueDate:yyyyMMdd>>.csv")
		there := time.FixedZone("", 14*60*60)
		for _, day := range []time.Time{time.Now().In(there), time.Now().In(there).AddDate(0, 0, 1)} {
			h.entities(t, day.Format("orgs-20060102.csv"), []string{day.Format("20060102")})
		}
		d := h.serve(t)
		h.awaitTick(t, "2")
		h.await(t, 1, "Completed")
		tg.wantOnce(t, 1, h.ticks(t, "2")[0].In(there).Format("20060102"))
		d.awaitEvent(t, "schedule.broken")
		wantMentions(t, h.mustRun(t, "schedule", "show", "1"), "no time zone")
	})
}

func TestScheduleRefusesAFileNameThatNoTickFills(t *testing.T) {
	t.Parallel()
	h := newSharedHome(t, testdb.SQLite(t), "", "Submitter.url=sandbox:")
	wantMentions(t, h.wantExit(t, 2, "schedule", "add", "Add", "--at", "02:00", "--file", "a-<<date>>.csv"), "<<date>>", "<<dueDate:yyyyMMdd>>")
}
