package store

import (
	"errors"
	"sync"
	"testing"

	"mdmbatch/internal/store/task"
)

func (f *fixture) drop(key, chain string) int64 {
	f.t.Helper()
	id, err := f.InsertDrop(f.ctx, Drop{Key: key, Dir: "/d", Path: "/d/taken/" + key + "/a.csv"}, NewTask{DefinitionID: 80, ProcessID: chain, CreatedBy: "test"})
	f.must(err)
	return id
}

func TestDroppedFileGetsOneTaskEver(t *testing.T) {
	each(t, func(f *fixture) {
		var nodes sync.WaitGroup
		errs := make([]error, 4)
		for i := range errs {
			nodes.Go(func() {
				_, errs[i] = f.InsertDrop(f.ctx, Drop{Key: "k", Dir: "/d", Path: "/d/a"}, NewTask{DefinitionID: 80})
			})
		}
		nodes.Wait()
		f.must(errors.Join(errs...))
		run := f.admits(1)[0]
		f.must(run.SetDropPath(f.ctx, "/d/done/a"))
		f.equal("task for a file that has moved on", f.drop("k", ""), 0)
		f.rest(run, task.Completed)
		f.must(f.try(`DELETE FROM taskinstance`))
		f.equal("task for the file of a deleted task", f.drop("k", ""), 0)
	})
}

func TestDropPathHasOneOwner(t *testing.T) {
	each(t, func(f *fixture) {
		runs := f.admits(f.drop("a", ""), f.drop("b", ""))
		claims := func(run *Run, want bool) {
			f.t.Helper()
			claimed, err := run.ClaimDropPath(f.ctx, "/d/done/a.csv")
			f.must(err)
			f.equal("claimed", claimed, want)
		}
		claims(runs[0], true)
		claims(runs[0], true)
		claims(runs[1], false)
		f.must(runs[0].SetDropPath(f.ctx, "/d/done/a.csv"))
		claims(runs[1], false)
		f.rest(runs[1], task.Failed)
		_, err := runs[1].ClaimDropPath(f.ctx, "/d/failed/a.csv")
		f.equal("a claim after the run", err, ErrFenced)
	})
}

func TestCancelledDropsGetARun(t *testing.T) {
	each(t, func(f *fixture) {
		first, second := f.drop("a", "chain"), f.drop("b", "chain")
		f.must(f.set(task.User, first, task.Terminated))
		f.admits(first, second)
	})
}

func TestDropCancelledAtTheLastMomentRunsAgain(t *testing.T) {
	each(t, func(f *fixture) {
		id := f.drop("a", "")
		run := f.admits(id)[0]
		run.AgainIfCancelled = true
		f.must(f.set(task.User, id, task.Terminated))
		f.rest(run, task.Completed)
		f.rest(f.admits(id)[0], task.Stopped)
		f.equal("at rest", f.row(id).AtRest(), true)
	})
}
