package deliver

import (
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/problem"
)

// CatchPanic turns a panic of work, as in a program's own reader or writer, into an error that fails just
// one task. It covers only the goroutine that calls it.
func CatchPanic(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = reportPanic(log, value, debug.Stack())
		}
	}()
	return work()
}

// reportPanic logs where a panic arose, and returns the task's reason.
func reportPanic(log *zap.Logger, value any, stack []byte) error {
	log.Error("panic", logging.Event("task.panic"), zap.ByteString("stack", stack))
	return problem.Errorf("mdmbatch has a fault (%v). The log has the details", problem.Quote(fmt.Sprint(value)))
}
