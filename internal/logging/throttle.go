package logging

import (
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

// Throttled returns a function that logs an error as a warning, at most once in ten seconds. It is
// for what is tried again and again while something is down.
func Throttled(log *zap.Logger, msg, event string) func(error) {
	sometimes := &rate.Sometimes{Interval: 10 * time.Second}
	return func(err error) {
		sometimes.Do(func() { log.Warn(msg, Event(event), zap.Error(err)) })
	}
}
