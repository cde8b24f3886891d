package ops

import (
	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// acceptSystems notes that the systems which today's settings name are the ones that the task's steps
// have delivered to. It binds the steps to those very addresses, so a later change is refused again.
func (o *Ops) acceptSystems(s *store.Steering) error {
	p, err := o.home.Plan(s.Order)
	if err != nil {
		return err
	}
	moved := false
	for _, step := range s.Steps {
		planned := p.Step(step.Name)
		if planned == nil {
			continue
		}
		now := planned.Systems()
		then := planned.SystemsOf(step.Facts.Systems, step.Facts.Settings)
		from, _ := then.Moved(now)
		siteMoved := step.Facts.AcceptSites(then, now)
		if from == "" && !siteMoved {
			continue
		}
		moved = true
		if from != "" {
			step.Facts.BindTo(now)
		}
		if err := s.SaveFacts(step); err != nil {
			return err
		}
	}
	if !moved {
		return problem.WrongCall.Errorf("by today's settings no step of task %d has another target or datasource than before. %v",
			s.Task.ID, problem.DoLeaveSameSystem.Say("Leave out --same-system"))
	}
	return nil
}
