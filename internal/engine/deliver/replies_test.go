package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/slowtests"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/submitter"
)

func answered(c submitter.Category, status int) submitter.Reply {
	r := reply(c, fmt.Sprint("HTTP_", status))
	r.Status = status
	return r
}

func (r *rig) wantCounts(want task.Counts) {
	r.t.Helper()
	r.outcomes()
	if got := r.step().Ledger.Counts; got != want {
		r.t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNoAnswerToARepeatClearsTheDoubt(t *testing.T) {
	for name, second := range map[string]submitter.Reply{
		"409": answered(submitter.Failed, 409), "401": answered(submitter.Misconfigured, 401),
		"429": answered(submitter.NotApplied, 429), "no connection": reply(submitter.NotApplied, "UNREACHABLE"),
	} {
		for _, crash := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " crash=", crash), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, 1, 0, "Submitter.idempotent=true", "Submitter.outageLimit=1ms")
				firstRun, kill := context.WithCancel(t.Context())
				defer kill()
				r.answer = func(int64, string) submitter.Reply {
					r.answer = func(int64, string) submitter.Reply { return second }
					if crash {
						kill()
					}
					return reply(submitter.InDoubt, "TIMEOUT")
				}
				_ = r.send(firstRun, firstRun) // Some of these replies fail the task.
				r.takeOver()
				_ = r.send(t.Context(), t.Context())
				r.must(r.run.RestoreDoubts(t.Context()))
				r.wantCounts(task.Counts{Total: 1, InDoubt: 1})
				if groups, err := r.run.FailureGroups(t.Context()); err != nil || len(groups) != 1 || groups[0].Count != 1 {
					t.Errorf("the tally is %+v (%v)", groups, err)
				}
			})
		}
	}
}

func TestAResolvedRecordIsNotSentAfterItsRepeatWasGivenUp(t *testing.T) {
	r := newRig(t, 2, 0, "Submitter.idempotent=true", "Submitter.number=1")
	stop, interrupt := context.WithCancelCause(t.Context())
	r.answer = func(int64, string) submitter.Reply {
		interrupt(errStopped)
		return reply(submitter.InDoubt, "TIMEOUT")
	}
	if err := r.send(t.Context(), stop); !errors.Is(err, errStopped) {
		t.Fatal(err)
	}
	r.must(r.run.RestoreDoubts(t.Context()))
	if r.step().Ledger.Unsent.Has(1) {
		t.Error("the record in doubt is listed as unsent")
	}
	// A database of format 4 may list it so.
	j := newJournal(r.run, r.step(), nil, nil)
	j.step.Ledger.Unsent.Add(1)
	r.must(r.run.Commit(t.Context(), j.take()))

	_, err := r.store.Steer(t.Context(), r.id, func(s *store.Steering) error {
		_, err := s.Resolve(s.Steps[0], ledger.Range{First: 1, Last: 1}, task.RecordSucceeded)
		return errors.Join(err, s.SaveStep(s.Steps[0]))
	})
	r.must(err)
	r.answer = func(no int64, _ string) submitter.Reply {
		if no == 1 {
			t.Error("the resolved record is sent again")
		}
		return success(no)
	}
	r.must(r.send(t.Context(), t.Context()))
}

func TestRecordsThatAreAlwaysTurnedAwayFail(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		unwanted func(no int64) bool
	}{
		"the first":     {"", func(no int64) bool { return no <= 5 }},
		"the last":      {"", func(no int64) bool { return no > 295 }},
		"spread":        {"", func(no int64) bool { return no%60 == 0 }},
		"one at a time": {"Submitter.number=1", func(no int64) bool { return no%60 == 0 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 300, 0, "Submitter.outageLimit=5s", c.settings)
			r.answer = func(no int64, _ string) submitter.Reply {
				if c.unwanted(no) {
					return answered(submitter.NotApplied, 429)
				}
				return success(no)
			}
			r.must(r.send(t.Context(), t.Context()))
			r.wantCounts(task.Counts{Total: 300, Succeeded: 295, Failed: 5})
		})
	}
}

func TestTheProbeAfterARefusalIsANewRecord(t *testing.T) {
	s := &sender{Delivery: Delivery{Settings: &config.Settings{}}}
	b := backlog{sender: s}
	b.add(fedBlock{records: []stagedRecord{{Entry: block.Entry{No: 2}, send: true}}})
	// A pause has ended the reservation of a record that was turned away before.
	b.putBack([]*stagedRecord{{Entry: block.Entry{No: 1}, refusals: &refusals{count: 1}}})
	s.traffic.stall.probeTurnedAway = true
	for _, want := range []int64{2, 1} {
		if got := b.next(time.Now()); got == nil || got.No != want {
			t.Fatalf("got %+v, want record %d", got, want)
		}
	}
}

