package logging

import (
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const eventKey = "event"

// Event names what a line reports. Scripts match on it, so it stays the same
// when the message is reworded. A line without one has the event "message".
func Event(name string) zap.Field { return zap.String(eventKey, name) }

// eventCore sees to it that every line has an event.
type eventCore struct {
	zapcore.Core
	hasEvent bool
}

func (c eventCore) With(fields []zap.Field) zapcore.Core {
	return eventCore{c.Core.With(fields), c.hasEvent || slices.ContainsFunc(fields, isEvent)}
}

func (c eventCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c eventCore) Write(entry zapcore.Entry, fields []zap.Field) error {
	if !c.hasEvent && !slices.ContainsFunc(fields, isEvent) {
		fields = append(slices.Clip(fields), Event("message"))
	}
	return c.Core.Write(entry, fields)
}

func isEvent(f zap.Field) bool { return f.Key == eventKey }
