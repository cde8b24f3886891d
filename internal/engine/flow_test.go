package engine

import (
	"slices"
	"testing"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// copyStep writes the records that have succeeded in sendStep to the table seen.
const copyStep = `
  - name: copy
    read: {csv: {file: "<<job.output>>/send/succeeded.csv"}}
    write: [sql: {datasource: dw, statement: "INSERT INTO seen VALUES (<<ID>>)"}]
`

func TestARecordGoesThroughEveryKindOfDestination(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.exec(`CREATE TABLE skipped (id TEXT)`)
		r.insert(sendStep + `    onSkip: [sql: {datasource: dw, statement: "INSERT INTO skipped VALUES (<<ID>>)"}]` + copyStep + `
  - {name: mark, script: {datasource: dw, sql: "INSERT INTO seen SELECT 'skipped' || id FROM skipped"}}
  - {name: list, read: csv, write: [csv: {file: all.csv}]}
`)
		r.target.refuseSecond()
		r.work()

		row := r.wantStatus(task.CompletedWithErrors)
		if want := (task.Counts{Total: 14, Succeeded: 13, Failed: 1}); row.Counts != want {
			t.Errorf("the counts are %+v, want %+v", row.Counts, want)
		}
		r.wantSent("1 2 3 4 5")
		r.wantListed(row, "send/succeeded.csv", "1 3 4 5")
		r.wantListed(row, "send/failed.csv", "2")
		r.wantSeen("1 3 4 5 skipped2")
		r.wantListed(row, "all.csv", "1 2 3 4 5")
		if r.target.opened != 1 || r.target.closed != 1 {
			t.Errorf("the submitter was opened %d times and closed %d times, want once each", r.target.opened, r.target.closed)
		}
	})
}

func TestAWrongTableIsFoundBeforeAnyRecordIsStagedOrSent(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + `    onSkip: [table: {datasource: dw, name: missing}]`)
		r.work()
		if row := r.wantStatus(task.Failed, "step send", "missing"); row.Total != 0 {
			t.Errorf("%d records were staged", row.Total)
		}
		r.wantSent("")
		if r.target.opened != r.target.closed {
			t.Errorf("the submitter was opened %d times and closed %d times", r.target.opened, r.target.closed)
		}
	})
}

func TestARestartGoesOnAtTheStepThatFailed(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + `  - {name: mark, script: {datasource: dw, sql: "INSERT INTO seen SELECT id FROM later"}}`)
		r.work()
		r.wantStatus(task.Failed, "step mark")

		r.exec(`CREATE TABLE later AS SELECT 'x' AS id`)
		r.restart()
		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5")
		r.wantSeen("x")
	})
}

func TestAStepThatTheJobFileHasRenamedIsNotSentAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep)
		r.target.refuseSecond()
		r.work()

		r.write("jobs/job.yaml", `steps: [{name: renamed, read: csv, write: [submit: {template: "<a><<ID>></a>"}]}]`)
		r.restartFailed()
		r.work()
		r.wantStatus(task.Failed, "the step send")
		r.wantSent("1 2 3 4 5")
	})
}

func TestAConfirmDeliversWhatWasShown(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + copyStep)
		r.work()
		row := r.wantStatus(task.Validated, "the input of copy is not validated")
		r.wantListed(row, "send/valid.csv", "1 2 3 4 5")
		r.wantSent("")
		r.wantSeen("")

		r.write("input/ids.csv", "ID\n9\n")
		r.steer(func(s *store.Steering) error { return s.Confirm("someone") })
		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5")
		r.wantSeen("1 2 3 4 5")
	}, "confirm=true")
}

func TestAStepThatIsOutOfDateKeepsTheTaskFromCompleted(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + copyStep)
		r.target.refuseSecond()
		r.work()

		r.target.answer = nil
		r.restartFailed()
		r.work()
		r.wantStatus(task.CompletedWithErrors, "step copy is out of date", "1 more record has succeeded in send")
		r.wantSent("1 2 3 4 5 2")
		r.wantSeen("1 3 4 5")
	})
}

func TestAnIdempotentStepThatIsOutOfDateRunsAgainWithNewKeys(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + `
  - name: again
    idempotent: true
    read: {csv: {file: "<<job.output>>/send/succeeded.csv"}}
    write: [submit: {template: "<a>x<<ID>></a>"}]
`)
		r.target.refuseSecond()
		r.work()

		r.target.answer = nil
		r.restartFailed()
		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5 x1 x3 x4 x5 2 x1 x2 x3 x4 x5")
		if keys := slices.Compact(slices.Sorted(slices.Values(r.target.keys))); len(keys) != len(r.target.keys) {
			t.Errorf("a key was used twice: %q", r.target.keys)
		}
	})
}
