package logging

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mdmbatch/config"
)

func start(t *testing.T, cfg config.Log) (*Logs, *bytes.Buffer) {
	t.Helper()
	var stderr bytes.Buffer
	logs, err := New(cfg, &stderr, "node1")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { logs.Close() })
	return logs, &stderr
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantLines compares JSON lines with "level event task_id process_id".
func wantLines(t *testing.T, log string, want ...string) {
	t.Helper()
	var got []string
	for text := range strings.Lines(log) {
		var line struct {
			TS                      time.Time
			Level, Event, Msg, Node string
			TaskID                  json.Number `json:"task_id"`
			ProcessID               string      `json:"process_id"`
		}
		err := json.Unmarshal([]byte(text), &line)
		if err != nil || line.TS.IsZero() || line.Msg == "" || line.Node != "node1" || strings.Count(text, `"event"`) != 1 {
			t.Errorf("bad line (%v): %s", err, text)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintln(line.Level, line.Event, line.TaskID, line.ProcessID)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesGoToStderrAndFileAtTheLevelInForce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "batch.log")
	logs, stderr := start(t, config.Log{Level: "info", File: file})
	logs.Debug("m", Event("hidden"))
	logs.Info("m", Event("started"))
	logs.SetLevel("debug")
	logs.SetLevel("loud")
	logs.Debug("m")
	for _, log := range []string{stderr.String(), read(t, file)} {
		wantLines(t, log, "info started", "warn log_level_refused", "debug message")
	}
}

func TestUnwritableFileIsRefused(t *testing.T) {
	_, err := New(config.Log{File: filepath.Join(os.DevNull, "batch.log")}, &bytes.Buffer{}, "node1")
	if err == nil || !strings.Contains(err.Error(), "log.file") {
		t.Errorf("got %v, want an error that names log.file", err)
	}
}

func TestTextIsForPeople(t *testing.T) {
	logs, stderr := start(t, config.Log{Format: "text"})
	logs.Info("ready", Event("started"))
	if got, want := stderr.String(), "  INFO  ready  {\"event\": \"started\"}\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestActivityLogHoldsAChainWhateverTheLevel(t *testing.T) {
	home := t.TempDir()
	logs, stderr := start(t, config.Log{Level: "error"})
	for id := range int64(2) {
		log, done := logs.Task(home, id+1, "night")
		log.Debug("m", Event("hidden"))
		log.Info("m", Event("started"))
		log.Error("m", Event("failed"))
		done()
	}
	logs.Error("m", Event("other"))
	wantLines(t, read(t, filepath.Join(home, "logs", "night", "night_Activity.log")),
		"info started 1 night", "error failed 1 night", "info started 2 night", "error failed 2 night")
	wantLines(t, stderr.String(), "error failed 1 night", "error failed 2 night", "error other")
}

func TestTaskGoesOnWithoutAnActivityLog(t *testing.T) {
	for processID, home := range map[string]string{"night": os.DevNull, "../out": t.TempDir()} {
		logs, stderr := start(t, config.Log{})
		log, done := logs.Task(home, 7, processID)
		log.Info("m", Event("started"))
		done()
		wantLines(t, stderr.String(), "warn activity_log_failed 7 "+processID, "info started 7 "+processID)
	}
}

func TestSlogPassesWarningsAndErrors(t *testing.T) {
	logs, stderr := start(t, config.Log{Level: "error"})
	river := logs.Slog()
	river.Warn("m")
	river.Error("m")
	logs.SetLevel("debug")
	river.Info("m")
	river.With("queue", "tasks").Warn("m")
	wantLines(t, stderr.String(), "error river", "warn river")
}
