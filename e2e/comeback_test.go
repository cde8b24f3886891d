package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"mdmbatch/internal/testdb"
)

// These tests are about result files that come back as input, and about what a cancel leaves in them.

func TestAResultFileOfOtherRecordsIsRefused(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, refuseBad)
	h := newHome(t, testdb.SQLite(t), tg.property())
	h.serve(t)
	first := h.await(t, h.send(t, []string{"ann", "bad-bob"}), "Completed With Errors")
	second := h.await(t, h.send(t, []string{"cat", "bad-dan"}), "Completed With Errors")
	text, err := os.ReadFile(h.output(second, "failed.csv"))
	if err != nil {
		t.Fatal(err)
	}
	h.write(t, "fixed.csv", strings.Replace(string(text), "bad-dan", "dan", 1))

	wantMentions(t, h.wantExit(t, 1, "restart", first.id.String(), "--failed", "--file", h.path("fixed.csv")), "another task")
	h.wantExit(t, 0, "restart", second.id.String(), "--failed", "--file", h.path("fixed.csv"), "--wait")
	tg.wantOnce(t, first.id, "ann", "bad-bob")
	tg.wantOnce(t, second.id, "cat", "bad-dan", "dan")
}

func TestAGuessAtABrokenLineIsNotSentAsANewTask(t *testing.T) {
	t.Parallel()
	tg := newTarget(t, succeed)
	h := newHome(t, testdb.SQLite(t), tg.property())
	h.serve(t)
	first := h.await(t, h.send(t, []string{"1,surplus", "2,surplus"}), "Completed With Errors")
	text, err := os.ReadFile(h.output(first, "failed.csv"))
	if err != nil {
		t.Fatal(err)
	}
	h.write(t, "input/again.csv", strings.Replace(string(text), `"2,surplus"`, "2", 1))

	again := h.await(t, h.insert(t, persistEntities, "<File>again.csv</File><RuntimeOverride>"+allowSameFile+"</RuntimeOverride>"+entityVariables), "Completed With Errors")
	tg.wantOnce(t, again.id, "2")
	if got := h.failures(t, again.id); len(got) != 1 || got[0].reasonCode != "NOT_CORRECTED" {
		t.Errorf("got %+v, want the unedited row rejected", got)
	}
}

func TestACancelKeepsWhatIsInDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		answer := func(status int) reply { return func(w http.ResponseWriter, _ *request) { w.WriteHeader(status) } }
		tg := newTarget(t, answer(http.StatusInternalServerError))
		h := newHome(t, url, tg.property())
		h.serve(t)
		id := h.await(t, h.send(t, sequence(2)), "Completed With Errors").id

		tg.setReply(answer(http.StatusTooManyRequests))
		h.mustRun(t, "restart", id.String(), "--in-doubt")
		h.awaitWaiting(t, id, "the target")
		h.mustRun(t, "cancel", id.String())
		h.wantExit(t, 1, "status", id.String(), "--watch")
		row := h.task(t, id)
		row.wantCounts(t, counts{total: 2, inDoubt: 2})
		if got := readCSV(t, h.output(row, "in-doubt.csv")); len(got) != 2 {
			t.Errorf("in-doubt.csv has %v, want both records", got)
		}
	})
}

func TestCancellingATaskAtRestListsWhatIsPending(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		h := newHome(t, url, newTarget(t, succeed).property())
		h.write(t, "input/ids.csv", "ENTITY_ID\n1\n2\n")
		h.wantExit(t, 4, "run", "PersistEntities", "--comment", "<File>ids.csv</File>"+entityVariables, "--set", "confirm=true")
		h.mustRun(t, "cancel", "1")
		row := h.task(t, 1)
		if got := readCSV(t, h.output(row, "pending.csv")); len(got) != 2 {
			t.Errorf("pending.csv has %v, want both records", got)
		}
		summary, err := os.ReadFile(h.output(row, "summary.json"))
		if err != nil {
			t.Fatal(err)
		}
		wantMentions(t, string(summary), `"status": "Terminated"`)
	})
}
