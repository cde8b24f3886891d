package ops

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"go.uber.org/zap"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

type operatorKey struct{}

// As returns a context whose changes to tasks are recorded as this operator's. Under any other
// context they are those of the user of this process, on the command line.
func As(ctx context.Context, by task.Operator) context.Context {
	return context.WithValue(ctx, operatorKey{}, by)
}

func operatorOf(ctx context.Context) task.Operator {
	if by, ok := ctx.Value(operatorKey{}).(task.Operator); ok {
		return by
	}
	by := task.Operator{Who: UserName(), Via: task.ViaCommandLine}
	// Several people may share the account of a service.
	if person := os.Getenv("SUDO_USER"); person != "" && person != by.Who {
		by.Who = fmt.Sprintf("%s as %s", person, by.Who)
	}
	return by
}

// act is the way by which every verb changes a task. Who did what is stored in the transaction of the
// change, and then logged. The detail must hold no secret and no value of a record.
func (o *Ops) act(ctx context.Context, id int64, verb task.Verb, detail string, change func(*store.Steering) error) (task.Task, error) {
	t, err := o.Store.Steer(ctx, id, func(s *store.Steering) error {
		if err := s.Record(operatorOf(ctx), verb, detail); err != nil {
			return err
		}
		return change(s)
	})
	if err != nil {
		return t, err
	}
	// The change is made, so it must not be reported as failed. A line that cannot be written now is
	// written by a daemon, or by the next command.
	_ = o.logActions(ctx)
	return t, nil
}

// logActions writes the actions that are not yet logged to their tasks' logs.
func (o *Ops) logActions(ctx context.Context) error {
	o.mu.Lock()
	logs := o.logs
	o.mu.Unlock()
	settings := &o.Config().Settings
	if logs == nil {
		// Outside a node, the caller has the terminal. A command that cannot write log.file still has the activity log.
		var err error
		if logs, err = o.NewLogs(io.Discard); err != nil {
			withoutFile := settings.Log
			withoutFile.File = ""
			if logs, err = logging.New(withoutFile, io.Discard, settings.InstanceName); err != nil {
				return err
			}
		}
		defer logs.Close()
	}
	return o.Store.LogActions(ctx, func(a task.Action, processID string) {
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

// followActions is a daemon's duty to log what is done by SQL, which no command is there to log.
func (o *Ops) followActions(ctx context.Context, logs *logging.Logs) {
	complain := logging.Throttled(logs.Logger, "cannot log what operators have done; trying again", "database.waiting")
	for {
		if err := o.logActions(ctx); err != nil && ctx.Err() == nil {
			complain(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// A TaskWithActions is a task with all that has been done to it, oldest first.
type TaskWithActions struct {
	task.Task
	Actions []task.Action `json:"actions"`
}

// WithActions adds to a task what has been done to it.
func (o *Ops) WithActions(ctx context.Context, t task.Task) (TaskWithActions, error) {
	actions, err := o.Store.Actions(ctx, t.ID)
	return TaskWithActions{t, actions}, err
}
