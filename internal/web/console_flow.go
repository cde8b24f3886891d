package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mdmbatch/internal/ops"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

// A flowStep is a step of a job, with what a task has made of it.
type flowStep struct {
	Name, Does string
	Branches   []string
	// State is in words, and Tone as for a status. Both are empty where there is no task.
	State, Tone string
	task.Counts
}

func flowOf(job *taskdef.Job) (flow []flowStep) {
	for _, spec := range job.Steps {
		step := flowStep{Name: spec.Name, Does: does(spec)}
		for _, result := range slices.Sorted(maps.Keys(spec.Next)) {
			step.Branches = append(step.Branches, fmt.Sprintf("result %d → %s", result, spec.Next[result]))
		}
		if spec.Default != "" {
			step.Branches = append(step.Branches, "otherwise → "+spec.Default)
		}
		flow = append(flow, step)
	}
	return flow
}

// does says what kind of work a step does. It names no file, table or program, since every role sees it.
func does(s *taskdef.Step) string {
	switch {
	case s.Script != nil:
		return "SQL script"
	case s.Command != nil:
		return "command"
	case s.CheckEmpty != nil:
		return "empty check"
	}
	var writers []string
	for _, w := range s.Write {
		switch {
		case w.Submit != nil:
			writers = append(writers, "target")
		case w.File != nil:
			writers = append(writers, w.File.Type)
		default:
			writers = append(writers, "database")
		}
	}
	return strings.TrimSuffix(cmp.Or(s.Read.Keyword(), "input")+" → "+strings.Join(slices.Compact(writers), ", "), " → ")
}

// taskFlow lays the steps that have begun over the job as it is today, which may have lost some of them.
func taskFlow(job *taskdef.Job, t task.Task, begun []ops.Step) (flow []flowStep) {
	if job != nil {
		flow = flowOf(job)
	}
	find := func(name string) int { return slices.IndexFunc(flow, func(f flowStep) bool { return f.Name == name }) }
	next := map[string]string{}
	for _, s := range begun {
		next[s.Name] = s.Next
		if find(s.Name) < 0 {
			flow = append(flow, flowStep{Name: s.Name})
		}
		f := &flow[find(s.Name)]
		f.Counts = s.Counts
		if !s.Done || f.Pending > 0 {
			continue
		}
		f.State, f.Tone = "Done", "good"
		if f.Result() != task.Completed {
			f.State, f.Tone = "Done, with errors", "warn"
		}
		if s.OutOfDate {
			f.State, f.Tone = "Out of date", "warn"
		}
	}
	// The task stands at the first step on its way that is not done.
	at := 0
	for range begun {
		if at >= 0 && flow[at].State != "" {
			at = find(next[flow[at].Name])
		}
	}
	for i := range flow {
		switch f := &flow[i]; {
		case f.State != "":
		case i == at && !t.Status.Completed():
			f.State, f.Tone = string(t.Status), tone(t.Status)
		case i < at || t.Status.Completed() || t.Status == task.Terminated:
			f.State, f.Tone = "Not run", "off"
		default:
			f.State, f.Tone = "To come", "wait"
		}
	}
	return flow
}
