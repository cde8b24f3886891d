package ops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/ledger"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

var allRecords = ledger.Set{{First: 1, Last: math.MaxInt64}}

// A Restart says which records to send again, besides those that are pending.
type Restart struct {
	Failed, InDoubt bool
	// File is the path of a corrected failed.csv. Only its records are then sent again.
	File string
	// Blocks, if not empty, narrows Failed and InDoubt. Alone, it means Failed.
	Blocks ledger.Set
	// Step narrows all of it to one step. File and Blocks need it when several steps have errors.
	Step string
}

// describe says what was asked for, for the task's actions.
func (r Restart) describe() string {
	var parts []string
	if r.Failed {
		parts = append(parts, "failed")
	}
	if r.InDoubt {
		parts = append(parts, "in doubt")
	}
	if len(r.Blocks) > 0 {
		parts = append(parts, "blocks "+r.Blocks.Format())
	}
	return describeChoice(parts, r.File, r.Step)
}

func describeChoice(parts []string, file, step string) string {
	if file != "" {
		parts = append(parts, "file "+filepath.Base(file))
	}
	if step != "" {
		parts = append(parts, "step "+step)
	}
	return strings.Join(parts, ", ")
}

// Restarted is a task that is New again.
type Restarted struct {
	Task task.Task
	// Queued counts the records that became pending again, and Rejected the failed ones that cannot be
	// sent as they are. Filtered counts the corrected ones that the step's filter leaves out.
	Queued, Rejected, Filtered int64
}

// Restart has a task go on, with today's settings and template. It never repeats a success.
func (o *Ops) Restart(ctx context.Context, id int64, r Restart) (done Restarted, err error) {
	r.Failed = r.Failed || r.File != "" || len(r.Blocks) > 0 && !r.InDoubt
	daemon, err := o.DaemonAlive(ctx)
	if err != nil {
		return done, err
	}
	done.Task, err = o.act(ctx, id, task.Restart, r.describe(), func(s *store.Steering) error {
		t := s.Task
		if !daemon && t.Active && t.Status.WantsWork() && !r.Failed && !r.InDoubt {
			return nil // a kill has cut it short; all that it needs is a node, such as Wait's
		}
		if err := checkAtRest(s, "restart"); err != nil {
			return err
		}
		if t.Status == task.Validated {
			return fmt.Errorf("task %d waits to be confirmed. Run `mdmbatch confirm %[1]d`, or cancel it and submit a corrected file", id)
		}
		if !task.Engine.May(t.Status, task.New) {
			return fmt.Errorf("task %d is %s, so there is nothing to restart. Submit a new task to send its input again", id, t.Status)
		}
		steps, err := chooseSteps(s, r.Step, r.File != "" || len(r.Blocks) > 0)
		if err != nil {
			return err
		}
		for _, step := range steps {
			if err := o.requeue(ctx, s, step, r, &done); err != nil {
				return err
			}
		}
		if t.Status == task.CompletedWithErrors && done.Queued+done.Filtered == 0 {
			return nothingToRestart(t, r, done.Rejected)
		}
		return s.SetStatus(task.New)
	})
	return done, err
}

// chooseSteps returns the step that an operator names or else all, or the one with errors if one is needed.
func chooseSteps(s *store.Steering, name string, needOne bool) (steps []*store.Step, err error) {
	if name == "" && (!needOne || len(s.Steps) <= 1) {
		return s.Steps, nil
	}
	var names []string
	for _, step := range s.Steps {
		if step.Name == name || name == "" && step.Ledger.Result() != task.Completed {
			steps = append(steps, step)
		}
		names = append(names, step.Name)
	}
	if len(steps) != 1 {
		return nil, WrongCall("task %d has run the steps %s. Name one with --step", s.Task.ID, strings.Join(names, ", "))
	}
	return steps, nil
}

