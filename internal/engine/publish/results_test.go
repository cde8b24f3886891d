package publish_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mdmbatch/internal/engine/publish"
	"mdmbatch/internal/engine/tasktest"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

// newRequests returns a home with five people in input/a.csv, and a definition that sends each.
func newRequests(t *testing.T, url string) (*tasktest.Home, int64) {
	home := tasktest.NewHome(t, url)
	home.Write("input/a.csv", "ID,NAME\n1,Ann\n2,Bob\n3,Cy\n4,=Di\n5,\"Ed, Jr\"\n")
	return home, home.Template("Add", "ID", "<a><<ID>> <<NAME>></a>")
}

func TestEachRecordIsInTheFileOfItsOutcome(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		home, definition := newRequests(t, url)
		r := newRig(t, home, definition, "<File>a.csv</File>")
		r.settle(map[int64]task.Outcome{1: task.RecordSucceeded, 2: task.RecordFailed, 3: task.RecordInDoubt, 5: task.RecordSucceeded})
		tasktest.Must(t, r.publish())
		r.expect("succeeded.csv", "ID,NAME,_record\n1,Ann,1\n5,\"Ed, Jr\",5\n")
		r.expect("failed.csv", "ID,NAME,_record,_reason\n2,Bob,2,\"CODE: why [STAMP, record 2, pass 1]\"\n")
		r.expect("in-doubt.csv", "ID,NAME,_record,_reason\n3,Cy,3,\"CODE: why [STAMP, record 3, pass 1]\"\n")
		// A spreadsheet must not take the name for a formula.
		r.expect("pending.csv", "ID,NAME,_record\n4,'=Di,4\n")

		r.succeed(4)
		tasktest.Must(t, r.publish())
		r.expect("succeeded.csv", "ID,NAME,_record\n1,Ann,1\n4,'=Di,4\n5,\"Ed, Jr\",5\n")
		r.expectNames("failed.csv in-doubt.csv succeeded.csv")
	})
}

func TestAValidatedStepShowsWhatWouldBeSent(t *testing.T) {
	home, definition := newRequests(t, testdb.SQLite(t))
	home.Write("input/a.csv", "ID,NAME\n10,Ann\n,Bob\n32,Cy\n")
	r := newRig(t, home, definition, "<File>a.csv</File>")
	tasktest.Must(t, r.publisher.Validated(t.Context(), r.Stored()[0]))
	r.expect("valid.csv", "ID,NAME,_record\n10,Ann,1\n32,Cy,3\n")
	r.expectNames("failed.csv valid.csv")
	if totals := r.Stored()[0].Facts.Totals(); len(totals) != 1 || totals["ID"] != "42" {
		t.Errorf("the totals are %v, want that of the one numeric column", totals)
	}
}

func TestTheSummaryCountsTheOutcomes(t *testing.T) {
	home, definition := newRequests(t, testdb.SQLite(t))
	r := newRig(t, home, definition, "<File>a.csv</File>")
	r.settle(map[int64]task.Outcome{1: task.RecordSucceeded, 2: task.RecordFailed, 3: task.RecordFailed})
	tasktest.Must(t, r.publisher.Summary(t.Context(), publish.NewSummary(task.Task{ID: r.ID}, task.Stopped, ""), r.Stored()))

	data, err := os.ReadFile(filepath.Join(r.Plan.Folder, publish.SummaryFile))
	tasktest.Must(t, err)
	var got struct {
		task.Counts
		Status   task.Status
		Failures []struct{ Count int }
	}
	tasktest.Must(t, json.Unmarshal(data, &got))
	want := task.Counts{Total: 5, Succeeded: 1, Failed: 2, Pending: 2}
	if got.Counts != want || got.Status != task.Stopped || len(got.Failures) != 1 || got.Failures[0].Count != 2 {
		t.Errorf("summary.json holds %s", data)
	}
}

func TestARunThatHasLostTheTaskReplacesNoFile(t *testing.T) {
	home, definition := newRequests(t, testdb.SQLite(t))
	r := newRig(t, home, definition, "<File>a.csv</File>")
	r.succeed(1)
	tasktest.Must(t, r.publish())
	r.succeed(2)
	r.TakeOver()
	if err := r.publish(); !errors.Is(err, store.ErrFenced) {
		t.Errorf("got %v, want the fence", err)
	}
	r.expect("succeeded.csv", "ID,NAME,_record\n1,Ann,1\n")
	r.expectNames("failed.csv in-doubt.csv pending.csv succeeded.csv")
}

func TestTheDraftsOfADeadRunAreRemoved(t *testing.T) {
	home, definition := newRequests(t, testdb.SQLite(t))
	r := newRig(t, home, definition, "<File>a.csv</File>")
	for _, name := range []string{".failed.csv.ABCDEFGH.mdmbatch-tmp", ".other.csv.ABCDEFGH.mdmbatch-tmp"} {
		tasktest.Must(t, os.WriteFile(filepath.Join(r.Plan.Folder, name), []byte("half"), 0o600))
	}
	tasktest.Must(t, r.publish())
	// The other draft may be that of a task at work in the same folder.
	r.expectNames(".other.csv.ABCDEFGH.mdmbatch-tmp failed.csv in-doubt.csv pending.csv succeeded.csv")
}

func TestATaskDoesNotTakeTheFolderOfAnother(t *testing.T) {
	home, definition := newRequests(t, testdb.SQLite(t))
	shared, old := filepath.Join(home.Dir, "logs", "shared"), filepath.Join(home.Dir, "logs", "old")
	home.Write("logs/old/summary.json", "{}")
	for _, c := range []struct {
		asked string
		taken bool
	}{{shared, false}, {shared, true}, {old, true}} {
		r := newRig(t, home, definition, "<File>a.csv</File><OutputURL>"+c.asked+"</OutputURL>")
		want := c.asked
		if c.taken {
			want = filepath.Join(c.asked, fmt.Sprint(r.ID))
		}
		if r.Plan.Folder != want {
			t.Errorf("task %d got %s, want %s", r.ID, r.Plan.Folder, want)
		}
	}
}
