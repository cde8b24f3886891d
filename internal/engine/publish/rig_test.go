package publish_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/publish"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/engine/tasktest"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// A rig is a task of one step that is staged, and that has claimed a folder.
type rig struct {
	*tasktest.Task
	t         *testing.T
	publisher *publish.Publisher
}

func newRig(t *testing.T, home *tasktest.Home, definition int64, comment string) *rig {
	t.Helper()
	ctx, k := t.Context(), home.Start(definition, comment)
	output, err := publish.Claim(ctx, k.Run, k.ID, k.Plan.Output)
	tasktest.Must(t, err)
	k.Plan.Folder = output.Dir
	_, err = stage.Run(ctx, ctx, k.Run, k.Plan.Steps[0], k.Setup(), stage.Checks{})
	tasktest.Must(t, err)
	return &rig{k, t, &publish.Publisher{Run: k.Run, TaskID: k.ID, Roots: k.Plan.Output.Roots, Output: output, LockDir: home.Dir}}
}

// settle stores outcomes by record number, as a delivery would.
func (r *rig) settle(outcomes map[int64]task.Outcome) {
	r.t.Helper()
	step := r.Stored()[0]
	progress := &store.Progress{Step: step.Name, CommitNo: step.CommitNo + 1}
	for no, outcome := range outcomes {
		step.Ledger.Reserve(no)
		step.Ledger.Settle(no, outcome)
		if outcome != task.RecordSucceeded {
			progress.Failures = append(progress.Failures, task.Failure{Step: step.Name, RecordNo: no, Outcome: outcome, Code: "CODE", Reason: "why", Pass: 1})
		}
	}
	progress.Counts, progress.Ledger = step.Ledger.Counts, step.Ledger.Encode()
	tasktest.Must(r.t, r.Run.Commit(r.t.Context(), progress))
}

func (r *rig) succeed(numbers ...int64) {
	r.t.Helper()
	outcomes := map[int64]task.Outcome{}
	for _, no := range numbers {
		outcomes[no] = task.RecordSucceeded
	}
	r.settle(outcomes)
}

func (r *rig) bind(step *store.Step) (*plan.Writers, error) {
	return r.Plan.Steps[0].Bind(r.Plan.Context(step.Facts.Context), &step.Facts.Layout, step.Facts.Input)
}

// publish checks and writes the step's files, from nothing but what the database holds.
func (r *rig) publish() error {
	step := r.Stored()[0]
	writers, err := r.bind(step)
	if err != nil {
		return err
	}
	if err := r.publisher.CheckFiles(r.t.Context(), step, writers); err != nil {
		return err
	}
	return r.publisher.Step(r.t.Context(), step, writers)
}

const absent = "(no such file)"

// expect compares a file, named from the task's folder. STAMP in want stands for how the stamps of the step begin.
func (r *rig) expect(name, want string) {
	r.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.Plan.Folder, name)
	}
	got, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		got, err = []byte(absent), nil
	}
	tasktest.Must(r.t, err)
	want = strings.ReplaceAll(want, "STAMP", fmt.Sprintf("input %s, task %d", r.Stored()[0].Facts.Stamp, r.ID))
	if string(got) != want {
		r.t.Errorf("%s holds:\n%s\nwant:\n%s", name, got, want)
	}
}

// expectNames compares the names in the task's folder, the hidden ones included.
func (r *rig) expectNames(want string) {
	r.t.Helper()
	entries, err := os.ReadDir(r.Plan.Folder)
	tasktest.Must(r.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		r.t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func refused(t *testing.T, err error, hint string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), hint) {
		t.Errorf("got the error %v, want one with %q", err, hint)
	}
}
