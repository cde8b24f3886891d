package home

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store/task"
)

// ReadActivity passes a task's lines of its chain's activity log to each. It reads the whole lines after
// offset, and returns where they end.
func (h *Home) ReadActivity(t task.Task, offset int64, each func(json.RawMessage)) (int64, error) {
	f, err := os.Open(logging.ActivityPath(h.Settings().Home, t.ProcessID))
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
		if json.Unmarshal(line, &fields) == nil && fields.TaskID == t.ID {
			each(line[:len(line)-1])
		}
	}
}

// RecentActivity returns a task's last lines from the end of its chain's activity log, and whether there
// may be earlier ones.
func (h *Home) RecentActivity(t task.Task, limit int) (lines []json.RawMessage, cut bool, err error) {
	const bytesRead = 2 << 20
	var offset int64
	if info, err := os.Stat(logging.ActivityPath(h.Settings().Home, t.ProcessID)); err == nil {
		offset = max(0, info.Size()-bytesRead)
	}
	_, err = h.ReadActivity(t, offset, func(line json.RawMessage) { lines = append(lines, line) })
	return lines[max(0, len(lines)-limit):], offset > 0 || len(lines) > limit, err
}

// LogActions writes the actions that are not yet logged to their tasks' logs.
func (h *Home) LogActions(ctx context.Context) error {
	h.mu.Lock()
	logs := h.logs
	h.mu.Unlock()
	settings := h.Settings()
	if logs == nil {
		// Outside a node, the caller has the terminal. A command that cannot write log.file still has the activity log.
		var err error
		logs, err = h.NewLogs(io.Discard)
		if err != nil {
			withoutFile := settings.Log
			withoutFile.File = ""
			logs, err = logging.New(withoutFile, io.Discard, settings.InstanceName)
			if err != nil {
				return err
			}
		}
		defer logs.Close()
	}
	return h.Store.LogActions(ctx, func(a task.Action, processID string) {
		log, done := logs.Task(settings.Home, a.TaskID, processID)
		defer done()
		fields := []zap.Field{
			logging.Event("task.action"), zap.String("verb", string(a.Verb)), zap.String("who", a.Who), zap.String("via", string(a.Via)), zap.Time("at", a.At),
		}
		if len(a.Records) > 0 {
			var records []string
			for _, some := range a.Records {
				records = append(records, some.Summary())
			}
			fields = append(fields, zap.Strings("records", records))
		}
		log.Info(a.Summary(), fields...)
	})
}
