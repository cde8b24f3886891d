package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"mdmbatch/internal/store/task"
	"mdmbatch/submitter"
)

// sendIntoOutage is a run behind a gateway whose server is down. It is stopped or killed at its first ping.
func (r *rig) sendIntoOutage(kill bool) {
	stop, interrupt := context.WithCancel(r.t.Context())
	defer interrupt()
	ctx := r.t.Context()
	if kill {
		ctx = stop
	}
	r.answer = func(int64, string) submitter.Reply { return answered(submitter.InDoubt, 502) }
	r.ping = func() (submitter.Reply, bool) {
		// The first ping may come before the outcomes are stored.
		if stored := r.step().Ledger; stored.InDoubt > 0 && len(stored.Open) == 0 {
			interrupt()
		}
		return answered(submitter.NotApplied, 502), true
	}
	if err := r.send(ctx, stop); !errors.Is(err, context.Canceled) {
		r.t.Fatal(err)
	}
	r.takeOver()
}

func TestARunThatResumesInAnOutageRisksNoRecord(t *testing.T) {
	for _, kill := range []bool{false, true} {
		t.Run(fmt.Sprint("kill=", kill), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 100, 0)
			r.sendIntoOutage(kill)
			inDoubt := r.step().Ledger.InDoubt
			r.sendIntoOutage(kill)
			r.sendIntoOutage(kill)
			r.wantCounts(task.Counts{Total: 100, InDoubt: inDoubt, Pending: 100 - inDoubt})

			r.ping = func() (submitter.Reply, bool) { return submitter.Reply{}, false }
			r.answer = func(no int64, _ string) submitter.Reply {
				if no == 100 {
					return answered(submitter.Failed, 400)
				}
				return success(no)
			}
			r.must(r.send(t.Context(), t.Context()))

			r.requeue()
			r.ping = func() (submitter.Reply, bool) {
				t.Error("a run pings although the outage is over")
				return submitter.Reply{}, false
			}
			r.must(r.send(t.Context(), t.Context()))
			r.wantCounts(task.Counts{Total: 100, InDoubt: inDoubt, Failed: 1, Succeeded: 99 - inDoubt})
		})
	}
}

func TestARunThatResumesInAnOutageTriesOneRecordAtTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100, 0)
	r.sendIntoOutage(false)
	inDoubt := r.step().Ledger.InDoubt + 1
	r.plan.Steps[0].Settings.Submitter.OutageLimit = 1
	r.ping = func() (submitter.Reply, bool) { return answered(submitter.NotApplied, 502), true }
	if err := r.send(t.Context(), t.Context()); !strings.Contains(fmt.Sprint(err), "outageLimit") {
		t.Errorf("got the error %v", err)
	}
	r.wantCounts(task.Counts{Total: 100, InDoubt: inDoubt, Pending: 100 - inDoubt})

	// The server is back, and still fails every ping.
	r.answer = func(no int64, _ string) submitter.Reply { return success(no) }
	r.must(r.send(t.Context(), t.Context()))
	r.wantCounts(task.Counts{Total: 100, InDoubt: inDoubt, Succeeded: 100 - inDoubt})
}
