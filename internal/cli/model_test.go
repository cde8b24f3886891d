package cli_test

import (
	"fmt"
	"hash/fnv"
	"slices"

	"mdmbatch/internal/store/task"
)

// This file is a model of what the operators' verbs are to do to a chain. It knows nothing of the store.
// Every task runs a job of three steps: load and copy each send the same records, and note is a command.

const (
	modelRecords   = 7
	modelBlockSize = 3
)

type modelRecord struct {
	// name is empty in a record that is rejected until it is corrected.
	name    string
	outcome task.Outcome
	// wasInDoubt marks a pending record that is in doubt again if its task ends before it is sent.
	wasInDoubt bool
	// sent holds the name in each request for it.
	sent []string
}

type modelStep struct {
	name    string
	begun   bool
	records []*modelRecord
	// seen is the number of successes in the earlier steps when the flow came here, or -1 before that.
	seen int
}

type modelTask struct {
	id           int64
	tag          string
	status       task.Status
	needsConfirm bool
	// broken makes the target turn away the task's next request, as it would a wrong password.
	broken  bool
	steps   []*modelStep
	actions []task.Verb
}

type modelChain struct {
	tasks []*modelTask
	due   bool
}

func newModelTask(tag string, needsConfirm bool) *modelTask {
	t := &modelTask{tag: tag, status: task.New, needsConfirm: needsConfirm}
	for _, name := range []string{"load", "copy"} {
		step := &modelStep{name: name, seen: -1}
		for no := 1; no <= modelRecords; no++ {
			step.records = append(step.records, &modelRecord{name: fmt.Sprint("name", no), outcome: task.RecordPending})
		}
		*step.records[4] = modelRecord{outcome: task.RecordFailed}
		t.steps = append(t.steps, step)
	}
	t.steps = append(t.steps, &modelStep{name: "note", seen: -1})
	return t
}

func (t *modelTask) key(no int) string { return fmt.Sprint(t.tag, "-", no) }

// outcomeOf decides the target's answer, for the model and the target alike.
func outcomeOf(step, key string, attempt int) task.Outcome {
	hash := fnv.New32a()
	fmt.Fprint(hash, attempt, step, key)
	return []task.Outcome{task.RecordSucceeded, task.RecordFailed, task.RecordInDoubt}[hash.Sum32()%3]
}

func (s *modelStep) count(o task.Outcome) (n int) {
	for _, r := range s.records {
		if s.begun && r.outcome == o {
			n++
		}
	}
	return n
}

func (t *modelTask) count(o task.Outcome) int { return t.steps[0].count(o) + t.steps[1].count(o) }

func (t *modelTask) successesBefore(step *modelStep) (n int) {
	for _, earlier := range t.steps[:slices.Index(t.steps, step)] {
		n += earlier.count(task.RecordSucceeded)
	}
	return n
}

func (t *modelTask) outOfDate(step *modelStep) bool {
	return step.seen >= 0 && t.successesBefore(step) > step.seen
}

func (t *modelTask) result() task.Status {
	if t.count(task.RecordFailed)+t.count(task.RecordInDoubt) > 0 || slices.ContainsFunc(t.steps, t.outOfDate) {
		return task.CompletedWithErrors
	}
	return task.Completed
}

func (t *modelTask) finished() bool { return t.status.Completed() || t.status == task.Terminated }

// settle runs the tasks whose turn has come.
func (c *modelChain) settle() {
	for _, t := range c.tasks {
		if t.status == task.New && c.due {
			t.run()
		}
		if !t.finished() {
			return
		}
	}
}

func (t *modelTask) run() {
	if t.needsConfirm {
		t.steps[0].begun, t.steps[1].begun = true, true
		t.status = task.Validated
		return
	}
	for _, step := range t.steps {
		step.begun = true
		if step.seen < 0 {
			step.seen = t.successesBefore(step)
		}
		for i, r := range step.records {
			if r.outcome != task.RecordPending {
				continue
			}
			if t.broken {
				t.broken = false
				t.halt(task.Failed)
				return
			}
			r.outcome = outcomeOf(step.name, t.key(i+1), len(r.sent))
			// That a repeat is refused does not show that the first request was not applied.
			if r.wasInDoubt && r.outcome == task.RecordFailed {
				r.outcome = task.RecordInDoubt
			}
			r.wasInDoubt = false
			r.sent = append(r.sent, r.name)
		}
	}
	t.status = t.result()
}

func (t *modelTask) halt(status task.Status) {
	t.status = status
	for _, step := range t.steps {
		for _, r := range step.records {
			if r.wasInDoubt {
				r.outcome, r.wasInDoubt = task.RecordInDoubt, false
			}
		}
	}
}

// Each verb reports whether it is accepted. One that is refused changes nothing.

func (t *modelTask) stop() bool {
	if t.status == task.New {
		t.halt(task.Stopped)
	}
	return t.status == task.Stopped
}

func (c *modelChain) cancel(t *modelTask) bool {
	if t.finished() {
		return t.status == task.Terminated
	}
	t.halt(task.Terminated)
	for _, later := range c.tasks[slices.Index(c.tasks, t)+1:] {
		if !later.finished() {
			later.halt(task.Terminated)
			later.actions = append(later.actions, task.Cancel)
		}
	}
	return true
}

