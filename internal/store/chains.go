package store

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

// RunMark stands between a chain's name and its number in the process id of each chain but the first
// of that name: night, night.run2, night.run3.
const RunMark = ".run"

// A ChainTask is a task of a new chain. Its comment may depend on the process id.
type ChainTask struct {
	NewTask
	CommentFor func(processID string) (string, error)
}

// InsertChain adds tasks in one transaction, under a process id that no task has had. An empty name
// stands for the id of the first task.
func (s *Store) InsertChain(ctx context.Context, name string, tasks []ChainTask) (processID string, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := s.dialect.serialize(t, admissionLock); err != nil {
			return err
		}
		for i, n := range tasks {
			id, err := t.insertTask(n.NewTask)
			if err == nil && i == 0 {
				processID, err = t.freeProcessID(cmp.Or(name, strconv.FormatInt(id, 10)), id)
			}
			if err != nil {
				return err
			}
			comment, err := n.CommentFor(processID)
			if err != nil {
				return err
			}
			if err := t.exec(`UPDATE taskinstance SET process_id = $2 WHERE task_id = $1`, id, processID); err != nil {
				return err
			}
			if err := t.exec(`UPDATE alert SET description = $2 WHERE instance_pk = $1`, id, comment); err != nil {
				return err
			}
		}
		return nil
	})
	return processID, err
}

func (t *tx) freeProcessID(name string, except int64) (string, error) {
	last, err := t.lastRun(name, except)
	return runID(name, last+1), err
}

func runID(name string, run int) string {
	if run <= 1 {
		return name
	}
	return name + RunMark + strconv.Itoa(run)
}

// lastRun returns the number of the newest chain of a name, or 0. One task is left out of account.
func (t *tx) lastRun(name string, except int64) (last int, err error) {
	ids, err := list[string](t, `SELECT DISTINCT process_id FROM taskinstance
		WHERE (process_id = $1 OR substr(process_id, 1, $2) = $3) AND task_id <> $4`, name, len(name+RunMark), name+RunMark, except)
	for _, id := range ids {
		if id == name {
			last = max(last, 1)
		} else if n, err := strconv.Atoi(id[len(name+RunMark):]); err == nil {
			last = max(last, n)
		}
	}
	return last, err
}

// FindChain returns the process id of the newest chain of a name. NAME.run1 is the first.
func (s *Store) FindChain(ctx context.Context, name string) (string, error) {
	first, wantsFirst := strings.CutSuffix(name, RunMark+"1")
	last, err := s.read(ctx).lastRun(first, 0)
	if err == nil && last == 0 {
		err = problem.NotFound.Errorf("no task has the process id %s. taskchain.txt in the home lists those that runbatch has made", name)
	}
	if wantsFirst {
		return first, err
	}
	return runID(name, last), err
}

// Chain returns the tasks of a process id, in the order in which they run.
func (s *Store) Chain(ctx context.Context, processID string) ([]task.Task, error) {
	return s.read(ctx).tasks(`WHERE t.process_id = $1 ORDER BY t.priority, t.task_definition_id, t.task_id`, processID)
}
