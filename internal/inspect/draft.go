// Package inspect looks at a home, a file or a task without running anything: check, explain, preview and
// the trial of a ticket's record. It sends no request, and changes no task.
package inspect

import (
	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store/task"
)

// A Draft is a task with all that it takes to plan it. The task need not be stored.
type Draft struct {
	Config *config.File
	Parts  plan.Parts
	Order  task.Order
}

func (d Draft) plan() (*plan.Plan, error) { return plan.New(d.Config, d.Order, d.Parts) }
