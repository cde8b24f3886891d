package store

import (
	"context"
	"database/sql"
	"errors"

	"mdmbatch/internal/task"
)

// An Admission is one round of giving tasks to nodes.
type Admission struct {
	// Self is preferred among nodes that are equally busy.
	Self task.Host
	// Only, if not 0, is the one task to admit, and Self the one node to take it.
	Only int64
	// Limit, if not 0, narrows the New tasks to the first so many that are due and next in their chains.
	Limit int
	// Enqueue inserts the River job that runs a task on a node, and returns its id.
	Enqueue func(ctx context.Context, tx *sql.Tx, taskID int64, nodeID string) (int64, error)
}

// Survey returns what Admit would decide, without taking its lock.
func (s *Store) Survey(ctx context.Context, a Admission) ([]task.Verdict, error) {
	scene, err := s.read(ctx).scene(a)
	return task.Admit(scene), err
}

// Admit gives every task that may start to a node.
func (s *Store) Admit(ctx context.Context, a Admission) (verdicts []task.Verdict, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := s.dialect.serialize(t, admissionLock); err != nil {
			return err
		}
		scene, err := t.scene(a)
		if err != nil {
			return err
		}
		verdicts = task.Admit(scene)
		for _, v := range verdicts {
			if v.Host != nil {
				if err := t.admit(v, a); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return verdicts, err
}

// NoteWaits writes why tasks wait, for those that are still as the verdicts found them.
func (s *Store) NoteWaits(ctx context.Context, verdicts []task.Verdict) error {
	return s.write(ctx, func(t *tx) error {
		for _, v := range verdicts {
			err := t.exec(`UPDATE taskinstance SET waiting_for = $2 WHERE task_id = (
				SELECT task_id FROM taskinstance WHERE task_id = $1 AND status = $3 {skipLocked})
				AND NOT EXISTS (SELECT 1 FROM task_run WHERE task_id = $1 AND job_id IS NOT NULL)`, v.ID, v.Wait, v.Status)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

const selectCandidate = `SELECT t.task_id, t.process_id, t.status, t.due_at, t.due_at <= {now} AS due,
	coalesce(r.active, FALSE) AS active, coalesce(t.waiting_for, '') AS waiting_for,
	EXISTS (SELECT 1 FROM alert WHERE instance_pk = t.task_id) AS has_comment,
	coalesce(a.task_id, t.task_id) AS ahead, coalesce(a.status, t.status) AS ahead_status
	FROM taskinstance t
	LEFT JOIN task_run r ON r.task_id = t.task_id
	LEFT JOIN taskinstance a ON a.task_id = (
		SELECT c.task_id FROM taskinstance c
		WHERE c.process_id = t.process_id AND c.status NOT IN ('Completed', 'Completed With Errors', 'Terminated')
		ORDER BY c.priority, c.task_definition_id, c.task_id LIMIT 1)
	WHERE r.job_id IS NULL AND `

func (t *tx) scene(a Admission) (s task.Scene, err error) {
	if a.Only != 0 {
		s.Hosts = []task.Host{a.Self}
		s.Candidates, err = list[task.Candidate](t, selectCandidate+`t.task_id = $1
			AND (r.active OR t.status IN ('New', 'Pending', 'In Progress', 'Stopping'))`, a.Only)
	} else {
		s.Candidates, err = t.candidates(a.Limit)
	}
	if err != nil || len(s.Candidates) == 0 {
		return s, err
	}
	if a.Only == 0 {
		s.Hosts, err = list[task.Host](t, `SELECT node_id, name, slots FROM node
			WHERE slots > 0 AND beat_ms > {nowMs} - timeout_ms / 2 ORDER BY node_id = $1 DESC, name`, a.Self.ID)
		if err != nil {
			return s, err
		}
	}
	// A task that was made New while its files waited for a node holds nothing: it waits for its turn,
	// and would keep the task ahead of it waiting too.
	s.Holders, err = list[task.Holder](t, `SELECT task_id, coalesce(node_id, '') AS node_id,
		(SELECT process_id FROM taskinstance WHERE task_id = r.task_id) AS process_id FROM task_run r
		WHERE active AND (job_id IS NOT NULL OR (SELECT status FROM taskinstance WHERE task_id = r.task_id) <> 'New')`)
	return s, err
}

// candidates returns the tasks that were under way, and then the New ones.
func (t *tx) candidates(limit int) ([]task.Candidate, error) {
	resumed, err := list[task.Candidate](t, selectCandidate+`t.task_id IN (
		SELECT task_id FROM task_run WHERE active
		UNION SELECT task_id FROM taskinstance WHERE status IN ('Pending', 'In Progress', 'Stopping'))
		AND t.status <> 'New' ORDER BY t.priority, t.task_id`)
	if err != nil {
		return nil, err
	}
	var fresh []task.Candidate
	if limit == 0 {
		fresh, err = list[task.Candidate](t, selectCandidate+`t.status = 'New' ORDER BY t.priority, t.task_id`)
	} else {
		fresh, err = list[task.Candidate](t, selectCandidate+`t.status = 'New' AND t.due_at <= {now} AND a.task_id = t.task_id
			AND EXISTS (SELECT 1 FROM alert WHERE instance_pk = t.task_id) ORDER BY t.priority, t.task_id LIMIT $1`, limit)
	}
	return append(resumed, fresh...), err
}

func (t *tx) admit(v task.Verdict, a Admission) error {
	// A task that a user is changing, or has just changed, waits for the next round.
	var id int64
	err := t.get(&id, `SELECT task_id FROM taskinstance WHERE task_id = $1 AND status = $2 {skipLocked}`, v.ID, v.Status)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	jobID, err := a.Enqueue(t.ctx, t.raw.Tx, id, v.Host.ID)
	if err != nil {
		return fromDB(err)
	}
	if err := t.ensureRun(id); err != nil {
		return err
	}
	status := v.Status
	if status == task.New {
		status = task.Pending
		// Someone has asked for this run, so MaxExceptionsAllowed counts from here.
		if err := t.exec(`UPDATE task_step SET forgiven = failed WHERE task_id = $1 AND staged`, id); err != nil {
			return err
		}
	}
	err = t.exec(`UPDATE task_run SET active = TRUE, job_id = $2, node_id = $3, status = $4 WHERE task_id = $1`, id, jobID, v.Host.ID, status)
	if err != nil || !status.WantsWork() {
		return err
	}
	return t.exec(`UPDATE taskinstance SET status = $2, node = $3, waiting_for = NULL, reason = NULL,
		started_at = coalesce(started_at, {now}), updated_at = {now}, ended_at = NULL WHERE task_id = $1`, id, status, v.Host.Name)
}
