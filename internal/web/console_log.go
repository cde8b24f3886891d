package web

import (
	"encoding/json"
	"slices"
	"time"
)

type taskLog struct {
	taskHead
	// Lines has the newest first.
	Lines []logLine
	Cut   bool
}

type logLine struct {
	TS         time.Time
	Level, Msg string
	Names      []string          `json:"-"`
	Fields     map[string]string `json:"-"`
}

const logLinesShown = 200

func (c *call) logPage() (err error) {
	var p taskLog
	p.taskHead, err = c.taskHead("log")
	if err != nil {
		return err
	}
	lines, cut, err := c.ops.RecentActivity(p.Task, logLinesShown)
	if err != nil {
		return err
	}
	p.Cut = cut
	for _, raw := range slices.Backward(lines) {
		var line logLine
		if json.Unmarshal(raw, &line) != nil {
			line.Msg = string(raw)
		}
		line.Names, line.Fields = membersOf(string(raw))
		line.Names = slices.DeleteFunc(line.Names, func(name string) bool {
			return slices.Contains([]string{"ts", "level", "msg", "event", "task_id", "process_id", "node"}, name)
		})
		p.Lines = append(p.Lines, line)
	}
	return c.page("log", p)
}
