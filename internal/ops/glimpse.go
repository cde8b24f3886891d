package ops

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"mdmbatch/internal/logging"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// ValidRecords returns the first records of a step that passed Stage, each as task_failure would hold it.
// It looks into the first few blocks of the trail only.
func (o *Ops) ValidRecords(ctx context.Context, id int64, step *store.Step, trail []store.BlockState, limit int) (valid []task.Failure, err error) {
	const blocksRead = 3
	var rec record.Record
	for _, b := range trail {
		if b.Step != step.Name || b.No > blocksRead {
			continue
		}
		entries, err := o.Store.Entries(ctx, id, step.Name, b.Block)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.State != block.Ready {
				continue
			}
			e.Decode(&rec)
			if valid = append(valid, task.Failure{RecordNo: e.No, Line: e.Line, Record: step.Facts.Layout.Describe(rec.Values)}); len(valid) == limit {
				return valid, nil
			}
		}
	}
	return valid, nil
}

// RecentActivity returns a task's last lines from the end of its chain's activity log, and whether there
// may be earlier ones.
func (o *Ops) RecentActivity(t task.Task, limit int) (lines []json.RawMessage, cut bool, err error) {
	const bytesRead = 2 << 20
	path, offset := logging.ActivityPath(o.Config().Settings.Home, t.ProcessID), int64(0)
	if info, err := os.Stat(path); err == nil {
		offset = max(0, info.Size()-bytesRead)
	}
	_, err = readActivity(path, offset, t.ID, func(line json.RawMessage) { lines = append(lines, line) })
	return lines[max(0, len(lines)-limit):], offset > 0 || len(lines) > limit, err
}

// Preview returns the schedule's words and next ticks. It adds nothing.
func (n NewSchedule) Preview() (s Schedule, err error) {
	row, tick, err := n.row()
	if err != nil {
		return s, err
	}
	times, err := row.Times()
	if err != nil {
		return s, err
	}
	s = Schedule{Schedule: row, Words: times.String(), Next: []time.Time{}}
	for ; !tick.IsZero() && len(s.Next) < ticksShown; tick = times.Next(tick) {
		s.Next = append(s.Next, tick)
	}
	return s, nil
}
