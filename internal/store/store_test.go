package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/record"
)

const step = "submit"

var host = Node{ID: "n1", Name: "one", Slots: 100, TimeoutMs: 3_600_000}

// A fixture is a store with one node, and a user's own connection to the same database.
type fixture struct {
	*Store
	t    *testing.T
	ctx  context.Context
	url  string
	user *sql.DB
	jobs atomic.Int64
}

func newFixture(t *testing.T, url string) *fixture {
	t.Helper()
	s, err := Open(t.Context(), url, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	f := &fixture{Store: s, t: t, ctx: t.Context(), url: url, user: testdb.Open(t, url)}
	_, err = s.Join(f.ctx, host)
	f.must(err)
	return f
}

func each(t *testing.T, test func(f *fixture)) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) { test(newFixture(t, url)) })
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) refused(err error, hint string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), hint) {
		f.t.Fatalf("got the error %v, want one with %q", err, hint)
	}
}

func (f *fixture) try(statement string, args ...any) error {
	_, err := f.user.ExecContext(f.ctx, statement, args...)
	return err
}

func (f *fixture) number(query string, args ...any) (n int64) {
	f.t.Helper()
	f.must(f.user.QueryRowContext(f.ctx, query, args...).Scan(&n))
	return n
}

func (f *fixture) add(chain string, priority int) int64 {
	f.t.Helper()
	id, err := f.Insert(f.ctx, NewTask{DefinitionID: 80, Comment: "<File>a.csv</File>", ProcessID: chain, Priority: priority, CreatedBy: "test"})
	f.must(err)
	return id
}

func (f *fixture) row(id int64) task.Task {
	f.t.Helper()
	row, err := f.Task(f.ctx, id)
	f.must(err)
	return row
}

func (f *fixture) set(by task.Actor, id int64, to task.Status) error {
	if by == task.User {
		return f.try(`UPDATE taskinstance SET status = $2 WHERE task_id = $1`, id, to)
	}
	return f.steer(id, func(s *Steering) error { return s.SetStatus(to) })
}

func (f *fixture) steer(id int64, fn func(*Steering) error) error {
	_, err := f.Steer(f.ctx, id, fn)
	return err
}

// admit runs one round, and returns the runs that it started, in order.
func (f *fixture) admit(a Admission) (runs []*Run, ids []int64) {
	f.t.Helper()
	a.Self = task.Host{ID: host.ID, Name: host.Name, Slots: host.Slots}
	a.Enqueue = func(_ context.Context, _ *sql.Tx, id int64, _ string) (int64, error) {
		job := f.jobs.Add(1)
		runs, ids = append(runs, f.Run(id, job, func(err error) { f.t.Errorf("waiting: %v", err) })), append(ids, id)
		return job, nil
	}
	_, err := f.Admit(f.ctx, a)
	f.must(err)
	return runs, ids
}

// admits checks which tasks a round starts.
func (f *fixture) admits(want ...int64) []*Run {
	f.t.Helper()
	runs, ids := f.admit(Admission{})
	f.equal("admitted", ids, want)
	return runs
}

func (f *fixture) rest(r *Run, result task.Status) {
	f.t.Helper()
	_, err := r.Rest(f.ctx, result, nil)
	f.must(err)
}

// staging is a whole step of three records, of which the third is rejected.
func staging() Staging {
	var b block.Builder
	for _, state := range []block.State{block.Ready, block.Ready, block.Rejected} {
		b.Add(state, &record.Record{Values: []record.Value{{Text: "x"}}})
	}
	return Staging{
		Step: step, First: true, Block: Block{No: 1, First: 1, Last: 3, Data: b.Pack()},
		Rejects: []task.Failure{{Step: step, RecordNo: 3, Outcome: task.RecordFailed, Code: "EMPTY_KEY", Reason: "a\x00\xff"}},
		Counts:  task.Counts{Total: 3, Failed: 1, Pending: 2}, Facts: &Facts{Staged: Staged{Layout: block.Layout{Fields: record.TextSchema("ID")}}},
	}
}

// staged returns the run of a new task that has been staged.
func (f *fixture) staged() *Run {
	f.t.Helper()
	runs, _ := f.admit(Admission{Only: f.add("", 100)})
	f.must(runs[0].Stage(f.ctx, staging()))
	return runs[0]
}

// progress returns the next commit, which gives the first records these outcomes.
func (f *fixture) progress(r *Run, outcomes ...task.Outcome) *Progress {
	f.t.Helper()
	steps, err := r.Steps(f.ctx)
	f.must(err)
	p, l := &Progress{Step: step, CommitNo: steps[0].CommitNo + 1, Captures: map[int64][]byte{1: {7}}}, &steps[0].Ledger
	for i, o := range outcomes {
		no := int64(i + 1)
		if l.Settle(no, o); o != task.RecordSucceeded {
			p.Failures = append(p.Failures, task.Failure{Step: step, RecordNo: no, Outcome: o, Code: "C", Reason: "why", Pass: 1, Block: 1})
		}
	}
	p.Counts, p.Ledger = l.Counts, l.Encode()
	return p
}
