package publish

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
)

// Claim finds the task a place for its files, and makes it the task's own. That is the place it asks
// for or, if another task's files are there, a folder below it named by the task's id.
func Claim(ctx context.Context, run *store.Run, taskID int64, want plan.Output) (store.Output, error) {
	for attempt := 0; ; attempt++ {
		o := store.Output{Dir: want.Dir, Prefix: want.Prefix}
		if attempt == 1 {
			o.Dir = filepath.Join(o.Dir, fmt.Sprint(taskID))
		} else if attempt > 1 {
			o.Dir = filepath.Join(o.Dir, fmt.Sprintf("%d-%d", taskID, attempt))
		}
		dir, err := want.Roots.MakeDir(o.Dir)
		if err != nil {
			return store.Output{}, err
		}
		// The files may be those of a task in another database, or of one that was deleted.
		taken := slices.ContainsFunc([]string{SummaryFile, SucceededFile, FailedFile, InDoubtFile, PendingFile, ValidFile}, func(name string) bool {
			_, err := dir.Lstat(o.Prefix + name)
			return err == nil
		})
		_ = dir.Close()
		if taken {
			continue
		}
		if claimed, err := run.ClaimOutput(ctx, o); claimed || err != nil {
			return o, err
		}
	}
}
