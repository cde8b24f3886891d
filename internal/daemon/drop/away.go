package drop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// PutAway moves a task's file to done/ or failed/, as the status asks. It can be repeated after a
// crash at any point. It returns the file's new path, or "" if the file stays.
func PutAway(ctx context.Context, run *store.Run, taskID int64, status task.Status) (string, error) {
	d, err := run.Drop(ctx)
	if err != nil {
		return "", err
	}
	// If the file is gone and a next path is claimed, a crash came between the move and its record.
	if _, err := os.Lstat(d.Path); errors.Is(err, fs.ErrNotExist) && d.Next != "" {
		if err := arrived(ctx, run, d, d.Next); err != nil {
			return "", err
		}
		d.Path = d.Next
	}
	var dir string
	switch {
	case status.Completed():
		dir = filepath.Join(d.Dir, doneDir)
	case status == task.Failed, status == task.Terminated:
		dir = filepath.Join(d.Dir, failedDir)
	}
	if dir == "" || strings.HasPrefix(d.Path, dir+string(filepath.Separator)) {
		return "", nil
	}
	if _, err := os.Lstat(d.Path); err != nil {
		return "", err
	}
	to, err := claim(ctx, run, taskID, dir, filepath.Base(d.Path))
	if err != nil {
		return "", err
	}
	if err := rename(d.Path, to); err != nil {
		return "", err
	}
	return to, arrived(ctx, run, d, to)
}

// claim finds a free path in dir: the file's name or, failing that, the same in a folder named by the
// task's id. The name stays, since it chooses the reader after a restart.
func claim(ctx context.Context, run *store.Run, taskID int64, dir, name string) (string, error) {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return "", err
	}
	for attempt := 0; ; attempt++ {
		below := ""
		if attempt == 1 {
			below = fmt.Sprint(taskID)
		} else if attempt > 1 {
			below = fmt.Sprintf("%d-%d", taskID, attempt)
		}
		if info, err := os.Stat(filepath.Join(dir, below)); err == nil && !info.IsDir() {
			continue
		}
		path := filepath.Join(dir, below, name)
		_, err := os.Lstat(path)
		if err == nil {
			continue
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		// The database decides between tasks that want the same path. It also refuses one to which another
		// task has just moved its file.
		claimed, err := run.ClaimDropPath(ctx, path)
		if err != nil {
			return "", err
		}
		if claimed {
			return path, os.MkdirAll(filepath.Dir(path), dirMode)
		}
	}
}

// arrived ends a move. The folder that the file had to itself goes, if it is empty.
func arrived(ctx context.Context, run *store.Run, d store.Drop, at string) error {
	if own := filepath.Dir(d.Path); filepath.Dir(own) != d.Dir {
		_ = os.Remove(own)
	}
	return run.SetDropPath(ctx, at)
}
