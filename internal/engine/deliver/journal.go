package deliver

import (
	"context"
	"slices"
	"time"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/record"
)

// A journal applies changes to a step's ledger and collects them into group commits.
type journal struct {
	run  *store.Run
	step *store.Step
	// columns gives, for each name of Submitter.capture, its place among the step's captured names.
	columns []int

	// What the next commit will hold.
	dirty              bool
	next               store.Progress
	reserved           []*item
	captures, warnings capturesByBlock

	// The commit in progress. done is nil when there is none.
	done       chan error
	committing []*item
	started    time.Time
	// took is the recent time of a commit.
	took time.Duration

	sampler sampler
	scratch record.Record
}

func newJournal(run *store.Run, step *store.Step, capture []string, meter Meter) journal {
	j := journal{run: run, step: step, captures: capturesByBlock{}, warnings: capturesByBlock{}, sampler: newSampler(meter, step.Ledger.Counts)}
	for _, name := range capture {
		j.columns = append(j.columns, slices.Index(step.Facts.Captured, name))
	}
	return j
}

func (j *journal) idle() bool { return !j.dirty && j.done == nil }

func (j *journal) reserve(it *item) {
	j.step.Ledger.Reserve(it.No)
	j.reserved, j.dirty = append(j.reserved, it), true
}

func (j *journal) giveBack(it *item) {
	if it.requeued {
		j.step.Ledger.Close(it.No)
	} else {
		j.step.Ledger.GiveBack(it.No)
	}
	j.dirty = true
}

// doubt notes that a record which is to be sent again may have been applied. Its queued failure row
// outlives the run, and puts it in doubt if the task comes to rest first.
func (j *journal) doubt(it *item, code, reason string) {
	if it.doubted {
		return
	}
	it.doubted, it.requeued = true, true
	j.next.Repeats = append(j.next.Repeats, j.failure(it, task.RecordInDoubt, code, reason))
	j.dirty = true
}

func (j *journal) succeed(it *item, captured []string) {
	j.step.Ledger.Settle(it.No, task.RecordSucceeded)
	j.dirty = true
	if it.requeued {
		j.next.Cleared.Add(it.No)
	}
	if len(captured) == 0 {
		return
	}
	values := make([]record.Value, len(j.step.Facts.Captured))
	for i, at := range j.columns[:min(len(j.columns), len(captured))] {
		values[at].Text = captured[i]
	}
	j.captures.of(it.block).Add(it.No, values)
}

// fail settles a record as failed or in doubt.
func (j *journal) fail(it *item, o task.Outcome, code, reason string) {
	j.step.Ledger.Settle(it.No, o)
	j.note(it, o, code, reason)
}

// note adds the failure row of a record that the ledger has settled.
func (j *journal) note(it *item, o task.Outcome, code, reason string) {
	j.next.Failures = append(j.next.Failures, j.failure(it, o, code, reason))
	j.dirty = true
}

func (j *journal) failure(it *item, o task.Outcome, code, reason string) task.Failure {
	it.Decode(&j.scratch)
	return task.Failure{
		Step: j.step.Name, RecordNo: it.No, Line: it.Line, Outcome: o, Code: code, Reason: reason,
		Record: j.step.Facts.Layout.Describe(j.scratch.Values), Pass: it.pass, Block: it.block,
	}
}

func (j *journal) waitFor(what string) { j.next.WaitingFor, j.dirty = &what, true }

// take returns all that has changed, as the next commit.
func (j *journal) take() *store.Progress {
	p := j.next
	j.step.CommitNo++
	p.Step, p.CommitNo, p.Counts, p.Ledger = j.step.Name, j.step.CommitNo, j.step.Ledger.Counts, j.step.Ledger.Encode()
	p.Samples = j.sampler.take(time.Now(), p.Counts)
	p.Captures, p.Warnings = j.captures.take(), j.warnings.take()
	j.next, j.dirty = store.Progress{}, false
	return &p
}

func (j *journal) start(ctx context.Context, now time.Time) {
	p, done := j.take(), make(chan error, 1)
	j.done, j.started = done, now
	// An item left in the spare slice would keep its whole block in memory.
	clear(j.committing)
	j.committing, j.reserved = j.reserved, j.committing[:0]
	go func() {
		done <- j.run.Commit(ctx, p)
		close(done)
	}()
}

// committed ends the commit in progress, and returns the records that may now be sent.
func (j *journal) committed(now time.Time) []*item {
	j.done = nil
	j.took += (now.Sub(j.started) - j.took) / 4
	return j.committing
}

// abandon cancels the commit in progress, if any, and waits for it.
func (j *journal) abandon(cancel context.CancelFunc) {
	cancel()
	if j.done != nil {
		<-j.done
	}
}
