package cli_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mdmbatch/input"
	"mdmbatch/internal/cli"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/ops"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/output"
	"mdmbatch/submitter"
)

var modelSeeds = flag.Int("seeds", 2, "the number of seeds in the test of the verbs")

const modelJob = `steps:
  - name: load
    read: csv
    fields: {NAME: {required: true}}
    write: [{submit: {key: ID, template: "<r>load <<ID>> <<NAME>></r>"}}]
  - name: copy
    read: csv
    fields: {NAME: {required: true}}
    write: [{submit: {key: ID, template: "<r>copy <<ID>> <<NAME>></r>"}}]
  - {name: note, command: [echo, ran]}
`

// A modelTarget answers as the model foretells, and keeps what it is sent.
type modelTarget struct {
	mu sync.Mutex
	// sent is keyed by step and key, and broken by the tag of a task.
	sent   map[[2]string][]string
	broken map[string]bool
}

func (*modelTarget) Close() error { return nil }

func (m *modelTarget) Submit(req *submitter.Request) submitter.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	words := strings.Fields(strings.NewReplacer("<r>", "", "</r>", "").Replace(string(req.Body)))
	step, key, name := words[0], words[1], words[2]
	if tag, _, _ := strings.Cut(key, "-"); m.broken[tag] {
		delete(m.broken, tag)
		return submitter.Reply{Category: submitter.Misconfigured, Reason: "wrong password"}
	}
	record := [2]string{step, key}
	outcome := outcomeOf(step, key, len(m.sent[record]))
	m.sent[record] = append(m.sent[record], name)
	categories := map[task.Outcome]submitter.Category{task.RecordSucceeded: submitter.Succeeded, task.RecordFailed: submitter.Failed, task.RecordInDoubt: submitter.InDoubt}
	return submitter.Reply{Category: categories[outcome], Codes: []string{"DRAWN"}, Reason: "so it was drawn"}
}

// A walk gives random commands to one chain and to its model. All walks share one daemon.
type walk struct {
	t       *testing.T
	home    string
	parts   plan.Parts
	ops     *ops.Ops
	store   *store.Store
	db      *sql.DB
	target  *modelTarget
	rand    *rand.Rand
	chain   modelChain
	history []string
}

func TestVerbsDoWhatTheModelSays(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) {
		shared := startModelDaemon(t, url)
		for seed := range *modelSeeds {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				t.Parallel()
				w := shared
				w.t, w.rand = t, rand.New(rand.NewPCG(uint64(seed), 12))
				// A cancel leaves little to do, so it has short walks of its own.
				w.walkChain(fmt.Sprint("long", seed), 70, 0)
				for i := range 3 {
					w.walkChain(fmt.Sprint("short", seed, "x", i), 10, 20)
				}
			})
		}
	})
}

func (w *walk) walkChain(name string, moves, cancelPercent int) {
	w.chain, w.history = modelChain{}, nil
	w.submitChain(name)
	for range moves {
		w.move(cancelPercent)
		w.chain.settle()
		w.waitForModel()
	}
}

func startModelDaemon(t *testing.T, url string) walk {
	target := &modelTarget{sent: map[[2]string][]string{}, broken: map[string]bool{}}
	w := walk{t: t, home: t.TempDir(), target: target}
	w.parts = plan.Parts{Inputs: input.Builtin(), Outputs: output.Builtin(), Submitters: map[string]submitter.Type{
		"model": func(submitter.Target) (submitter.Submitter, error) { return target, nil },
	}}
	w.write("jobs/Three.yaml", modelJob)
	settings := w.write("Batch.properties", fmt.Sprintf("database.url=%s\nSubmitter.url=model:\nSubmitter.number=1\n"+
		"MaxExceptionsAllowed=-1\ncommitInterval=%d\npoll.interval=20ms\n", url, modelBlockSize))
	var err error
	w.ops, err = ops.Open(t.Context(), settings, w.parts)
	w.must(err)
	w.db = testdb.Open(t, url)
	w.store, err = store.Open(t.Context(), url, time.Minute)
	w.must(err)
	logs, err := w.ops.NewLogs(io.Discard)
	w.must(err)
	ended := make(chan error)
	go func() { ended <- w.ops.Serve(t.Context(), logs) }()
	t.Cleanup(func() {
		w.must(<-ended)
		w.must(w.ops.Close())
		w.must(w.store.Close())
	})
	w.waitFor("true", func() string {
		alive, err := w.ops.DaemonAlive(t.Context())
		w.must(err)
		return fmt.Sprint(alive)
	})
	return w
}

