package publish

import (
	"context"
	"time"

	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/runtimeoverride"
	"mdmbatch/taskdef"
)

// A Summary is the content of summary.json.
type Summary struct {
	TaskID    int64       `json:"task_id"`
	Name      string      `json:"task_name"`
	ProcessID string      `json:"process_id"`
	Status    task.Status `json:"status"`
	Reason    string      `json:"reason,omitempty"`
	Notes     task.Notes  `json:"notes,omitempty"`
	StartedAt *time.Time  `json:"started_at"`
	WrittenAt time.Time   `json:"written_at"`
	task.Counts
	Failures []task.FailureGroup `json:"failures"`
	Steps    []stepSummary       `json:"steps"`
}

type stepSummary struct {
	Step string `json:"step"`
	Pass int    `json:"pass"`
	task.Counts
	// Result is absent for a classic task, and until the step is done.
	Result *int `json:"result,omitempty"`
	// Totals holds the sums of `totals`, over the records that passed Stage.
	Totals map[string]string `json:"totals,omitempty"`
	// SucceededTotals holds them over the records that succeeded, if that makes a difference.
	SucceededTotals map[string]string       `json:"succeeded_totals,omitempty"`
	Input           string                  `json:"input,omitempty"`
	SHA256          string                  `json:"input_sha256,omitempty"`
	SQL             string                  `json:"sql,omitempty"`
	SQLArgs         []taskdef.Arg           `json:"sql_args,omitempty"`
	Settings        []runtimeoverride.Value `json:"settings"`
}

// NewSummary starts the summary of a task that is about to get a status.
func NewSummary(t task.Task, status task.Status, reason string) *Summary {
	return &Summary{TaskID: t.ID, Name: t.Name, ProcessID: t.ProcessID, Status: status, Reason: reason, StartedAt: t.StartedAt}
}

func (s *Summary) complete(ctx context.Context, run *store.Run, steps []*store.Step) (err error) {
	s.WrittenAt, s.Failures, s.Steps = time.Now().UTC().Truncate(time.Millisecond), []task.FailureGroup{}, []stepSummary{}
	for _, step := range steps {
		f := &step.Facts
		one := stepSummary{Step: step.Name, Pass: step.Pass, Counts: step.Ledger.Counts, Input: f.Input, SHA256: f.SHA256, Settings: f.Settings}
		if one.Totals, one.SucceededTotals = f.Totals(), f.SucceededTotals; f.Done != nil {
			one.Result = &f.Done.Result
		}
		if f.Query != nil {
			one.SQL, one.SQLArgs = f.Query.SQL, f.Query.Args
		}
		s.Steps, s.Counts = append(s.Steps, one), s.Plus(step.Ledger.Counts)
	}
	if s.Failed+s.InDoubt > 0 {
		s.Failures, err = run.FailureGroups(ctx)
	}
	return err
}
