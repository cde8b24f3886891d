package store

import (
	"context"
	"time"

	"mdmbatch/config"
)

// An Upload is the folder of a task's uploaded file.
type Upload struct {
	TaskID int64  `db:"task_id"`
	Folder string `db:"upload"`
}

// SpentUploads returns the uploads of tasks that are purged, or were cancelled longer ago than
// retention.failed. A task that is cancelled with records pending is never purged, but reads its file no more.
func (s *Store) SpentUploads(ctx context.Context, keep config.Retention) ([]Upload, error) {
	return list[Upload](s.read(ctx), `SELECT task_id, upload FROM taskinstance t WHERE upload IS NOT NULL AND (
		status = 'Terminated' AND ended_at < $1 OR (SELECT purge FROM task_run r WHERE r.task_id = t.task_id) = 2)`,
		s.dialect.timeValue(time.Now().Add(-keep.Failed)))
}

// SpareCopies returns a task's upload if the task is over, and the upload only stood in for a file that
// tasks can read where it is.
func (s *Store) SpareCopies(ctx context.Context, taskID int64) ([]Upload, error) {
	// The concatenation keeps the planner from going through all finished tasks by the index on status.
	return list[Upload](s.read(ctx), `SELECT t.task_id, t.upload FROM taskinstance t JOIN task_run r ON r.task_id = t.task_id
		WHERE t.task_id = $1 AND t.upload IS NOT NULL AND r.given_path IS NOT NULL AND t.status || '' IN ('Completed', 'Terminated')`, taskID)
}

// UploadFolders returns the folders of all uploads that a task still has.
func (s *Store) UploadFolders(ctx context.Context) ([]string, error) {
	return list[string](s.read(ctx), `SELECT upload FROM taskinstance WHERE upload IS NOT NULL`)
}

// ForgetUpload notes that a task's upload has been removed.
func (s *Store) ForgetUpload(ctx context.Context, taskID int64) error {
	return s.write(ctx, func(t *tx) error { return t.exec(`UPDATE taskinstance SET upload = NULL WHERE task_id = $1`, taskID) })
}
