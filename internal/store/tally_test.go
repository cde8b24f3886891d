package store

import (
	"errors"
	"testing"

	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

// tallied checks the tally against the failure rows, of which it expects so many.
func (f *fixture) tallied(when string, want int64) {
	f.t.Helper()
	const (
		rows  = `SELECT task_id, step, outcome, reason_code, count(*), min(record_no) FROM task_failure WHERE NOT queued GROUP BY 1, 2, 3, 4`
		tally = `SELECT task_id, step, outcome, reason_code, records, first_record FROM task_tally`
	)
	f.equal(when, []int64{
		f.number(`SELECT coalesce(sum(records), 0) FROM task_tally`),
		f.number(`SELECT count(*) FROM (` + rows + ` EXCEPT ` + tally + `) x`), f.number(`SELECT count(*) FROM (` + tally + ` EXCEPT ` + rows + `) x`),
	}, []int64{want, 0, 0})
}

func TestTheTallyFollowsTheFailures(t *testing.T) {
	each(t, func(f *fixture) {
		runs, _ := f.admit(Admission{Only: f.add("", 100)})
		run, part, all := runs[0], staging(), ledger.Range{First: 1, Last: 1 << 62}
		part.First, part.Facts = false, nil
		f.must(errors.Join(run.Stage(f.ctx, part), run.Stage(f.ctx, part)))
		f.tallied("a block that is staged twice", 1)
		f.must(run.Discard(f.ctx))
		f.tallied("discarded", 0)
		f.must(run.Stage(f.ctx, staging()))
		p := f.progress(run, task.RecordFailed, task.RecordInDoubt)
		f.must(errors.Join(run.Commit(f.ctx, p), run.Commit(f.ctx, p)))
		f.tallied("a repeated commit", 3)

		steer := func(change func(s *Steering, step *Step) error) {
			f.must(f.steer(run.taskID, func(s *Steering) error { return errors.Join(change(s, s.Steps[0]), s.SaveStep(s.Steps[0])) }))
		}
		steer(func(s *Steering, step *Step) error { _, err := s.Queue(step, all, task.RecordInDoubt); return err })
		f.tallied("queued", 2)
		f.must(run.RestoreDoubts(f.ctx))
		f.tallied("in doubt again", 3)
		steer(func(s *Steering, step *Step) error { _, err := s.Resolve(step, all, task.RecordFailed); return err })
		f.tallied("resolved", 3)
		steer(func(s *Steering, step *Step) error { return s.Filter(step, 3) })
		f.tallied("filtered", 2)
	})
}
