package engine

import (
	"context"
	"slices"
	"strings"
	"testing"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// crashAt ends a run without another write while the target applies one record, as a kill does.
func (r *rig) crashAt(id string) {
	r.t.Helper()
	ctx, crash := context.WithCancel(r.t.Context())
	defer crash()
	r.target.at(id, crash)
	r.engine.Work(ctx, r.admit())
	r.target.answer = nil
	r.wantStatus(task.InProgress)
}

func (r *rig) wantNoneSentTwice() {
	r.t.Helper()
	sent := r.target.received()
	if distinct := slices.Compact(slices.Sorted(slices.Values(sent))); len(distinct) != len(sent) {
		r.t.Errorf("the target has had %q", sent)
	}
}

// wantRestSettled checks a task that has come to its end after a run was cut short with a request under way.
// How many more records were reserved then depends on the speed of the commits.
func (r *rig) wantRestSettled() {
	r.t.Helper()
	row := r.wantStatus(task.CompletedWithErrors)
	if row.InDoubt == 0 || row.Succeeded+row.InDoubt != 5 || row.Succeeded >= int64(len(r.target.received())) {
		r.t.Errorf("the counts are %+v, and the target has had %q", row.Counts, r.target.received())
	}
	r.wantNoneSentTwice()
}

func TestARequestThatACrashLeavesOpenIsInDoubt(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.crashAt("3")
		r.work()
		r.wantRestSettled()
	})
}

func TestAnIdempotentTargetGetsAnOpenRequestAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.insert(sendStep)
		r.crashAt("3")
		r.work()
		r.wantListed(r.wantStatus(task.Completed), "send/succeeded.csv", "1 2 3 4 5")
		if sent := strings.Join(r.target.received(), " "); strings.Count(sent, "3") != 2 {
			r.t.Errorf("the target has had %q, want 3 twice", sent)
		}
	}, "Submitter.idempotent=true")
}

func TestAnOpenRequestIsInDoubtThoughTheJobFileIsBroken(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep)
		r.crashAt("3")
		r.write("jobs/job.yaml", "steps: [")
		r.work()
		if row := r.wantStatus(task.Failed, "job.yaml"); row.InDoubt == 0 {
			t.Errorf("the counts are %+v, want a record in doubt", row.Counts)
		}
	})
}

func TestARunThatHasLostItsTaskStoresNothingMore(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep)
		version := func() string {
			steps, err := r.engine.Store.Steps(t.Context(), r.taskID)
			r.must(err)
			return steps[0].Version()
		}
		reached, goOn, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
		r.target.at("3", func() {
			close(reached)
			select {
			case <-goOn:
			case <-t.Context().Done():
			}
		})
		stale := r.admit()
		go func() {
			defer close(ended)
			r.engine.Work(t.Context(), stale)
		}()
		select {
		case <-reached:
		case <-ended:
			t.Fatal("the run ended before it sent record 3")
		}
		successor := r.admit()
		before := version()
		close(goOn)
		<-ended

		if after := version(); after != before {
			t.Errorf("the stale run has moved the step from %q to %q", before, after)
		}
		r.wantStatus(task.InProgress)
		r.engine.Work(t.Context(), successor)
		r.wantRestSettled()
	})
}

func TestANodeThatDrainsLeavesNoDoubt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + copyStep)
		job := r.admit()
		var drain context.CancelFunc
		job.Drain, drain = context.WithCancel(t.Context())
		defer drain()
		r.target.at("2", drain)
		r.engine.Work(t.Context(), job)
		r.wantStatus(task.InProgress)
		r.wantSeen("")

		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5")
		r.wantSeen("1 2 3 4 5")
	})
}

func TestAStopHoldsTheLaterSteps(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.insert(sendStep + copyStep)
		r.target.at("2", func() {
			_, err := r.engine.Store.Steer(t.Context(), r.taskID, func(s *store.Steering) error { return s.SetStatus(task.Stopping) })
			if err != nil {
				t.Error(err)
			}
		})
		r.work()
		r.wantStatus(task.Stopped)
		r.wantSeen("")

		r.restart()
		r.work()
		r.wantStatus(task.Completed)
		r.wantSent("1 2 3 4 5")
		r.wantSeen("1 2 3 4 5")
	})
}
