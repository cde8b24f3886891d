package engine

import (
	"fmt"
	"slices"
	"strings"

	"mdmbatch/internal/store"
)

// outOfDateReason says which steps keep a task from being Completed, and the safe ways on. It is empty if none does.
func (r *run) outOfDateReason(steps store.Steps) string {
	behind := steps.OutOfDate()
	if len(behind) == 0 {
		return ""
	}
	var parts, names []string
	for _, step := range behind {
		names = append(names, step.Name)
		parts = append(parts, fmt.Sprintf("step %s is out of date: since it began, %s. %s", step.Name, describeChanges(steps.Missed(step)), r.waysOn(steps, step)))
	}
	if len(behind) > 1 {
		// A long reason is clipped, so all the names come first.
		parts = slices.Insert(parts, 0, "the steps "+strings.Join(names, ", ")+" are out of date")
	}
	return strings.Join(parts, ".\n")
}

func describeChanges(changes []store.Change) string {
	var parts []string
	for _, c := range changes {
		switch {
		case c.RanAgain:
			parts = append(parts, "the run of "+c.Step+" has been replaced")
		case c.Gained == 1:
			parts = append(parts, "1 more record has succeeded in "+c.Step)
		default:
			parts = append(parts, fmt.Sprintf("%d more records have succeeded in %s", c.Gained, c.Step))
		}
	}
	return strings.Join(parts, ", and ")
}

func (r *run) waysOn(steps store.Steps, step *store.Step) string {
	resolve := fmt.Sprintf("`mdmbatch resolve %d --step %s`", r.job.TaskID, step.Name)
	byHand := "Do for those records what it would have done, and say so with " + resolve
	planned := r.planOf(step)
	if planned == nil {
		return byHand
	}
	way, next := steps.Way(r.plan.Steps[0].Spec.Name)
	switch spec := planned.Spec; {
	case !slices.Contains(way, step) && next != "":
		return fmt.Sprintf("The flow now leads to %s instead, which waits. If that may run as well, say so with %s", next, resolve)
	case !slices.Contains(way, step):
		return "The flow no longer leads to it. Undo what it did, if need be, and say so with " + resolve
	case spec.Repeatable():
		return fmt.Sprintf("It was not run again, since %s is no longer the file that it read. Put that back and run `mdmbatch restart %d`, or leave the step as it is with %s",
			step.Facts.Input, r.job.TaskID, resolve)
	case spec.Read == nil:
		return fmt.Sprintf("%s. Or, if running it twice is harmless, run `mdmbatch restart %d --step %s --again`", byHand, r.job.TaskID, step.Name)
	}
	return byHand + ". Or, if it is harmless to deliver all its records again, give the step `idempotent: true` and restart the task"
}
