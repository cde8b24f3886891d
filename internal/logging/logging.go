// Package logging writes the daemon's log: to stderr, to a rotated file, and
// for each chain to its activity log. Every line names an event.
package logging

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/DeRuina/timberjack"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"mdmbatch/config"
)

// log.file is rotated at this size, and so many old files are kept.
const (
	fileMegabytes = 100
	fileBackups   = 10
)

// Logs is the logger of one node.
type Logs struct {
	*zap.Logger
	level zap.AtomicLevel
	node  string
	file  *timberjack.Logger
}

// New logs to stderr, and also to cfg.File when that is set. An empty level means info.
func New(cfg config.Log, stderr io.Writer, node string) (*Logs, error) {
	level, err := zap.ParseAtomicLevel(cfg.Level)
	if err != nil {
		return nil, fmt.Errorf("log.level: %w: use debug, info, warn or error", err)
	}
	l := &Logs{level: level, node: node}
	text := cfg.Format == "text"
	out := zapcore.Lock(zapcore.AddSync(stderr))
	core := l.newCore(out, text || cfg.Format == "" && isTerminal(stderr), level)
	if cfg.File != "" {
		l.file = &timberjack.Logger{Filename: cfg.File, MaxSize: fileMegabytes, MaxBackups: fileBackups}
		// The file opens on the first write, and a bad path should stop the start.
		if _, err := l.file.Write(nil); err != nil {
			l.file.Close()
			return nil, fmt.Errorf("log.file %s cannot be written: %w: name a file in a writable folder", cfg.File, err)
		}
		core = zapcore.NewTee(core, l.newCore(zapcore.AddSync(l.file), text, level))
	}
	l.Logger = zap.New(core, zap.ErrorOutput(out))
	return l, nil
}

// SetLevel changes the level of this logger and of all made from it. A level
// that is not known leaves the old one in force.
func (l *Logs) SetLevel(level string) {
	if err := l.level.UnmarshalText([]byte(level)); err != nil {
		l.Warn("log.level is unchanged: use debug, info, warn or error", Event("log_level_refused"), zap.Error(err))
	}
}

// Slog returns a logger for River, of which only warnings and errors concern an operator.
func (l *Logs) Slog() *slog.Logger {
	warnings := zap.LevelEnablerFunc(func(level zapcore.Level) bool {
		return level >= zap.WarnLevel && l.level.Enabled(level)
	})
	core := l.With(Event("river")).WithOptions(zap.IncreaseLevel(warnings)).Core()
	return slog.New(zapslog.NewHandler(core, zapslog.AddStacktraceAt(slog.LevelError+1)))
}

// Close closes log.file. Lines are not buffered, so a killed process loses none.
func (l *Logs) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

func (l *Logs) newCore(w zapcore.WriteSyncer, text bool, level zapcore.LevelEnabler) zapcore.Core {
	cfg := zapcore.EncoderConfig{
		TimeKey:        "ts",
		LevelKey:       "level",
		MessageKey:     "msg",
		EncodeLevel:    zapcore.LowercaseLevelEncoder,
		EncodeTime:     zapcore.TimeEncoderOfLayout("2006-01-02T15:04:05.000Z07:00"),
		EncodeDuration: zapcore.StringDurationEncoder,
	}
	if text {
		cfg.EncodeLevel = zapcore.CapitalLevelEncoder
		cfg.EncodeTime = zapcore.TimeEncoderOfLayout(time.TimeOnly)
		cfg.ConsoleSeparator = "  "
		return eventCore{Core: zapcore.NewCore(zapcore.NewConsoleEncoder(cfg), w, level)}
	}
	core := zapcore.NewCore(zapcore.NewJSONEncoder(cfg), w, level)
	return eventCore{Core: core.With([]zap.Field{zap.String("node", l.node)})}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
