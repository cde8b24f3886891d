//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// runTasks measures what a task costs apart from its records, and whether history adds to it.
func runTasks(ctx context.Context, r *rig, s *section) error {
	tasks := r.count(1000)
	history := r.count(100_000)
	type pair struct{ fresh, old *contender }
	var pairs []pair
	for _, db := range r.databases {
		enter := func(finished int) *contender {
			return s.enter(fmt.Sprintf("mdmbatch, %s, %d finished", db, finished), func(ctx context.Context) (sample, error) {
				return r.serveTasks(ctx, db, tasks, finished)
			})
		}
		pairs = append(pairs, pair{enter(0), enter(history)})
	}
	if err := s.measure(ctx); err != nil {
		return err
	}
	for _, p := range pairs {
		s.addFinding(p.fresh.name+": tasks/s", p.fresh.rate(), atLeast(100))
		s.addFinding(p.old.name+": tasks/s", p.old.rate(), atLeast(100))
		// "No slower" leaves 5% for the noise between two runs.
		s.compare(p.old, p.fresh, atLeast(0.95))
	}
	return nil
}

// serveTasks times a daemon from its start until it has completed the tasks that wait for it.
func (r *rig) serveTasks(ctx context.Context, db database, tasks, finished int) (sample, error) {
	h, err := r.newHome(ctx, db, nil)
	if err != nil {
		return sample{}, err
	}
	if finished > 0 {
		if err := h.addHistory(ctx, finished); err != nil {
			return sample{}, err
		}
	}
	if err := h.addTasks(ctx, tasks); err != nil {
		return sample{}, err
	}
	conn, err := connect(h.url)
	if err != nil {
		return sample{}, err
	}
	defer conn.Close()
	syscall.Sync()

	seen := r.target.expect(tasks, delayed(0))
	daemon, err := r.start(ctx, h.launch("serve"))
	if err != nil {
		return sample{}, err
	}
	defer daemon.kill()
	if err := daemon.await(func() (bool, error) {
		// Asking the database any earlier would take time from the daemon.
		if seen.applied.Load() < int64(tasks) {
			return false, nil
		}
		var completed int
		err := conn.QueryRowContext(ctx, `SELECT count(CASE status WHEN 'Completed' THEN 1 END) FROM taskinstance WHERE task_id > $1`, finished).Scan(&completed)
		return completed == tasks, err
	}); err != nil {
		return sample{}, err
	}
	elapsed := time.Since(daemon.began)
	result, err := daemon.drain()
	if err != nil {
		return sample{}, err
	}
	result.elapsed = elapsed
	return result.of(tasks, seen), seen.check(0)
}

// addTasks requests tasks by SQL, each with a file of one record.
func (h home) addTasks(ctx context.Context, tasks int) error {
	dir := filepath.Join(h.dir, "input")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for id := 1; id <= tasks; id++ {
		if err := writeFile(dir, fmt.Sprint(id, ".csv"), fmt.Sprintf("%s%d,%s\n", titleLine, id, entityType)); err != nil {
			return err
		}
	}
	return execSQL(ctx, h.url, series(tasks)+`INSERT INTO task_request (task_name, description)
		SELECT '`+definition+`', '<File>' || i || '.csv</File>' FROM n`)
}

// addHistory writes the rows that completed tasks leave behind, as if none had been purged yet.
func (h home) addHistory(ctx context.Context, tasks int) error {
	return execSQL(ctx, h.url,
		series(tasks)+`INSERT INTO taskinstance (task_definition_id, status, total, succeeded, started_at, ended_at)
			SELECT task_definition_id, 'Completed', 1, 1, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP
			FROM n, taskdefinition WHERE task_name = '`+definition+`'`,
		`INSERT INTO alert (instance_pk, description) SELECT task_id, '<File>old.csv</File>' FROM taskinstance`,
		`INSERT INTO task_run (task_id, run_key, output_dir, output_prefix) SELECT task_id, 'run-' || task_id, 'logs/' || task_id, '' FROM taskinstance`,
		`INSERT INTO task_step (task_id, step, position, staged, total, succeeded) SELECT task_id, 'submit', 0, TRUE, 1, 1 FROM taskinstance`)
}
