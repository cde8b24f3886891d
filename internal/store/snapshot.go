package store

import (
	"context"

	"mdmbatch/internal/store/block"
	"mdmbatch/internal/store/task"
)

// A Snapshot is a task and its steps as they were read, with a way to their records.
type Snapshot struct {
	task.Order
	// Purged is true once retention has taken the task's records.
	Purged bool
	Steps  []*Step
	t      *tx
}

// Snapshot reads a task without locking it, for work that is too slow for a transaction. What is made
// from a step's records holds only while the step keeps its Version.
func (s *Store) Snapshot(ctx context.Context, id int64) (*Snapshot, error) {
	snapshot, err := s.read(ctx).snapshot(id)
	return &snapshot, err
}

func (t *tx) snapshot(id int64) (s Snapshot, err error) {
	s.t = t
	if s.Order, err = t.order(id); err != nil {
		return s, err
	}
	if err := t.get(&s.Purged, `SELECT EXISTS (SELECT 1 FROM task_run WHERE task_id = $1 AND purge > 0)`, id); err != nil {
		return s, err
	}
	s.Steps, err = t.steps(id)
	return s, err
}

// Blocks lists the blocks of a step.
func (s *Snapshot) Blocks(step *Step) ([]Block, error) { return s.t.blocks(s.Task.ID, step.Name) }

// Entries returns the records of a block.
func (s *Snapshot) Entries(step *Step, b Block) ([]block.Entry, error) {
	return s.t.entries(s.Task.ID, step.Name, b)
}

// Block returns the records of a block, and its failure rows.
func (s *Snapshot) Block(step *Step, b Block) ([]block.Entry, map[int64]task.Failure, error) {
	entries, err := s.Entries(step, b)
	if err != nil {
		return nil, nil, err
	}
	failures, err := s.t.blockFailures(s.Task.ID, step.Name, b)
	return entries, failures, err
}
