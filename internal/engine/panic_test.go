package engine

import (
	"context"
	"runtime"
	"testing"
	"time"

	"mdmbatch/input"
	"mdmbatch/internal/store/task"
	"mdmbatch/output"
	"mdmbatch/submitter"
)

func TestAReaderThatPanicsFailsJustItsTask(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.engine.Parts.Inputs["csv"] = func(context.Context, input.Source) (input.Reader, error) { panic("a broken reader") }
		r.work()
		r.wantStatus(task.Failed, "a broken reader", "TestAReaderThatPanics")

		r.engine.Parts.Inputs["csv"] = input.CSV
		r.restart()
		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5")
	})
}

func TestAWriterThatPanicsFailsJustItsTask(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(`steps: [{name: list, read: csv, write: [csv: {file: all.csv}]}]`)
		r.engine.Parts.Outputs = map[string]output.Type{"csv": func(output.Spec) (output.Writer, error) { panic("a broken writer") }}
		r.work()
		r.wantStatus(task.Failed, "a broken writer")
	})
}

func TestASubmitterThatPanicsLeavesItsRecordInDoubt(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.target.at("2", func() { panic("a broken submitter") })
		r.work()
		row := r.wantStatus(task.Failed, "a broken submitter", "the submitter panicked at", "TestASubmitterThatPanics")
		r.wantListed(row, "send/in-doubt.csv", "2")
		r.wantSent("1 2")

		r.target.answer = nil
		r.restart()
		r.work()
		r.wantStatus(task.CompletedWithErrors)
		r.wantSent("1 2 3 4 5")
	})
}

func TestASubmitterThatEndsItsGoroutineLeavesItsRecordInDoubt(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.target.at("2", runtime.Goexit)
		r.work()
		r.wantListed(r.wantStatus(task.Failed, "runtime.Goexit"), "send/in-doubt.csv", "2")
	})
}

func TestASubmittersPanicIsMasked(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.engine.Parts.Submitters["test"] = submitter.Masked(r.engine.Parts.Submitters["test"])
		r.target.at("2", func() { panic("no login with hunter2hunter2") })
		r.work()
		r.wantStatus(task.Failed, "no login with ****)", "TestASubmittersPanicIsMasked")
	}, "Submitter.user=u", "Submitter.password=hunter2hunter2")
}

// A brokenPinger stands behind a gateway that is down, so it is asked for a ping.
type brokenPinger struct{}

func (brokenPinger) Submit(*submitter.Request) submitter.Reply {
	return submitter.Reply{Category: submitter.InDoubt, Status: 502, Codes: []string{"HTTP_502"}}
}
func (brokenPinger) Ping(context.Context) (submitter.Reply, bool) { panic("a broken ping") }
func (brokenPinger) Close() error                                 { return nil }

func TestAPingThatPanicsFailsJustItsTask(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.engine.Parts.Submitters["test"] = func(submitter.Target) (submitter.Submitter, error) { return brokenPinger{}, nil }
		r.work()
		r.wantStatus(task.Failed, "a broken ping")
	})
}

func TestAPanicInASQLWriteRollsItsBlockBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(`steps: [{name: load, read: csv, write: [table: {name: seen, datasource: dw}]}]`)
		job := r.admit()
		// A write asks this between its last row and its commit.
		job.Owned = func(time.Time) bool { panic("a broken write") }
		r.engine.Work(t.Context(), job)
		r.wantStatus(task.Failed, "a broken write")
		r.wantSeen("")

		r.restart()
		r.work()
		r.wantStatus(task.Completed)
		r.wantSeen("1 2 3 4 5")
	})
}
