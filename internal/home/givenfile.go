package home

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/store"
)

// TieToFile ties a new task to the bytes that its file holds now, by their checksum: the task fails rather
// than send others. With keepCopy it also gets a copy, so that it can send them whatever becomes of the file.
// A file that is not there yet is read when the task starts.
func (h *Home) TieToFile(n *store.NewTask, comment string, keepCopy bool) error {
	settings := h.Settings()
	path := plan.CommentFile(comment, settings)
	if path == "" {
		return nil
	}
	f, err := plan.InputRoots(settings).Open(path)
	if err != nil {
		return nil // If it still cannot be read when the task starts, the task says why.
	}
	defer f.Close()
	before, err := f.Stat()
	if err != nil {
		return err
	}
	n.GivenSHA256, err = stage.Checksum(f)
	if err != nil {
		return fmt.Errorf("cannot read %s, so no task was submitted: %w", path, err)
	}
	n.GivenPath = path
	var kept *Upload
	if keepCopy {
		kept = h.NewUpload(filepath.Base(path))
		// Where there is no room or no right to make a copy, the checksum alone keeps the promise.
		if _, err := f.Seek(0, io.SeekStart); err != nil || copyOpenFile(f, kept.Path) != nil {
			kept.Discard()
			kept = nil
		}
	}
	if err := checkUnchanged(f, before); err != nil {
		kept.Discard()
		return fmt.Errorf("no task was submitted for %s: %w", path, err)
	}
	n.Upload = kept.Folder()
	return nil
}

// RemoveSpareCopy removes the copy that TieToFile made, if the task is over. It follows each run.
func (h *Home) RemoveSpareCopy(ctx context.Context, taskID int64) error {
	spare, err := h.Store.SpareCopies(ctx, taskID)
	if err != nil {
		return err
	}
	return h.removeUploads(ctx, spare)
}
