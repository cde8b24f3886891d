package store

import (
	"context"
	"strings"
)

// Systems says where a step has its effects, without any secret. Each is empty where it has none.
type Systems struct {
	// Target is the scheme, host and port that its requests go to.
	Target string `json:"target,omitempty"`
	// Datasource is the database of its writers or its script, and Skips that of its onSkip writers.
	Datasource string `json:"datasource,omitempty"`
	Skips      string `json:"skips,omitempty"`
}

func (s Systems) String() string {
	return strings.TrimSpace(s.Target + " " + s.Datasource + " " + s.Skips)
}

// Sandbox is the Target of a rehearsal.
const Sandbox = "sandbox:"

// IsRehearsal reports whether the step's requests go to the built-in sandbox, which keeps nothing.
func (s Systems) IsRehearsal() bool { return s.Target == Sandbox }

// Moved returns the first system that is another one now, or empty texts. One that the step has gained
// or lost has not moved.
func (s Systems) Moved(now Systems) (from, to string) {
	for _, pair := range [][2]string{{s.Target, now.Target}, {s.Datasource, now.Datasource}, {s.Skips, now.Skips}} {
		if pair[0] != "" && pair[1] != "" && pair[0] != pair[1] {
			return pair[0], pair[1]
		}
	}
	return "", ""
}

// MayHaveDelivered reports whether any record of a step has succeeded or is in doubt. Unlike the step's
// counts, it sees a doubt that is queued to be sent again.
func (r *Run) MayHaveDelivered(ctx context.Context, step *Step) (bool, error) {
	if step.Ledger.Succeeded+step.Ledger.InDoubt > 0 {
		return true, nil
	}
	return retry(ctx, r, func() (queued bool, err error) {
		err = r.store.read(ctx).get(&queued, `SELECT EXISTS (SELECT 1 FROM task_failure
			WHERE task_id = $1 AND step = $2 AND queued AND outcome = 'in doubt')`, r.taskID, step.Name)
		return queued, err
	})
}

// SaveFacts stores a step's facts alone.
func (s *Steering) SaveFacts(step *Step) error {
	return s.t.putFacts(s.Task.ID, step.Name, step.Facts)
}
