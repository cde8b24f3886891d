package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mdmbatch/internal/slowtests"
	"mdmbatch/internal/testdb"
)

// ownServer starts a PostgreSQL server that no other test uses, and returns it with a database's URL.
func ownServer(t *testing.T) (*testdb.Server, string) {
	t.Helper()
	server, err := testdb.StartServer(testdb.Options{})
	testdb.Require(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	url, err := server.NewDatabase()
	must(t, err)
	return server, url
}

func TestPostgreSQLCrashIsRiddenOut(t *testing.T) {
	t.Parallel()
	server, url := ownServer(t)
	tg := newTarget(t, slowly(20*time.Millisecond, succeed))
	h := newHome(t, url, tg.property(), "node.timeout=2s")
	id := h.send(t, sequence(400))
	d := h.serve(t)

	tg.awaitRequests(t, id, 30)
	must(t, server.Crash())
	atCrash := len(tg.requests(id))
	d.awaitEvent(t, "node.heartbeat")
	<-time.After(2500 * time.Millisecond) // the database stays down for longer than node.timeout
	if more := len(tg.requests(id)) - atCrash; more > 10 {
		t.Errorf("%d records were sent with no database, more than can have been reserved", more)
	}
	must(t, server.Start())
	h.db = testdb.Open(t, url)

	if a := h.wantAccounted(t, tg, id, 400); a.inDoubt > 0 {
		t.Errorf("%d records are in doubt, though the daemon lived and had their replies", a.inDoubt)
	}
	h.await(t, h.send(t, sequence(3)), "Completed")
}

func TestPostgreSQLCrashTogetherWithTheDaemon(t *testing.T) {
	t.Parallel()
	server, url := ownServer(t)
	// With this default, a crash would undo the latest reservations, unless the daemon overrides it.
	_, err := testdb.Open(t, url).Exec(`ALTER ROLE postgres SET synchronous_commit = off`)
	must(t, err)
	tg := newTarget(t, slowly(20*time.Millisecond, succeed))
	h := newHome(t, url, tg.property())
	id := h.send(t, sequence(300))
	d := h.serve(t)

	tg.awaitRequests(t, id, 60)
	must(t, server.Crash())
	d.kill()
	must(t, server.Start())
	h.db = testdb.Open(t, url)
	h.serve(t)
	if a := h.wantAccounted(t, tg, id, 300); a.inDoubt > 10 {
		t.Errorf("%d records are in doubt, want at most 10", a.inDoubt)
	}
}

func TestLostReplyToCommitChangesNothing(t *testing.T) {
	t.Parallel()
	for _, every := range []int64{2, 3, 5} {
		t.Run(fmt.Sprint("oneIn", every), func(t *testing.T) {
			t.Parallel()
			if every < 5 {
				slowtests.SkipUnlessWanted(t, "with so many replies lost, the pauses between attempts add up")
			}
			url := testdb.Postgres(t)
			cutter := newCommitCutter(t, url)
			tg := newTarget(t, refuseBad)
			h := newHome(t, url, tg.property(), "commitInterval=10", "Submitter.capture=PartyId", allowSameFile)
			h.edit(t, "database.url="+cutter.url)
			h.serve(t).awaitEvent(t, "node.started")
			cutter.every.Store(every)

			good := sequence(60)
			ids := slices.Concat(good[:30], []string{"bad", "rejected,surplus"}, good[30:])
			for _, id := range []taskID{h.send(t, ids), h.send(t, ids), h.send(t, ids)} {
				row := h.await(t, id, "Completed With Errors")
				row.wantCounts(t, counts{total: 62, succeeded: 60, failed: 2})
				tg.wantOnce(t, id, append(slices.Clone(good), "bad")...)
				h.wantListed(t, row, "succeeded.csv", good...)
				for _, line := range readCSV(t, h.output(row, "succeeded.csv")) {
					if line["PartyId"] != "P"+line["ENTITY_ID"] {
						t.Fatalf("the captured value is wrong in %v", line)
					}
				}
			}
			if cuts := cutter.cuts.Load(); cuts < 5 {
				t.Errorf("only %d replies were cut", cuts)
			}
		})
	}
}

// This test is not parallel, so that the task has the machine to run flat out on.
func TestSQLiteShellGetsThroughWhileATaskRunsFlatOut(t *testing.T) {
	slowtests.SkipUnlessWanted(t, "it needs the machine to itself")
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("the sqlite3 shell is not installed")
	}
	success := fmt.Sprintf(replyForm, "SUCCESS", "", "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, success)
	}))
	t.Cleanup(server.Close)
	url := testdb.SQLite(t)
	h := newHome(t, url, "Submitter.url="+server.URL, "Submitter.number=64")
	id := h.send(t, sequence(500_000))
	h.serve(t)
	waitFor(t, "the first outcomes", func() bool { return h.task(t, id).succeeded > 0 })

	statements := slices.Repeat([]string{
		`INSERT INTO task_request (task_name, description, due_at) VALUES ('PersistEntities', '<File>later.csv</File>', '2999-01-01 00:00:00')`,
		`UPDATE taskinstance SET priority = priority + 1 WHERE status = 'New'`,
	}, 8)
	var times []time.Duration
	for _, statement := range append(statements, `UPDATE taskinstance SET status = 'Stopping' WHERE task_id = `+id.String()) {
		start := time.Now()
		if out, err := exec.Command("sqlite3", "-cmd", ".timeout 5000", strings.TrimPrefix(url, "sqlite:"), statement).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", statement, err, out)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	t.Logf("%d statements: median %v, longest %v", len(times), times[len(times)/2], slices.Max(times))
	// Two may meet a stall of the machine.
	if times[len(times)-3] > time.Second {
		t.Errorf("statements waited for more than a second: %v", times)
	}
	if row := h.await(t, id, "Stopped"); row.failed+row.inDoubt > 0 {
		t.Errorf("the stop cost records: %+v", row)
	}
}
