package engine

import (
	"context"
	"slices"

	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/store"
)

// stepsWithNoneOpen returns the steps that have begun, once each record that a run had reserved and not
// settled has been recovered. That comes before all else, both when a run starts and when it ends.
func (r *run) stepsWithNoneOpen(ctx context.Context) (store.Steps, error) {
	steps, err := r.db.Steps(ctx)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if len(step.Ledger.Open) == 0 {
			continue
		}
		if err := r.recoverStep(ctx, step); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// windDown makes the counts of a task that stops short say what is known, and returns its steps. A
// record that was left pending would read as never delivered.
func (r *run) windDown(ctx context.Context, steps store.Steps) (store.Steps, error) {
	if !slices.ContainsFunc(steps, func(s *store.Step) bool { return s.Ledger.Pending > 0 }) {
		return steps, nil
	}
	for _, step := range steps {
		if err := r.recoverStep(ctx, step); err != nil {
			return nil, err
		}
	}
	if err := r.db.RestoreDoubts(ctx); err != nil {
		return nil, err
	}
	return r.db.Steps(ctx)
}

func (r *run) recoverStep(ctx context.Context, step *store.Step) error {
	return deliver.DestinationsOf(r.assign(step.Name, r.planOf(step)), step).Recover(ctx, step)
}
