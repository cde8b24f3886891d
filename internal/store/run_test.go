package store

import (
	"errors"
	"testing"

	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

func TestTheFence(t *testing.T) {
	each(t, func(f *fixture) {
		for name, move := range map[string]func(*Run) error{
			"Abandon": func(r *Run) error { return f.Abandon(f.ctx, r.jobID) },
			"Rest":    func(r *Run) error { _, err := r.Rest(f.ctx, task.Stopped, nil); return err },
			"Retire": func(*Run) error {
				_, _, retireErr := f.Retire(f.ctx, host)
				_, err := f.Join(f.ctx, host)
				return errors.Join(retireErr, err)
			},
		} {
			old := f.staged()
			p := f.progress(old, task.RecordSucceeded)
			f.must(move(old))
			successor := f.admits(old.taskID)[0]
			_, stateErr := old.State(f.ctx)
			_, restErr := old.Rest(f.ctx, task.Completed, nil)
			_, claimErr := old.ClaimOutput(f.ctx, Output{Dir: "/x"})
			for i, err := range []error{stateErr, restErr, claimErr, old.Commit(f.ctx, p), old.Stage(f.ctx, staging()), old.Discard(f.ctx), old.Save(f.ctx, &Step{Name: step})} {
				if !errors.Is(err, ErrFenced) {
					f.t.Errorf("after %s, call %d: %v", name, i, err)
				}
			}
			f.equal(name, f.row(old.taskID).Counts, staging().Counts)
			f.must(successor.Commit(f.ctx, p))
			f.rest(successor, task.Failed)
		}
	})
}

func TestRetireSparesANodeThatHasBeaten(t *testing.T) {
	each(t, func(f *fixture) {
		run := f.staged()
		joined, err := f.Join(f.ctx, Node{ID: "n2", Name: host.Name})
		f.equal("a second of the name", []any{joined, err}, []any{false, nil})
		nodes, err := f.Nodes(f.ctx)
		f.must(err)
		f.equal("tasks, silent", []any{nodes[0].Tasks, nodes[0].Silent()}, []any{1, false})

		stale := nodes[0]
		stale.BeatMs--
		retired, _, err := f.Retire(f.ctx, stale)
		f.equal("by an old beat", []any{retired, err}, []any{false, nil})
		jobs, err := f.Jobs(f.ctx, host.ID)
		f.equal("jobs", []any{jobs, err}, []any{[]int64{run.jobID}, nil})

		retired, tasks, err := f.Retire(f.ctx, nodes[0])
		f.equal("by the last beat", []any{retired, tasks, err}, []any{true, []int64{run.taskID}, nil})
		member, err := f.Beat(f.ctx, host)
		f.equal("beat", []any{member, err}, []any{false, nil})
		row := f.row(run.taskID)
		f.equal("task", []any{row.Status, row.Active, row.WaitingFor}, []any{task.InProgress, true, "a node to take it over"})
		f.admits()
	})
}

// The reply to a commit may be lost, so each write may come twice.
func TestARepeatedWriteChangesNothing(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.add("", 100)
		run := f.admits(id)[0]
		stored := func() []any {
			steps, err := run.Steps(f.ctx)
			f.must(err)
			all := []any{f.row(id).Counts, f.row(id).Status}
			for _, s := range steps {
				all = append(all, *s)
			}
			for _, table := range []string{"task_block", "task_failure", "task_capture"} {
				all = append(all, f.number(`SELECT count(*) FROM `+table))
			}
			return all
		}
		twice := func(what string, write func() error) {
			f.must(write())
			once := stored()
			f.must(write())
			f.equal(what, stored(), once)
		}
		first, last := staging(), staging()
		first.Facts, last.First, last.Block, last.Rejects = nil, false, Block{}, nil
		twice("first block", func() error { return run.Stage(f.ctx, first) })
		twice("last block", func() error { return run.Stage(f.ctx, last) })
		p := f.progress(run, task.RecordSucceeded, task.RecordInDoubt)
		twice("commit", func() error { return run.Commit(f.ctx, p) })
		f.equal("counts", f.row(id).Counts, task.Counts{Total: 3, Succeeded: 1, Failed: 1, InDoubt: 1})

		before := stored()
		f.must(run.Stage(f.ctx, staging()))
		f.must(run.Discard(f.ctx))
		f.equal("staging a staged step", stored(), before)
	})
}

