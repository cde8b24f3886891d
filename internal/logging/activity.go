package logging

import (
	"fmt"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// ActivityPath returns the path of a chain's activity log.
func ActivityPath(home, processID string) string {
	return filepath.Join(home, "logs", processID, processID+"_Activity.log")
}

// Task returns the logger of one task. Its lines at info and above also go to
// the chain's activity log, as JSON, whatever log.level and log.format say.
// Call done after the last line.
func (l *Logs) Task(home string, taskID int64, processID string) (log *zap.Logger, done func()) {
	ids := []zap.Field{zap.Int64("task_id", taskID), zap.String("process_id", processID)}
	log = l.With(ids...)
	file, err := openActivity(home, processID)
	if err != nil {
		log.Warn("the task goes on without an activity log", Event("activity_log_failed"), zap.Error(err))
		return log, func() {}
	}
	activity := l.newCore(file, false, zap.InfoLevel).With(ids)
	log = log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewTee(core, activity)
	}))
	return log, func() { file.Close() }
}

func openActivity(home, processID string) (*os.File, error) {
	// A process id comes from a task row, and must not choose the folder.
	if !filepath.IsLocal(processID) || filepath.Base(processID) != processID {
		return nil, fmt.Errorf("process_id %q is not a plain name", processID)
	}
	path := ActivityPath(home, processID)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
}
