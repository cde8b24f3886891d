// Package tasktest gives the tests of a phase a task to work on: admitted and planned, in a real
// database and a home of its own.
package tasktest

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mdmbatch/config"
	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/output"
	"mdmbatch/submitter"
)

// BlockSize is the number of records in a block. It is small, so that a few records span several.
const BlockSize = "3"

// A Home is a folder with Batch.properties, and a task database.
type Home struct {
	Dir   string
	Store *store.Store

	t    *testing.T
	file *config.File
	// runs counts the runs that have been started, and so gives each an id.
	runs int64
}

// NewHome makes a home whose tasks are in the database at url.
func NewHome(t *testing.T, url string) *Home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	h := &Home{Dir: dir, t: t}
	// The phases under test send nothing, so no server has to be behind the URL.
	path := h.Write("Batch.properties", "Submitter.url=http://127.0.0.1/\ncommitInterval="+BlockSize+"\n")
	h.file, err = config.Load(path)
	Must(t, err)
	h.Store, err = store.Open(t.Context(), url, time.Minute)
	Must(t, err)
	t.Cleanup(func() { h.Store.Close() })
	return h
}

// Write writes a file of the home, and returns its path.
func (h *Home) Write(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	Must(h.t, os.MkdirAll(filepath.Dir(path), 0o750))
	Must(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Template adds a definition that sends a request for each record.
func (h *Home) Template(name, key, template string) int64 {
	h.t.Helper()
	id, err := h.Store.Define(h.t.Context(), task.Definition{Name: name, Key: key, Template: template})
	Must(h.t, err)
	return id
}

// Job adds a definition that is a job file.
func (h *Home) Job(name, yaml string) int64 {
	h.t.Helper()
	h.Write("jobs/"+name+".yaml", yaml)
	return h.Template(name, task.JobKey, "")
}

// A Task is a task that a run owns.
type Task struct {
	ID   int64
	Plan *plan.Plan
	Run  *store.Run

	home  *Home
	runID int64
}

// Start inserts a task, plans it and gives it to a run.
func (h *Home) Start(definition int64, comment string) *Task {
	h.t.Helper()
	ctx := h.t.Context()
	id, err := h.Store.Insert(ctx, store.NewTask{DefinitionID: definition, Comment: comment})
	Must(h.t, err)
	order, err := h.Store.Order(ctx, id)
	Must(h.t, err)
	planned, err := plan.New(h.file, order, plan.Parts{
		Inputs:     input.Builtin(),
		Outputs:    output.Builtin(),
		Submitters: map[string]submitter.Type{"http": submitter.HTTP},
	})
	Must(h.t, err)
	started := &Task{ID: id, Plan: planned, home: h}
	started.admit()
	return started
}

// TakeOver gives the task to a new run, as happens after a crash. The old run can write no more.
func (k *Task) TakeOver() {
	k.home.t.Helper()
	Must(k.home.t, k.home.Store.Abandon(k.home.t.Context(), k.runID))
	k.admit()
}

func (k *Task) admit() {
	h := k.home
	h.t.Helper()
	h.runs++
	k.runID = h.runs
	_, err := h.Store.Admit(h.t.Context(), store.Admission{
		Self:    task.Host{ID: "node", Slots: 100},
		Only:    k.ID,
		Enqueue: func(context.Context, *sql.Tx, int64, string) (int64, error) { return k.runID, nil },
	})
	Must(h.t, err)
	k.Run = h.Store.Run(k.ID, k.runID, func(error) {})
	Must(h.t, k.Run.Begin(h.t.Context(), "node"))
}

// Setup returns what the engine would run the task's first step with.
func (k *Task) Setup() store.Setup {
	return store.Setup{Settings: k.Plan.Steps[0].Settings.Values, Context: k.Plan.Context(nil)}
}

// Stored returns the staged steps as the database has them.
func (k *Task) Stored() []*store.Step {
	k.home.t.Helper()
	steps, err := k.home.Store.Steps(k.home.t.Context(), k.ID)
	Must(k.home.t, err)
	return steps
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