func TestACommitOutOfTurnIsRefused(t *testing.T) {
	each(t, func(f *fixture) {
		run := f.staged()
		f.must(run.Commit(f.ctx, f.progress(run)))
		for _, spoil := range []func(*Progress){
			func(p *Progress) { p.CommitNo++ },
			func(p *Progress) { p.CommitNo-- },
			func(p *Progress) { p.Step = "other" },
		} {
			p := f.progress(run, task.RecordSucceeded)
			spoil(p)
			f.refused(run.Commit(f.ctx, p), "does not follow")
		}
	})
}

func TestAnUnfinishedStagingIsDiscarded(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.add("", 100)
		run, half := f.admits(id)[0], staging()
		half.Facts = nil
		f.must(run.Stage(f.ctx, half))
		f.must(run.Stage(f.ctx, Staging{Step: step, First: true, Facts: &Facts{}}))
		f.equal("counts", f.row(id).Counts, task.Counts{})
		f.equal("rows", f.number(`SELECT (SELECT count(*) FROM task_block) + (SELECT count(*) FROM task_failure)`), 0)
	})
}

func TestAnOutputHasOneOwner(t *testing.T) {
	each(t, func(f *fixture) {
		a, b := f.staged(), f.staged()
		for _, c := range []struct {
			run    *Run
			prefix string
			want   bool
		}{{a, "", true}, {a, "", true}, {b, "", false}, {b, "b-", true}} {
			claimed, err := c.run.ClaimOutput(f.ctx, Output{Dir: "/out", Prefix: c.prefix})
			f.equal("claim", []any{claimed, err}, []any{c.want, nil})
		}
	})
}

func TestQueueAndResolve(t *testing.T) {
	each(t, func(f *fixture) {
		run, all := f.staged(), ledger.Range{First: 1, Last: 1 << 62}
		f.must(run.Commit(f.ctx, f.progress(run, task.RecordFailed, task.RecordInDoubt)))
		f.rest(run, task.CompletedWithErrors)
		f.must(f.steer(run.taskID, func(s *Steering) error {
			s.Steps[0].Pass++
			queued, queueErr := s.Queue(s.Steps[0], all, task.RecordFailed)
			resolved, err := s.Resolve(s.Steps[0], all, task.RecordFailed)
			f.equal("queued, resolved", []int64{queued, resolved}, []int64{1, 1})
			return errors.Join(queueErr, err, s.SaveStep(s.Steps[0]))
		}))
		f.equal("counts", f.row(run.taskID).Counts, task.Counts{Total: 3, Failed: 2, Pending: 1})
		f.equal("pass", f.number(`SELECT pass FROM task_failure WHERE queued`), 2)

		trail, err := f.BlockTrail(f.ctx, run.taskID)
		f.must(err)
		f.equal("trail", trail, []BlockState{{Step: step, Block: Block{No: 1, First: 1, Last: 3}, Failed: 2, Queued: true}})
		groups, err := f.FailureGroups(f.ctx, run.taskID)
		f.must(err)
		f.equal("groups", []any{len(groups), groups[0].Code}, []any{2, "RESOLVED"})
		rows, err := f.GroupFailures(f.ctx, run.taskID, groups[1], 0, 0)
		f.must(err)
		f.equal("rows", []any{len(rows), rows[0].Reason}, []any{1, "a\uFFFD\uFFFD"})
		tasks, err := f.Tasks(f.ctx, task.Filter{Status: task.CompletedWithErrors, Limit: 5})
		f.equal("tasks", []any{len(tasks), err}, []any{1, nil})
	})
}
