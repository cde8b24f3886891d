package store

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mdmbatch/internal/store/task"
)

// plant inserts a task that has a status and no comment.
func (f *fixture) plant(status task.Status) int64 {
	return f.number(`INSERT INTO taskinstance (task_definition_id, status) VALUES (80, $1) RETURNING task_id`, status)
}

// change tries a change of status, checks it against the model, and returns the status after it.
func (f *fixture) change(by task.Actor, id int64, from, to task.Status) task.Status {
	f.t.Helper()
	err, want := f.set(by, id, to), from
	if by.May(from, to) {
		f.must(err)
		want = to
	} else if err != nil {
		f.refused(err, "Set Stopping to stop")
	}
	f.equal(fmt.Sprintf("actor %d from %s to %s", by, from, to), f.row(id).Status, want)
	return want
}

func TestEveryTransition(t *testing.T) {
	each(t, func(f *fixture) {
		for _, by := range []task.Actor{task.User, task.Engine} {
			for _, from := range task.Statuses {
				id := f.plant(from)
				for _, to := range append([]task.Status{"stopping"}, task.Statuses...) {
					if f.change(by, id, from, to) != from {
						id = f.plant(from)
					}
				}
			}
		}
	})
}

func TestRandomWalkOfStatuses(t *testing.T) {
	each(t, func(f *fixture) {
		r := rand.New(rand.NewPCG(1, 2))
		id, now := f.plant(task.New), task.New
		for range 800 {
			to := task.Statuses[r.IntN(len(task.Statuses))]
			if now = f.change(task.Actor(r.IntN(2)), id, now, to); now == task.Completed || now == task.Terminated {
				id, now = f.plant(task.New), task.New
			}
		}
	})
}

func TestAUserCannotReuseTheEnginesLastChange(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.add("", 100)
		f.rest(f.admits(id)[0], task.Failed)
		f.change(task.User, id, task.Failed, task.New)
		f.change(task.User, id, task.New, task.Stopping)
		f.change(task.User, id, task.Stopping, task.Failed)
	})
}

func TestAChainGoesOneAtATime(t *testing.T) {
	each(t, func(f *fixture) {
		third, first, second, other := f.add("c", 200), f.add("c", 100), f.add("c", 100), f.add("", 50)
		f.rest(f.admits(other, first)[1], task.CompletedWithErrors)
		runs, ids := f.admit(Admission{Limit: 5})
		f.equal("admitted", ids, []int64{second})
		f.rest(runs[0], task.Failed)
		f.admits()
		verdicts, err := f.Survey(f.ctx, Admission{})
		f.must(err)
		f.must(f.NoteWaits(f.ctx, verdicts))
		f.equal("waiting_for", f.row(third).WaitingFor, "task 3 of its chain, which is Failed: restart or cancel it")

		f.must(f.set(task.User, second, task.New))
		run := f.admits(second)[0]
		urgent := f.add("c", 1)
		f.admits()
		f.rest(run, task.Completed)
		f.admits(urgent)
	})
}

func TestCancellingCancelsTheRestOfTheChain(t *testing.T) {
	each(t, func(f *fixture) {
		statuses := func(ids ...int64) (all []task.Status) {
			for _, id := range ids {
				all = append(all, f.row(id).Status)
			}
			return all
		}
		a, b, c, d, other := f.add("c", 1), f.add("c", 2), f.add("c", 3), f.add("c", 4), f.add("d", 5)
		run := f.admits(a, other)[0]
		f.must(f.set(task.User, c, task.Terminated))
		f.equal("after c", statuses(a, b, c, d), "[Pending New Terminated Terminated]")
		f.equal("reason", f.row(d).Reason, "task 3 of its chain was cancelled")
		f.must(f.set(task.User, a, task.Terminated))
		f.equal("after a", statuses(a, b, other), "[Terminated Terminated Pending]")

		// The chain is held until the requests have drained.
		late := f.add("c", 1)
		f.admits()
		f.refused(f.try(`DELETE FROM taskinstance WHERE task_id = $1`, a), "is running")
		f.rest(run, task.Stopped)
		f.admits(late)
	})
}

func TestATaskWaitsForItsComment(t *testing.T) {
	each(t, func(f *fixture) {
		for _, status := range []task.Status{task.New, task.Pending, task.InProgress} {
			id := f.plant(status)
			f.admits()
			f.must(f.try(`INSERT INTO alert (instance_pk, description) VALUES ($1, 'c')`, id))
			f.admits(id)
		}
	})
}

func TestResumingBeforeTheFilesAreWrittenKeepsTheChainMoving(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.add("c", 100)
		f.rest(f.admits(id)[0], task.Failed)
		f.must(f.steer(id, (*Steering).Republish))
		f.must(f.set(task.User, id, task.New))
		urgent := f.add("c", 1)
		run := f.admits(urgent)[0]
		f.admits()
		f.rest(run, task.Completed)
		f.admits(id)
	})
}

func TestConcurrentAdmissionsKeepToTheSlots(t *testing.T) {
	each(t, func(f *fixture) {
		small := host
		small.Slots = 3
		_, err := f.Beat(f.ctx, small)
		f.must(err)
		for range 10 {
			f.add("", 100)
		}
		var wg sync.WaitGroup
		var started atomic.Int64
		for range 6 {
			wg.Go(func() {
				runs, _ := f.admit(Admission{})
				started.Add(int64(len(runs)))
			})
		}
		wg.Wait()
		f.equal("started", started.Load(), 3)
	})
}

func TestATicketWaitsToSeeWhetherAJobsPreconditionsHold(t *testing.T) {
	each(t, func(f *fixture) {
		roomy := host
		roomy.Tickets = 1
		_, err := f.Beat(f.ctx, roomy)
		f.must(err)
		f.must(f.try(`INSERT INTO taskdefinition (task_definition_id, task_name, task_launch_action_data, metadata_key) VALUES (7, 'load', '', $1)`, task.JobKey))
		group := Admission{Exclusive: map[string][]string{"g": {"load", "80"}}}
		for _, holds := range []bool{true, false} {
			_, err := f.Insert(f.ctx, NewTask{DefinitionID: 7})
			f.must(err)
			jobs, _ := f.admit(group)
			ticket, err := f.Insert(f.ctx, NewTask{DefinitionID: 80, Ticket: "{}"})
			f.must(err)
			f.admit(group)
			f.equal("the ticket beside a job that is being vetted", f.row(ticket).Status, task.New)
			if holds {
				f.must(jobs[0].Begin(f.ctx, "n"))
				f.admit(group)
				f.equal("the ticket beside a job that has begun", f.row(ticket).Status, task.Terminated)
				f.rest(jobs[0], task.Completed)
			} else {
				f.must(jobs[0].Defer(f.ctx, "a precondition", time.Now().Add(time.Hour)))
				f.admit(group)
				f.equal("the ticket beside a job that waits", f.row(ticket).Status, task.Pending)
			}
		}
	})
}
