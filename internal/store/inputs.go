package store

import "fmt"

// noteInput notes the checksum of a staged file, and looks for an earlier task with the same. One that
// was cancelled or refused before it delivered anything does not count.
func (t *tx) noteInput(taskID int64, s *Staging) error {
	f := s.Facts
	if f.SHA256 == "" || s.Counts.Pending == 0 {
		return nil
	}
	if s.RefuseDuplicate {
		if err := t.store.dialect.serialize(t, outputLock); err != nil {
			return err
		}
	}
	earlier, err := list[int64](t, `SELECT i.task_id FROM task_input i WHERE i.sha256 = $1 AND i.step = $2 AND i.task_id <> $3 AND (
		SELECT o.task_definition_id = (SELECT task_definition_id FROM taskinstance WHERE task_id = $3)
			AND (s.succeeded + s.in_doubt > 0 OR s.pending > 0 AND (o.status <> 'Terminated' OR s.commit_no > 0 AND
				(SELECT active FROM task_run WHERE task_id = o.task_id)))
		FROM taskinstance o JOIN task_step s ON s.task_id = o.task_id AND s.step = i.step WHERE o.task_id = i.task_id)
		ORDER BY i.task_id DESC LIMIT 1`, f.SHA256, s.Step, taskID)
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		if f.DuplicateOf = earlier[0]; s.RefuseDuplicate {
			return fmt.Errorf("%s is the very file that task %d has taken (input.duplicate), so nothing was delivered. "+
				"To load it again all the same, run `mdmbatch set %d input.duplicate=allow` and restart the task", f.Input, earlier[0], taskID)
		}
	}
	return t.exec(`INSERT INTO task_input (task_id, step, sha256) VALUES ($1, $2, $3) ON CONFLICT (task_id, step) DO UPDATE SET sha256 = $3`, taskID, s.Step, f.SHA256)
}