func TestATargetThatTurnsAllAwayFailsNoRecord(t *testing.T) {
	for _, settings := range []string{"", "Submitter.orderBy=G"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			r, quota := newRig(t, 100, 0, "Submitter.outageLimit=1s", settings), 80
			r.answer = func(no int64, _ string) submitter.Reply {
				if quota--; quota < 0 {
					return answered(submitter.NotApplied, 429)
				}
				return success(no)
			}
			if err := r.send(t.Context(), t.Context()); !strings.Contains(fmt.Sprint(err), "outageLimit") {
				t.Errorf("got the error %v", err)
			}
			r.wantCounts(task.Counts{Total: 100, Succeeded: 80, Pending: 20})
		})
	}
}

func TestAThrottledTargetFailsNoRecord(t *testing.T) {
	t.Parallel()
	r, requests := newRig(t, 100, 0), 0
	r.answer = func(no int64, _ string) submitter.Reply {
		if requests++; requests%4 == 0 {
			return answered(submitter.NotApplied, 429)
		}
		return success(no)
	}
	r.must(r.send(t.Context(), t.Context()))
	r.wantCounts(task.Counts{Total: 100, Succeeded: 100})
}

func TestASubmitterThatCannotPingIsProbedWithRecords(t *testing.T) {
	t.Parallel()
	r := newRig(t, 20, 0, "Submitter.number=1")
	r.answer = func(no int64, _ string) submitter.Reply {
		if no <= 3 {
			return answered(submitter.InDoubt, 502)
		}
		return success(no)
	}
	r.must(r.send(t.Context(), t.Context()))
	r.wantCounts(task.Counts{Total: 20, Succeeded: 17, InDoubt: 3})
}

func TestAPingTellsAnOutageFromTheLastRecords(t *testing.T) {
	for name, c := range map[string]struct {
		ping submitter.Reply
		want task.Counts
	}{
		"taken":       {submitter.Reply{}, task.Counts{Total: 20, Succeeded: 17, Failed: 3}},
		"turned away": {answered(submitter.NotApplied, 429), task.Counts{Total: 20, Succeeded: 17, Pending: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 20, 0, "Submitter.outageLimit=700ms")
			r.pingReply = &c.ping
			r.answer = turnAwayAbove(17)
			err := r.send(t.Context(), t.Context())
			if isOutage := c.want.Pending > 0; strings.Contains(fmt.Sprint(err), "outageLimit") != isOutage {
				t.Errorf("got the error %v", err)
			}
			r.wantCounts(c.want)
		})
	}
}

func turnAwayAbove(last int64) func(int64, string) submitter.Reply {
	return func(no int64, _ string) submitter.Reply {
		if no > last {
			return answered(submitter.NotApplied, 429)
		}
		return success(no)
	}
}

func TestRestartedRecordsThatAreStillTurnedAwayFailAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, 20, 0, "Submitter.outageLimit=700ms")
	r.pingReply = &submitter.Reply{}
	r.answer = turnAwayAbove(17)
	r.must(r.send(t.Context(), t.Context()))
	r.requeue()
	r.must(r.send(t.Context(), t.Context()))
	r.wantCounts(task.Counts{Total: 20, Succeeded: 17, Failed: 3})
}

func TestAGatewayThatAnswersPingsItselfIsWaitedOut(t *testing.T) {
	slowtests.SkipUnlessWanted(t, "eleven probes take twelve seconds")
	// The test is not parallel, since it shortens the waits of all.
	usual := gatewayWaits
	gatewayWaits = []time.Duration{time.Millisecond}
	t.Cleanup(func() { gatewayWaits = usual })
	const lost = mostLostProbes + 1
	r := newRig(t, 20, 0, "Submitter.number=1")
	r.pingReply = &submitter.Reply{}
	r.answer = func(no int64, _ string) submitter.Reply {
		if no <= lost {
			return answered(submitter.InDoubt, 502)
		}
		return success(no)
	}
	r.must(r.send(t.Context(), t.Context()))
	r.wantCounts(task.Counts{Total: 20, Succeeded: 20 - lost, InDoubt: lost})
}