func (t *modelTask) confirm() bool {
	if t.status != task.Validated {
		return false
	}
	t.status, t.needsConfirm = task.New, false
	return true
}

// A choice is the flags of a restart or a resolve.
type choice struct {
	failed, inDoubt, again bool
	as                     task.Outcome
	step                   string
	blocks, records        []int
	file                   *modelFile
	// malformed is set if a flag is blank, repeated or of no use.
	malformed bool
}

// A modelFile is a result file. It has no rows if it is missing.
type modelFile struct {
	// stamp names the step whose stamp the rows have, if they have one.
	stamp string
	rows  []modelRow
}

type modelRow struct {
	no        int
	key, name string
}

// chosenStep returns the step that is named or else the only one with such records, or nil.
func (t *modelTask) chosenStep(name string, outcomes ...task.Outcome) *modelStep {
	var fitting []*modelStep
	for _, step := range t.steps {
		has := slices.ContainsFunc(outcomes, func(o task.Outcome) bool { return step.count(o) > 0 })
		if step.begun && (step.name == name || name == "" && has) {
			fitting = append(fitting, step)
		}
	}
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

// fits reports whether each row of a file is a record of the step with that outcome.
func (t *modelTask) fits(f *modelFile, step *modelStep, outcome task.Outcome) bool {
	if len(f.rows) == 0 || len(step.records) == 0 || f.stamp != "" && f.stamp != step.name {
		return false
	}
	for _, row := range f.rows {
		r := step.records[row.no-1]
		sameKey := row.key == t.key(row.no)
		identified := f.stamp != "" || sameKey
		if outcome == task.RecordInDoubt {
			identified = sameKey && row.name == r.name
		}
		if r.outcome != outcome || !identified {
			return false
		}
	}
	return true
}

func (t *modelTask) restart(c choice) bool {
	named := c.file != nil || c.blocks != nil
	restartable := t.status == task.Stopped || t.status == task.Failed || t.status == task.CompletedWithErrors
	if c.malformed || !restartable {
		return false
	}
	if c.again {
		return !named && !c.failed && !c.inDoubt && t.runAgain(c.step)
	}
	var outcomes []task.Outcome
	if c.failed || named && !c.inDoubt {
		outcomes = append(outcomes, task.RecordFailed)
	}
	if c.inDoubt {
		outcomes = append(outcomes, task.RecordInDoubt)
	}
	if c.file != nil && (c.blocks != nil || len(outcomes) > 1) {
		return false
	}
	steps, narrowed := t.steps, named || c.step != ""
	if narrowed {
		steps = []*modelStep{t.chosenStep(c.step, outcomes...)}
	}
	if steps[0] == nil || c.file != nil && !t.fits(c.file, steps[0], outcomes[0]) || slices.Contains(c.blocks, 4) {
		return false
	}
	names := map[*modelRecord]string{}
	for _, step := range steps {
		for i, r := range step.records {
			inBlocks := c.blocks == nil || slices.Contains(c.blocks, i/modelBlockSize+1)
			if c.file == nil && step.begun && slices.Contains(outcomes, r.outcome) && inBlocks && r.name != "" {
				names[r] = r.name
			}
		}
	}
	if c.file != nil {
		for _, row := range c.file.rows {
			if row.name != "" {
				names[steps[0].records[row.no-1]] = row.name
			}
		}
	}
	if len(names) == 0 && (narrowed || t.status == task.CompletedWithErrors) {
		return false
	}
	for r, name := range names {
		r.name, r.wasInDoubt, r.outcome = name, r.outcome == task.RecordInDoubt, task.RecordPending
	}
	t.status = task.New
	return true
}

func (t *modelTask) runAgain(name string) bool {
	note := t.steps[2]
	if name != note.name || !t.outOfDate(note) {
		return false
	}
	note.begun, note.seen = false, -1
	t.status = task.New
	return true
}

func (t *modelTask) resolve(c choice) bool {
	if c.malformed || t.status == task.New || c.file != nil && c.records != nil {
		return false
	}
	named := c.file != nil || c.records != nil
	step := t.chosenStep(c.step, task.RecordInDoubt)
	var accepted bool
	switch {
	case (named || c.step != "") && step == nil:
	case c.step != "" && !named && (c.as == "" || c.as == task.RecordSucceeded && step.count(task.RecordInDoubt) == 0):
		accepted = t.outOfDate(step)
		if accepted {
			step.seen = t.successesBefore(step)
		}
	case c.as == "":
	case named || c.step != "":
		accepted = t.resolveRecords(c, step)
	default:
		accepted = t.resolveRecords(c, t.steps...)
	}
	if accepted && t.status == task.CompletedWithErrors {
		t.status = t.result()
	}
	return accepted
}

func (t *modelTask) resolveRecords(c choice, steps ...*modelStep) bool {
	numbers := c.records
	if c.file != nil {
		if !t.fits(c.file, steps[0], task.RecordInDoubt) {
			return false
		}
		for _, row := range c.file.rows {
			numbers = append(numbers, row.no)
		}
	}
	var records []*modelRecord
	for _, step := range steps {
		for i, r := range step.records {
			if r.outcome == task.RecordInDoubt && (numbers == nil || slices.Contains(numbers, i+1)) {
				records = append(records, r)
			}
		}
	}
	if len(records) == 0 || len(records) < len(numbers) {
		return false
	}
	for _, r := range records {
		r.outcome = c.as
	}
	return true
}
