package cli_test

import (
	"fmt"
	"strconv"
	"strings"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// This file draws the flags of a restart or a resolve, as a choice for the model and as arguments.

func (w *walk) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func (w *walk) restartFlags(t *modelTask) (c choice, args []string) {
	c.failed, c.inDoubt, c.again = w.oneIn(3), w.oneIn(4), w.oneIn(10)
	if w.oneIn(8) {
		return choice{again: true, step: "note"}, []string{"--again", "--step", "note"}
	}
	if c.failed {
		args = append(args, "--failed")
	}
	if c.inDoubt {
		args = append(args, "--in-doubt")
	}
	if c.again {
		args = append(args, "--again")
	}
	if w.oneIn(5) {
		// There is no block 4.
		c.blocks = []int{1 + w.rand.IntN(2), 3 + w.rand.IntN(5)/4}[:1+w.rand.IntN(2)]
		args = append(args, "--blocks", joined(c.blocks))
	}
	outcome := task.RecordFailed
	if c.inDoubt {
		outcome = task.RecordInDoubt
	}
	args = append(args, w.sharedFlags(t, &c, outcome, "--blocks")...)
	// The target never moves, so this flag has nothing to say.
	if w.oneIn(20) {
		c.malformed = true
		args = append(args, "--same-system")
	}
	return c, args
}

func (w *walk) resolveFlags(t *modelTask) (c choice, args []string) {
	if !w.oneIn(5) {
		c.as = []task.Outcome{task.RecordSucceeded, task.RecordFailed}[w.rand.IntN(2)]
		args = append(args, "--as", string(c.as))
	}
	args = append(args, w.sharedFlags(t, &c, task.RecordInDoubt, "--records")...)
	if w.oneIn(3) {
		c.records = w.someRecords(w.likelyStep(t, c.step), task.RecordInDoubt)
		args = append(args, "--records", joined(c.records))
	}
	return c, args
}

// sharedFlags draws --step and --file, and now and then one more flag that is blank or repeated.
func (w *walk) sharedFlags(t *modelTask, c *choice, outcome task.Outcome, listFlag string) (args []string) {
	c.step = []string{"", "", "", "load", "load", "load", "copy", "copy", "copy", "note", "other"}[w.rand.IntN(11)]
	if c.step != "" {
		args = append(args, "--step", c.step)
	}
	if w.oneIn(3) {
		c.file = w.someFile(t, w.likelyStep(t, c.step), outcome)
		args = append(args, "--file", w.writeFile(t, c.file))
	}
	if c.malformed = w.oneIn(12); c.malformed {
		flag := []string{"--step", "--file", listFlag}[w.rand.IntN(3)]
		args = append(args, [][]string{{flag, ""}, {flag, " "}, {flag, "", flag, "1"}, {flag, "1", flag, "2"}}[w.rand.IntN(4)]...)
	}
	return args
}

// likelyStep returns the step that is named, but now and then the other one.
func (w *walk) likelyStep(t *modelTask, name string) *modelStep {
	if step := t.chosenStep(name); step != nil && len(step.records) > 0 && !w.oneIn(8) {
		return step
	}
	return t.steps[w.rand.IntN(2)]
}

// someRecords returns at least one number. Most are of records with that outcome.
func (w *walk) someRecords(step *modelStep, outcome task.Outcome) (numbers []int) {
	for i, r := range step.records {
		if r.outcome == outcome && !w.oneIn(3) || w.oneIn(40) {
			numbers = append(numbers, i+1)
		}
	}
	if numbers == nil {
		return []int{1 + w.rand.IntN(modelRecords)}
	}
	w.rand.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	return numbers
}

func (w *walk) someFile(t *modelTask, step *modelStep, outcome task.Outcome) *modelFile {
	f := &modelFile{}
	if w.oneIn(12) {
		return f
	}
	if step.begun && w.oneIn(2) {
		f.stamp = step.name
	}
	for _, no := range w.someRecords(step, outcome) {
		row := modelRow{no, t.key(no), step.records[no-1].name}
		if outcome == task.RecordFailed && !w.oneIn(3) || w.oneIn(12) {
			row.name = fmt.Sprint("corrected", w.rand.IntN(1000))
		}
		if f.stamp == "" && w.oneIn(10) {
			row.key = "stranger"
		}
		f.rows = append(f.rows, row)
	}
	return f
}

func (w *walk) writeFile(t *modelTask, f *modelFile) (path string) {
	if len(f.rows) == 0 {
		return w.path("missing.csv")
	}
	steps, err := w.store.Steps(w.t.Context(), t.id)
	w.must(err)
	text := "ID,NAME,_record,_reason\n"
	for _, row := range f.rows {
		reason := ""
		if step := store.Steps(steps).Named(f.stamp); step != nil {
			reason = "why" + w.stampOf(t, step, int64(row.no)).String()
		}
		text += fmt.Sprintf("%s,%s,%d,%q\n", row.key, row.name, row.no, reason)
	}
	w.history = append(w.history, text)
	return w.write(t.tag+"-back.csv", text)
}

// stampOf returns the stamp that a record has in the current result files.
func (w *walk) stampOf(t *modelTask, step *store.Step, no int64) record.Stamp {
	snapshot, err := w.store.Snapshot(w.t.Context(), t.id)
	w.must(err)
	blocks, err := snapshot.Blocks(step)
	w.must(err)
	stamp := record.Stamp{Input: step.Facts.Stamp, Task: t.id, Record: no}
	for _, b := range blocks {
		_, failures, err := snapshot.Block(step, b)
		w.must(err)
		stamp.Pass = max(stamp.Pass, failures[no].Pass)
	}
	return stamp
}

func joined(numbers []int) string {
	var texts []string
	for _, n := range numbers {
		texts = append(texts, strconv.Itoa(n))
	}
	return strings.Join(texts, ",")
}
