package ops

import (
	"path/filepath"
	"strings"

	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// chooseStep returns the step that an operator names or else the only one that fits. It returns nil if
// none is named and none fits.
func chooseStep(s *store.Snapshot, name string, fits func(*store.Step) bool) (*store.Step, error) {
	var all, fitting []string
	var chosen *store.Step
	for _, step := range s.Steps {
		if step.Name == name {
			return step, nil
		}
		all = append(all, step.Name)
		if fits(step) {
			fitting = append(fitting, step.Name)
			chosen = step
		}
	}
	switch {
	case name != "" && len(all) == 0:
		return nil, problem.WrongCall.Errorf("task %d has not yet run any step, so it has no step %s. Name none", s.Task.ID, name)
	case name != "":
		return nil, problem.WrongCall.Errorf("task %d has run the steps %s. %v", s.Task.ID, strings.Join(all, ", "), nameStep)
	case len(fitting) > 1:
		return nil, problem.WrongCall.Errorf("in task %d that could mean the steps %s. %v", s.Task.ID, strings.Join(fitting, ", "), nameStep)
	}
	return chosen, nil
}

func checkAtRest(s *store.Snapshot, verb string) error {
	switch t := s.Task; {
	case t.Status.WantsWork():
		return problem.Conflict.Errorf("task %d is %s. To %s it, wait until it has ended or stop it first%v", t.ID, t.Status, verb,
			problem.Aside.Say("; `mdmbatch status %d --watch` follows it", t.ID))
	case !t.AtRest():
		return problem.Conflict.Errorf("task %d is still being wound down, which takes a running daemon. Try again %v", t.ID,
			problem.WhenAtRest.Say("when `mdmbatch status %d --watch` returns", t.ID))
	case s.Purged:
		return problem.Conflict.Errorf("the records of task %d have been purged (retention.failed). Submit its failed.csv as a new task", t.ID)
	}
	return nil
}

// describeChoice says, for a task's actions, which records an operator asked for.
func describeChoice(parts []string, file, step string) string {
	if file != "" {
		parts = append(parts, "file "+filepath.Base(file))
	}
	if step != "" {
		parts = append(parts, "step "+step)
	}
	return strings.Join(parts, ", ")
}

// Remedies that several verbs give.

var nameStep = problem.DoNameStep.Say("Name one with --step")

func failuresOf(id int64) error { return problem.TaskFailures.Say("`mdmbatch failures %d`", id) }
func blocksOf(id int64) error   { return problem.TaskBlocks.Say("`mdmbatch status %d --blocks`", id) }
