package ops

import (
	"context"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store/task"
	"mdmbatch/taskdef"
)

// Job returns the job of a definition's name or a path.
func (o *Ops) Job(ctx context.Context, name string) (*taskdef.Job, error) {
	order, err := o.home.PeekDefinition(ctx, name)
	if err != nil {
		return nil, err
	}
	return plan.JobOf(o.Config(), order)
}

// Definition returns the stored definition of a name or an id.
func (o *Ops) Definition(ctx context.Context, name string) (task.Definition, error) {
	return o.store.Definition(ctx, name)
}

// Definitions returns all stored definitions.
func (o *Ops) Definitions(ctx context.Context) ([]task.Definition, error) {
	return o.store.Definitions(ctx)
}

// JobOf returns the job of a stored definition.
func (o *Ops) JobOf(def task.Definition) (*taskdef.Job, error) {
	return plan.JobOf(o.Config(), task.Order{Definition: def})
}