func (w *walk) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *walk) path(name string) string { return filepath.Join(w.home, name) }

func (w *walk) write(name, text string) (path string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o750))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o600))
	return w.path(name)
}

func (w *walk) run(args ...string) (code int, stdout []byte) {
	var out, notes bytes.Buffer
	code = cli.Run(w.parts, append([]string{"--config", w.path("Batch.properties"), "--json"}, args...), &out, &notes)
	w.history = append(w.history, fmt.Sprintf("%q exits %d %s", args, code, strings.TrimSpace(notes.String())))
	return code, out.Bytes()
}

// submitChain submits three tasks that are not yet due.
func (w *walk) submitChain(name string) {
	for i := range 3 {
		t := newModelTask(fmt.Sprint(name, "task", i), w.oneIn(3))
		text := "ID,NAME\n"
		for at, r := range t.steps[0].records {
			text += t.key(at+1) + "," + r.name + "\n"
		}
		code, stdout := w.run("submit", "Three", "--file", w.write("input/"+t.tag+".csv", text), "--process-id", name, "--due", "24h",
			"--set", fmt.Sprint("confirm=", t.needsConfirm))
		var made task.Task
		if err := json.Unmarshal(stdout, &made); err != nil || code != 0 {
			w.t.Fatal(w.history)
		}
		t.id = made.ID
		w.chain.tasks = append(w.chain.tasks, t)
	}
}

// move gives one command.
func (w *walk) move(cancelPercent int) {
	t := w.chain.tasks[min(w.rand.IntN(3), w.rand.IntN(4))]
	switch draw := w.rand.IntN(100); {
	case !w.chain.due && draw >= 70:
		w.update(`UPDATE taskinstance SET due_at = '2020-01-01' WHERE process_id = (SELECT process_id FROM taskinstance WHERE task_id = $1)`, t.id)
		w.chain.due = true
	case w.rand.IntN(100) < cancelPercent:
		w.steer(t, task.Cancel, task.Terminated, !t.finished(), w.chain.cancel(t))
	case draw < 14:
		wasNew := t.status == task.New
		w.steer(t, task.Stop, task.Stopping, wasNew, t.stop())
	case draw < 18 || t.status == task.Validated && draw < 50:
		w.command(t, task.Confirm, t.confirm())
	case draw < 21:
		w.command(t, task.Set, t.status != task.Completed && t.status != task.Terminated, "Submitter.rate=none")
	case draw < 26:
		w.target.mu.Lock()
		w.target.broken[t.tag], t.broken = true, true
		w.target.mu.Unlock()
		w.history = append(w.history, fmt.Sprint("the target breaks for task ", t.id))
	case draw < 40 && (t.status == task.Stopped || t.status == task.Failed):
		w.steer(t, task.Restart, task.New, true, t.restart(choice{}))
	case draw < 72:
		c, args := w.restartFlags(t)
		accepted := t.restart(c)
		w.chain.settle()
		if t.status != task.New && w.oneIn(3) {
			args = append(args, "--wait")
		}
		w.command(t, task.Restart, accepted, args...)
	default:
		c, args := w.resolveFlags(t)
		w.command(t, task.Resolve, t.resolve(c), args...)
	}
}

// steer gives a verb that has no flags, and may do so by SQL if it changes the status.
func (w *walk) steer(t *modelTask, verb task.Verb, status task.Status, changes, accepted bool) {
	if !changes || w.oneIn(2) {
		w.command(t, verb, accepted)
		return
	}
	w.update(`UPDATE taskinstance SET status = $2 WHERE task_id = $1`, t.id, status)
	t.actions = append(t.actions, verb)
}