func checkAtRest(s *store.Steering, verb string) error {
	switch t := s.Task; {
	case t.Status.WantsWork():
		return fmt.Errorf("task %d is %s. To %s it, wait until it has ended or stop it first; `mdmbatch status %[1]d --watch` follows it", t.ID, t.Status, verb)
	case !t.AtRest():
		return fmt.Errorf("task %d is still being wound down, which takes a running daemon. Try again when `mdmbatch status %[1]d --watch` returns", t.ID)
	case s.Purged:
		return fmt.Errorf("the records of task %d have been purged (retention.failed). Submit its failed.csv as a new task", t.ID)
	}
	return nil
}

func nothingToRestart(t task.Task, r Restart, rejected int64) error {
	switch {
	case !r.Failed && !r.InDoubt:
		return fmt.Errorf("task %d has no pending record (%d failed, %d in doubt). Add --failed, or --in-doubt if sending those twice is harmless", t.ID, t.Failed, t.InDoubt)
	case rejected > 0:
		return fmt.Errorf("task %d: the %d failed records cannot be sent as they are; `mdmbatch failures %[1]d` says why. Correct them in a copy of failed.csv, and give that as --file", t.ID, rejected)
	}
	return fmt.Errorf("task %d has no such record to send again (%d failed, %d in doubt). `mdmbatch status %[1]d --blocks` shows where they are", t.ID, t.Failed, t.InDoubt)
}

func (o *Ops) requeue(ctx context.Context, s *store.Steering, step *store.Step, r Restart, done *Restarted) error {
	records, err := recordsOf(s, step, r.Blocks)
	if err != nil {
		return err
	}
	var outcomes []task.Outcome
	if r.InDoubt {
		outcomes = append(outcomes, task.RecordInDoubt)
		if step.Facts.Command == store.CommandStarted {
			step.Facts.Command = ""
		}
	}
	if r.Failed && step.Ledger.Failed > 0 {
		step.Pass++
		if r.File == "" {
			outcomes = append(outcomes, task.RecordFailed)
		} else if err := o.fix(ctx, s, step, r.File, done); err != nil {
			return err
		}
	}
	for _, outcome := range outcomes {
		for _, some := range records {
			n, err := s.Queue(step, some, outcome)
			if err != nil {
				return err
			}
			done.Queued += n
		}
	}
	if r.Failed && r.File == "" && len(r.Blocks) == 0 {
		done.Rejected += step.Ledger.Failed
	}
	return s.SaveStep(step)
}

// recordsOf returns the records of the blocks with the given numbers, or all when none are given.
func recordsOf(s *store.Steering, step *store.Step, numbers ledger.Set) (records ledger.Set, err error) {
	if len(numbers) == 0 {
		return allRecords, nil
	}
	blocks, err := s.Blocks(step)
	if last := numbers[len(numbers)-1].Last; err == nil && last > int64(len(blocks)) {
		err = fmt.Errorf("task %d has no block %d. `mdmbatch status %[1]d --blocks` lists its %[3]d", s.Task.ID, last, len(blocks))
	}
	for _, b := range blocks {
		if numbers.Has(b.No) {
			records.AddRange(b.Records())
		}
	}
	return records, err
}

func (o *Ops) fix(ctx context.Context, s *store.Steering, step *store.Step, path string, done *Restarted) error {
	p, err := plan.New(o.Config(), s.Order, o.parts)
	if err != nil {
		return err
	}
	p.Folder = cmp.Or(s.Task.Output, p.Folder)
	fix := stage.Fix{Task: s, Step: step, Plan: p.Step(step.Name), Context: p.Context(step.Facts.Context)}
	if fix.Plan == nil {
		return fmt.Errorf("the job file no longer has the step %s. Put it back", step.Name)
	}
	err = readResultFile(ctx, path, fix.Apply)
	done.Queued, done.Rejected, done.Filtered = done.Queued+fix.Queued, fix.Rejected, fix.Filtered
	return err
}

// readResultFile opens a result file that an operator has edited.
func readResultFile(ctx context.Context, path string, use func(name string, r input.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	name := filepath.Base(path)
	r, err := input.CSV(ctx, input.Source{Name: name, Data: f, Wanted: []string{record.NumberColumn}})
	if err != nil {
		return err
	}
	defer r.Close()
	return use(name, r)
}
