package engine

import (
	"testing"

	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

func TestALaterStepsCaptureIsRefusedBeforeAnyStepRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, testdb.SQLite(t), "Submitter.capture=id")
	r.insert(`
steps:
  - {name: mark, script: {datasource: dw, sql: "INSERT INTO seen VALUES ('ran')"}}
  - {name: send, read: csv, write: [submit: {template: "<a><<ID>></a>"}]}
`)
	r.work()
	r.wantStatus(task.Failed, "step send", "the capture id has the name of a column")
	r.wantSeen("")
}