func (w *walk) update(statement string, args ...any) {
	w.history = append(w.history, fmt.Sprint(statement, args))
	_, err := w.db.ExecContext(w.t.Context(), statement, args...)
	w.must(err)
}

func (w *walk) command(t *modelTask, verb task.Verb, accepted bool, flags ...string) {
	_, stdout := w.run(append([]string{string(verb), fmt.Sprint(t.id)}, flags...)...)
	var answer struct {
		ID int64 `json:"task_id"`
	}
	w.must(json.Unmarshal(stdout, &answer))
	if (answer.ID == t.id) != accepted {
		w.t.Fatalf("the model accepts the last command: %t\n%s\n%s", accepted, strings.Join(w.history, "\n"), w.actual())
	}
	if accepted {
		t.actions = append(t.actions, verb)
	}
}

func (w *walk) waitForModel() {
	var want strings.Builder
	for _, t := range w.chain.tasks {
		fmt.Fprintf(&want, "task %d is %s, active false, after %v\n", t.id, t.status, t.actions)
		for _, step := range t.steps[:2] {
			fmt.Fprintf(&want, "  %s has %d succeeded and %d pending\n", step.name, step.count(task.RecordSucceeded), step.count(task.RecordPending))
			for i, r := range step.records {
				var fault task.Outcome
				if step.begun && (r.outcome == task.RecordFailed || r.outcome == task.RecordInDoubt) {
					fault = r.outcome
				}
				fmt.Fprintf(&want, "    %d %s %v\n", i+1, fault, r.sent)
			}
		}
	}
	w.waitFor(want.String(), w.actual)
}

// actual describes the chain as the database and the target have it.
func (w *walk) actual() string {
	var got strings.Builder
	for _, t := range w.chain.tasks {
		row, err := w.store.Task(w.t.Context(), t.id)
		w.must(err)
		actions, err := w.store.Actions(w.t.Context(), t.id)
		w.must(err)
		var verbs []task.Verb
		for _, a := range actions {
			verbs = append(verbs, a.Verb)
		}
		fmt.Fprintf(&got, "task %d is %s, active %t, after %v\n", t.id, row.Status, row.Active, verbs)
		for _, step := range t.steps[:2] {
			w.describeStep(&got, t, step.name)
		}
	}
	return got.String()
}

func (w *walk) describeStep(to io.Writer, t *modelTask, step string) {
	var succeeded, pending int
	w.must(w.db.QueryRowContext(w.t.Context(), `SELECT coalesce(sum(succeeded), 0), coalesce(sum(pending), 0) FROM task_step
		WHERE task_id = $1 AND step = $2`, t.id, step).Scan(&succeeded, &pending))
	fmt.Fprintf(to, "  %s has %d succeeded and %d pending\n", step, succeeded, pending)
	rows, err := w.db.QueryContext(w.t.Context(), `SELECT record_no, outcome FROM task_failure WHERE task_id = $1 AND step = $2 AND NOT queued`, t.id, step)
	w.must(err)
	defer rows.Close()
	faults := map[int]string{}
	for rows.Next() {
		var no int
		var outcome string
		w.must(rows.Scan(&no, &outcome))
		faults[no] = outcome
	}
	w.must(rows.Err())
	w.target.mu.Lock()
	defer w.target.mu.Unlock()
	for no := 1; no <= modelRecords; no++ {
		fmt.Fprintf(to, "    %d %s %v\n", no, faults[no], w.target.sent[[2]string{step, t.key(no)}])
	}
}

func (w *walk) waitFor(want string, look func() string) {
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for start := time.Now(); ; <-tick.C {
		got := look()
		if got == want {
			return
		}
		if time.Since(start) > 30*time.Second {
			w.t.Fatalf("after\n%s\ngot\n%s\nwant\n%s", strings.Join(w.history, "\n"), got, want)
		}
	}
}
