package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mdmbatch/internal/ops"
)

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs ID",
		Short:   "Print a task's lines of the activity log",
		Long:    "Print a task's lines of its chain's activity log: for people on a terminal, and elsewhere as JSON lines.",
		Example: "  mdmbatch logs 12 --follow\n  mdmbatch logs 12 | jq -r .event",
		Args:    takes(1, 1),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "go on until the task is at rest")
	cmd.RunE = a.withTask(func(ctx context.Context, o *ops.Ops, id int64) error {
		lines := []json.RawMessage{}
		seen := false
		terminal := isTerminal(a.stdout)
		err := o.Activity(ctx, id, *follow, func(line json.RawMessage) {
			seen = true
			switch {
			case a.json:
				lines = append(lines, line)
			case terminal:
				a.printf("%s\n", logLineForPeople(line))
			default:
				a.printf("%s\n", line)
			}
		})
		if err != nil {
			return err
		}
		return a.show(lines, func() {
			if !seen {
				a.notef("The activity log has no line of task %d. `mdmbatch status %[1]d` shows whether it has started.\n", id)
			}
		})
	})
	return cmd
}

func logLineForPeople(line json.RawMessage) string {
	var head struct {
		TS         time.Time
		Level, Msg string
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(line, &head) != nil || json.Unmarshal(line, &fields) != nil {
		return string(line)
	}
	text := fmt.Sprintf("%s  %-5s  %s ", clock(head.TS), strings.ToUpper(head.Level), head.Msg)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{"ts", "level", "msg", "event", "task_id", "process_id"}, name) {
			text += fmt.Sprintf(" %s=%s", name, fields[name])
		}
	}
	return text
}
