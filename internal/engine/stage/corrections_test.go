package stage_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/engine/tasktest"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/record"
)

// prepare stages the payments, and checks rows of a corrected failed.csv against them. In the rows,
// STAMP stands for the stamp of the record whose number is before it, STAMP2 for that of record 2, FOREIGN
// for that of record 2 in another task with the same input, and OLD for a stamp of release 0.1.0.
func prepare(t *testing.T, url, rows string) (*tasktest.Home, *tasktest.Task, *stage.Fix, error) {
	t.Helper()
	home, k := startPayments(t, url, payments)
	step, err := run(t, k, stage.Checks{})
	tasktest.Must(t, err)
	snapshot, err := home.Store.Snapshot(t.Context(), k.ID)
	tasktest.Must(t, err)

	stamp := func(taskID, no int64) string {
		return strconv.Quote(record.Stamp{Input: step.Facts.Stamp, Task: taskID, Record: no}.String())
	}
	stamps := []string{"STAMP2", stamp(k.ID, 2), "FOREIGN", stamp(k.ID+1, 2), "OLD", stamp(0, 0), ",,STAMP", ",," + stamp(k.ID, 2)}
	for no := range int64(10) {
		stamps = append(stamps, fmt.Sprintf(",%d,STAMP\n", no), fmt.Sprintf(",%d,%s\n", no, stamp(k.ID, no)))
	}
	csv := "ID,AMOUNT,COUNTRY,_record,_reason\n" + strings.NewReplacer(stamps...).Replace(rows)
	reader, err := input.CSV(t.Context(), input.Source{Name: "failed.csv", Data: strings.NewReader(csv)})
	tasktest.Must(t, err)
	spool, err := os.CreateTemp(t.TempDir(), "spool")
	tasktest.Must(t, err)
	t.Cleanup(func() { spool.Close() })

	fix := &stage.Fix{
		File:    &stage.ResultFile{Name: "failed.csv", Reader: reader, Task: snapshot, Step: snapshot.Steps[0]},
		Plan:    k.Plan.Steps[0],
		Context: k.Plan.Context(step.Facts.Context),
		Spool:   spool,
	}
	return home, k, fix, fix.Prepare()
}

func TestCorrectionsGoThroughTheChecksAgain(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		// Record 2 is mended, 3 is now filtered, 5 has a new fault, and the guess at the broken line 6 is unedited.
		home, k, fix, err := prepare(t, url, "6,6,\"DE,extra\",6,STAMP\n2,10,DE,2,STAMP\n3,3,XX,3,STAMP\n5,-5,DE,5,STAMP\n")
		tasktest.Must(t, err)
		equal(t, "queued, rejected and filtered", [3]int64{fix.Queued, fix.Rejected, fix.Filtered}, [3]int64{1, 2, 1})
		equal(t, "the first reject", fix.FirstReject, "record 5: negative")
		equal(t, "counts before Apply", k.Stored()[0].Ledger.Counts, task.Counts{Total: 8, Failed: 4, Filtered: 1, Pending: 3})

		_, err = home.Store.Steer(t.Context(), k.ID, func(s *store.Steering) error {
			if err := fix.Apply(s, s.Steps[0]); err != nil {
				return err
			}
			return s.SaveStep(s.Steps[0])
		})
		tasktest.Must(t, err)
		equal(t, "records", stored(t, k), "1 ready, 2 ready, 3 filtered, 4 filtered, 5 rejected VALIDATION, 6 broken FIELD_COUNT, 7 ready, 8 ready")
		equal(t, "counts", k.Stored()[0].Ledger.Counts, task.Counts{Total: 8, Failed: 2, Filtered: 2, Pending: 4})
	})
}

func TestARowMustBeTheFailedRecordThatItNames(t *testing.T) {
	otherStamp := record.Stamp{Input: record.Digest([]string{"other"})}.String()
	for name, c := range map[string]struct{ rows, hint string }{
		"no stamp, and its key":          {"2,10,DE,2,\n", ""},
		"no stamp, another key":          {"9,10,DE,2,\n", "neither its key nor its values"},
		"another task's stamp":           {"2,10,DE,2," + otherStamp + "\n", "another task or step"},
		"a record that is pending":       {"1,10,DE,1,STAMP\n", "not a failed record"},
		"a record past the last":         {"9,10,DE,9,STAMP\n", "not a failed record"},
		"one record twice":               {"2,10,DE,2,STAMP\n2,11,DE,2,STAMP\n", "twice"},
		"the same input in another task": {"2,10,DE,2,FOREIGN\n", "the stamp of task 2"},
		"another record's stamp":         {"2,10,DE,5,STAMP2\n", "the stamp of record 2"},
		"an old stamp, and its key":      {"2,10,DE,2,OLD\n", ""},
		"an old stamp, another key":      {"9,10,DE,2,OLD\n", "neither its key nor its values"},
		"a new key":                      {"20,10,DE,2,STAMP\n", ""},
		"another record's key":           {"7,10,DE,2,STAMP\n", "gives record 2 the key of record 7"},
		"one new key for two records":    {"20,10,DE,2,STAMP\n20,10,DE,5,STAMP\n", "gives record 5 the key of record 2"},
		"no number":                      {"2,10,DE,,STAMP\n", "no record number"},
		"no row":                         {"", "lists no record"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, fix, err := prepare(t, testdb.SQLite(t), c.rows)
			if c.hint != "" {
				refused(t, err, c.hint)
				return
			}
			tasktest.Must(t, err)
			equal(t, "queued", fix.Queued, 1)
		})
	}
}
