package deliver

import (
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/problem"
	"mdmbatch/submitter"
)

// CatchPanic turns a panic of work, as in a program's own reader or writer, into an error that fails just
// one task. It covers only the goroutine that calls it.
func CatchPanic(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = reportPanic(log, "the program", &submitter.Panic{Value: value, Place: problem.PanicPlace(), Stack: debug.Stack()})
		}
	}()
	return work()
}

// reportPanic logs the stack of a panic, and returns the task's reason. The place shows whose code is at fault.
func reportPanic(log *zap.Logger, part string, p *submitter.Panic) error {
	log.Error("panic", logging.Event("task.panic"), zap.ByteString("stack", p.Stack))
	return problem.Errorf("%s panicked at %s (%v). The log has the stack. Have that code corrected, and restart the task",
		part, p.Place, problem.Quote(fmt.Sprint(p.Value)))
}
