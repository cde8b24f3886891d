package store

import (
	"context"

	"mdmbatch/internal/store/task"
)

// A Drop is a file that was taken from a drop folder.
type Drop struct {
	// Key is the name of the file's own folder below taken/. It stays when the file moves on or its
	// task is deleted, so that the file never gets a second task.
	Key string `db:"drop_key"`
	// Dir is the drop folder.
	Dir string `db:"dir"`
	// Path is where the file is. If it is not there, it is at Next.
	Path string `db:"path"`
	Next string `db:"next_path"`
}

// InsertDrop adds the task of a file and returns its id, or 0 if the file has had one.
func (s *Store) InsertDrop(ctx context.Context, d Drop, n NewTask) (id int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		added, err := t.count(`INSERT INTO task_drop (drop_key, dir, path) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, d.Key, s.stored(d.Dir), s.stored(d.Path))
		if err != nil || added == 0 {
			return err
		}
		if id, err = t.insertTask(n); err != nil {
			return err
		}
		// Cancelling makes this row active, so that a node moves the file even if the task never ran.
		if err := t.ensureRun(id); err != nil {
			return err
		}
		return t.exec(`UPDATE task_drop SET task_id = $2 WHERE drop_key = $1`, d.Key, id)
	})
	return id, err
}

// HasDrop reports whether the file with this key has had a task.
func (s *Store) HasDrop(ctx context.Context, key string) (has bool, err error) {
	err = s.read(ctx).get(&has, `SELECT EXISTS (SELECT 1 FROM task_drop WHERE drop_key = $1)`, key)
	return has, err
}

// Drop returns the file of a task that came from a drop folder.
func (r *Run) Drop(ctx context.Context) (Drop, error) {
	return retry(ctx, r, func() (d Drop, err error) {
		err = r.store.read(ctx).get(&d, `SELECT drop_key, dir, path, coalesce(next_path, '') AS next_path FROM task_drop WHERE task_id = $1`, r.taskID)
		d.Dir, d.Path, d.Next = r.store.local(d.Dir), r.store.local(d.Path), r.store.local(d.Next)
		return d, err
	})
}

// ClaimDropPath notes where the task's file is about to go. It reports false if another task has that
// path, even one whose file is gone: restarted, that task would read this one's file.
func (r *Run) ClaimDropPath(ctx context.Context, path string) (claimed bool, err error) {
	err = r.write(ctx, func(t *tx, _ task.Status) error {
		if err := r.store.dialect.serialize(t, outputLock); err != nil {
			return err
		}
		n, err := t.count(`UPDATE task_drop SET next_path = $2 WHERE task_id = $1
			AND NOT EXISTS (SELECT 1 FROM task_drop WHERE (path = $2 OR next_path = $2) AND task_id <> $1)`, r.taskID, r.store.stored(path))
		claimed = n > 0
		return err
	})
	return claimed, err
}

// SetDropPath notes where the task's file now is.
func (r *Run) SetDropPath(ctx context.Context, path string) error {
	return r.write(ctx, func(t *tx, _ task.Status) error {
		return t.exec(`UPDATE task_drop SET path = $2, next_path = NULL WHERE task_id = $1`, r.taskID, r.store.stored(path))
	})
}
