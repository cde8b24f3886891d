package ops

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"mdmbatch/internal/logging"
)

// Activity passes a task's lines of its chain's activity log to each. With follow, it goes on until
// the task is at rest.
func (o *Ops) Activity(ctx context.Context, id int64, follow bool, each func(line json.RawMessage)) error {
	var offset int64
	// A task's last lines come just after its status, so it must be seen at rest twice.
	for wasAtRest := false; ; time.Sleep(200 * time.Millisecond) {
		t, err := o.Store.Task(ctx, id)
		if err != nil {
			return err
		}
		// With no daemon, nobody has yet logged what was done by SQL.
		if err := o.logActions(ctx); err != nil {
			return err
		}
		offset, err = readActivity(logging.ActivityPath(o.Config().Settings.Home, t.ProcessID), offset, id, each)
		if err != nil || !follow || wasAtRest && t.AtRest() {
			return err
		}
		wasAtRest = t.AtRest()
	}
}

// readActivity reads the whole lines after offset, and returns where they end.
func readActivity(path string, offset, id int64, each func(json.RawMessage)) (int64, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		} else if err != nil {
			return 0, err
		}
		offset += int64(len(line))
		var fields struct {
			TaskID int64 `json:"task_id"`
		}
		if json.Unmarshal(line, &fields) == nil && fields.TaskID == id {
			each(line[:len(line)-1])
		}
	}
}
