package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/engine/publish"
	"mdmbatch/internal/store"
)

// runCommand runs the step's command, at most once unless it is idempotent or has failed.
func (s *stepRun) runCommand(ctx context.Context) (result int, err error) {
	if _, err := s.settleLosses(ctx, s.step); err != nil {
		return 0, err
	}
	facts := &s.step.Facts
	switch {
	case facts.Command == store.CommandSucceeded:
		return 0, nil
	case facts.Command == store.CommandStarted && !s.plan.Spec.Idempotent:
		return 0, errors.New("its command is in doubt: the node stopped while it ran. Find out whether it did its work, say so with " +
			"`mdmbatch resolve --as succeeded` or `--as failed`, and restart the task. If running it twice is harmless, `mdmbatch restart --in-doubt` does that")
	}
	command, err := s.plan.Command(s.values)
	if err != nil {
		return 0, err
	}
	// Note the start first: after a crash, a command that was never noted is known not to have run.
	facts.Command = store.CommandStarted
	if err := s.db.Save(ctx, s.step); err != nil {
		return 0, err
	}
	// A stop lets the command finish, as it does a request. Only its timeout ends it.
	limited := ctx
	if limit := s.plan.Spec.Timeout; limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, limit, timedOut(limit))
		defer cancel()
	}
	result, err = deliver.Command(limited, command, s.commandLog())
	if facts.Command = ""; err != nil {
		return 0, errors.Join(s.db.Save(ctx, s.step), fmt.Errorf("%s: %w", filepath.Base(command.Args[0]), err))
	} else if result == 0 {
		facts.Command = store.CommandSucceeded
	}
	return result, nil // the end of the step stores that
}

func (s *stepRun) commandLog() string {
	return filepath.Join(s.state.Dir, s.plan.Spec.Name, publish.CommandLogFile)
}
