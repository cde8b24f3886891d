package store

import (
	"crypto/rand"
	"strings"
	"testing"

	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
)

var ada = task.Operator{Who: "ada", Via: task.ViaAPI}

// done lists the actions on a task, each as its verb and its way.
func (f *fixture) done(id int64) (lines []string) {
	f.t.Helper()
	actions, err := f.Actions(f.ctx, id)
	f.must(err)
	for _, a := range actions {
		lines = append(lines, string(a.Verb)+"/"+string(a.Via))
	}
	return lines
}

func (f *fixture) statuses(ids ...int64) (all []task.Status) {
	for _, id := range ids {
		all = append(all, f.row(id).Status)
	}
	return all
}

func TestCancellingEndsJustTheLaterTasksWhateverTheirStatus(t *testing.T) {
	each(t, func(f *fixture) {
		for _, cancelled := range []task.Status{task.New, task.Stopping, task.Stopped, task.Failed, task.Validated} {
			plant := func(statuses ...task.Status) (ids []int64) {
				for _, status := range statuses {
					ids = append(ids, f.number(`INSERT INTO taskinstance (task_definition_id, status, process_id) VALUES (80, $1, $2) RETURNING task_id`, status, cancelled))
				}
				return ids
			}
			earlier, id := plant(task.Statuses...), plant(cancelled)[0]
			later := plant(task.Statuses...)
			f.must(f.set(task.User, id, task.Terminated))
			f.equal("the earlier tasks", f.statuses(earlier...), task.Statuses)
			for i, was := range task.Statuses {
				want, actions := task.Terminated, "[cancel/SQL]"
				if was.Completed() || was == task.Terminated {
					want, actions = was, "[]"
				}
				f.equal("a later task that was "+string(was), f.row(later[i]).Status, want)
				f.equal("its actions", f.done(later[i]), actions)
			}
		}
	})
}

func TestTheRunningTaskComesFirstInItsChain(t *testing.T) {
	each(t, func(f *fixture) {
		running := f.add("c", 100)
		f.admits(running)
		urgent, lessUrgent := f.add("c", 1), f.add("c", 2)
		f.must(f.set(task.User, lessUrgent, task.Terminated))
		f.equal("statuses", f.statuses(running, urgent), "[Pending New]")
		f.must(f.set(task.User, running, task.Terminated))
		f.equal("the task that waited for it", f.row(urgent).Status, task.Terminated)
	})
}

func TestALaterTaskThatHasRunIsWoundDownInTheOperatorsName(t *testing.T) {
	each(t, func(f *fixture) {
		later := f.add("c", 100)
		run := f.admits(later)[0]
		f.must(run.Stage(f.ctx, staging()))
		f.rest(run, task.Failed)
		first := f.add("c", 1)
		f.must(f.steer(first, func(s *Steering) error {
			f.must(s.Record(ada, task.Cancel, ""))
			return s.SetStatus(task.Terminated)
		}))
		f.admits(later)
		actions, err := f.Actions(f.ctx, later)
		f.must(err)
		f.equal("actions", len(actions), 1)
		f.equal("the action", actions[0].Summary(), "cancel by ada (API): task 2 of its chain was cancelled")
		f.equal("the first task", f.done(first), "[cancel/API]")
	})
}

func TestAStatusSetBySQLIsAnActionAndTheEnginesIsNot(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.add("", 100)
		run := f.admits(id)[0]
		f.must(f.set(task.User, id, task.Stopping))
		f.rest(run, task.Stopped)
		f.refused(f.set(task.User, id, task.Completed), "Set Stopping")
		f.must(f.set(task.User, id, task.New))
		f.rest(f.admits(id)[0], task.Failed)
		f.must(f.set(task.User, id, task.Terminated))
		f.equal("actions", f.done(id), "[stop/SQL restart/SQL cancel/SQL]")

		var logged []task.Verb
		for range 2 {
			f.must(f.LogActions(f.ctx, func(a task.Action, _ string) { logged = append(logged, a.Verb) }))
		}
		f.equal("logged", logged, "[stop restart cancel]")

		f.must(f.try(`DELETE FROM taskinstance WHERE task_id = $1`, id))
		f.equal("actions of a deleted task", f.done(id), "[]")
	})
}

func TestPostgreSQLNamesTheLogin(t *testing.T) {
	f := newFixture(t, testdb.Postgres(t))
	role := "operator_" + strings.ToLower(rand.Text()) // roles outlive the database
	f.must(f.try(`CREATE ROLE ` + role + ` LOGIN; GRANT SELECT, UPDATE (status) ON taskinstance TO ` + role))
	f.user = testdb.Open(t, strings.Replace(f.url, "//postgres@", "//"+role+"@", 1))
	first, second := f.add("c", 1), f.add("c", 2)
	f.must(f.set(task.User, first, task.Terminated))
	for _, id := range []int64{first, second} {
		actions, err := f.Actions(f.ctx, id)
		f.must(err)
		f.equal("who", actions[0].Who, role)
	}
}

func TestAnActionHoldsJustTheRecordsThatItChanged(t *testing.T) {
	each(t, func(f *fixture) {
		run := f.staged()
		f.must(run.Commit(f.ctx, f.progress(run, task.RecordInDoubt, task.RecordFailed)))
		f.rest(run, task.CompletedWithErrors)
		all := ledger.Range{First: 1, Last: 100}
		f.must(f.steer(1, func(s *Steering) error {
			f.must(s.Record(ada, task.Restart, ""))
			_, err := s.Resolve(s.Steps[0], all, task.RecordFailed)
			f.must(err)
			_, err = s.Queue(s.Steps[0], all, task.RecordFailed)
			return err
		}))
		actions, err := f.Actions(f.ctx, 1)
		f.must(err)
		f.equal("records", actions[0].Records, "[{submit resolved as failed 1 1} {submit restarted after failing 2 1-2}]")
	})
}
