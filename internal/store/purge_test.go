package store

import (
	"errors"
	"sync"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
)

var keepNothing = config.Retention{Succeeded: -time.Hour, Failed: -time.Hour}

// ended returns a task whose first records have the outcomes, and that has the status.
func (f *fixture) ended(status task.Status, outcomes ...task.Outcome) int64 {
	run := f.staged()
	f.must(run.Commit(f.ctx, f.progress(run, outcomes...)))
	if status == task.Terminated {
		f.must(f.set(task.User, run.taskID, status))
	}
	f.rest(run, status)
	return run.taskID
}

func (f *fixture) kept(id int64) bool {
	return f.number(`SELECT (SELECT count(*) FROM task_block WHERE task_id = $1) + (SELECT count(*) FROM task_failure WHERE task_id = $1)
		+ (SELECT count(*) FROM task_capture WHERE task_id = $1)`, id) > 0
}

func TestPurgeTakesOnlyWhatIsResolvedAndExpired(t *testing.T) {
	each(t, func(f *fixture) {
		const ok = task.RecordSucceeded
		completed, withErrors := f.ended(task.Completed, ok, ok), f.ended(task.CompletedWithErrors, ok, task.RecordFailed)
		republished := f.ended(task.CompletedWithErrors, ok, ok)
		f.must(f.steer(republished, (*Steering).Republish))
		outOfDate := f.staged()
		f.must(outOfDate.Commit(f.ctx, f.progress(outOfDate, ok, ok)))
		_, err := outOfDate.Rest(f.ctx, task.CompletedWithErrors, errors.New("step send is out of date"))
		f.must(err)
		unresolved := []int64{republished, outOfDate.taskID, f.ended(task.CompletedWithErrors, ok, task.RecordInDoubt), f.ended(task.Terminated, ok), f.ended(task.Failed, ok, ok)}
		for _, c := range []struct {
			keep config.Retention
			want []int64
		}{
			{config.Retention{Succeeded: time.Hour, Failed: time.Hour}, nil},
			{config.Retention{Succeeded: -time.Hour, Failed: time.Hour}, []int64{completed}},
			{keepNothing, []int64{withErrors}},
			{keepNothing, nil},
		} {
			purged, err := f.Purge(f.ctx, c.keep, 100)
			f.equal("purged", []any{purged, err}, []any{c.want, nil})
		}
		f.equal("records, total", []any{f.kept(completed), f.kept(withErrors), f.row(completed).Total}, []any{false, false, 3})
		for _, id := range unresolved {
			f.equal("unresolved is kept", f.kept(id), true)
		}
	})
}

func TestPurgeCannotRaceARestart(t *testing.T) {
	each(t, func(f *fixture) {
		errPurged := errors.New("purged")
		for round := range 30 {
			id := f.ended(task.CompletedWithErrors, task.RecordFailed, task.RecordFailed)
			var wg sync.WaitGroup
			var purgeErr error
			purge := func() { _, purgeErr = f.Purge(f.ctx, keepNothing, 100) }
			// The purge starts before the restart, or while the restart holds its lock.
			if round%2 == 0 {
				wg.Go(purge)
			}
			err := f.steer(id, func(s *Steering) error {
				if round%2 == 1 {
					wg.Go(purge)
				}
				if s.Purged {
					return errPurged
				}
				_, err := s.Queue(s.Steps[0], ledger.Range{First: 1, Last: 3}, task.RecordFailed)
				return errors.Join(err, s.SaveStep(s.Steps[0]), s.SetStatus(task.New))
			})
			wg.Wait()
			f.must(purgeErr)
			if !errors.Is(err, errPurged) {
				f.must(err)
			}
			f.equal("kept if and only if restarted", f.kept(id), err == nil)
		}
	})
}
