package store

import (
	"slices"
	"strings"
)

// This file is the one place that says which steps are out of date, and why.
//
// A step that has ended can gain successes only after an operator's command. So what each later step has
// seen of it is noted just before such a command, and compared with its counts ever after.

// A Mark is how far a step had come.
type Mark struct {
	Succeeded int64 `json:"succeeded"`
	Round     int   `json:"round,omitempty"`
}

// A Change is what has happened to an earlier step since a later one began.
type Change struct {
	Step string
	// Gained counts the records that have succeeded since. It is 0 if RanAgain.
	Gained int64
	// RanAgain says that the step's earlier run has been replaced, or is about to be.
	RanAgain bool
}

// Steps are those of one task that have begun.
type Steps []*Step

// Named returns the step of that name, or nil.
func (all Steps) Named(name string) *Step {
	for _, step := range all {
		if step.Name == name {
			return step
		}
	}
	return nil
}

// Missed returns what a step has not seen, by the earlier steps' names. A step is out of date if there is any.
func (all Steps) Missed(step *Step) (changes []Change) {
	for name, seen := range step.Facts.Seen {
		switch earlier := all.Named(name); {
		case earlier == nil || earlier.Facts.Round != seen.Round:
			changes = append(changes, Change{Step: name, RanAgain: true})
		case earlier.Ledger.Succeeded > seen.Succeeded:
			changes = append(changes, Change{Step: name, Gained: earlier.Ledger.Succeeded - seen.Succeeded})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Step, b.Step) })
	return changes
}

// IsOutOfDate reports whether a step has missed anything.
func (all Steps) IsOutOfDate(step *Step) bool { return len(all.Missed(step)) > 0 }

// OutOfDate returns the steps that have missed anything.
func (all Steps) OutOfDate() (steps Steps) {
	for _, step := range all {
		if all.IsOutOfDate(step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// GainedSinceEnd reports whether more records have succeeded than the step's `after` has counted.
func (s *Step) GainedSinceEnd() bool {
	done := s.Facts.Done
	return done != nil && done.Succeeded != nil && s.Ledger.Succeeded > *done.Succeeded
}

// Way returns the steps on the way that the flow takes from the first, as far as they have begun. If the
// way leads on to a step that has not, next is its name.
func (all Steps) Way(first string) (way Steps, next string) {
	for next = first; next != ""; {
		step := all.Named(next)
		if step == nil || slices.Contains(way, step) {
			break
		}
		way = append(way, step)
		if step.Facts.Done == nil {
			return way, ""
		}
		next = step.Facts.Done.Next
	}
	return way, next
}

// earlier returns the steps that have ended and led to a step. The order in which steps begin does not
// tell, for validation stages some ahead of their turn.
func (all Steps) earlier(step *Step) Steps {
	found := Steps{step}
	for i := 0; i < len(found); i++ {
		for _, other := range all {
			if done := other.Facts.Done; done != nil && done.Next == found[i].Name && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return found[1:]
}

// noteSeen adds the marks that the steps lack, and returns the steps that it has changed.
func (all Steps) noteSeen() (changed Steps) {
	for _, step := range all {
		facts, marks := &step.Facts, len(step.Facts.Seen)
		for _, earlier := range all.earlier(step) {
			if _, noted := facts.Seen[earlier.Name]; noted {
				continue
			}
			if facts.Seen == nil {
				facts.Seen = map[string]Mark{}
			}
			facts.Seen[earlier.Name] = earlier.mark()
		}
		uncounted := facts.Done != nil && facts.Done.Succeeded == nil
		if uncounted {
			facts.Done.Succeeded = new(step.Ledger.Succeeded)
		}
		if uncounted || len(facts.Seen) > marks {
			changed = append(changed, step)
		}
	}
	return changed
}

func (s *Step) mark() Mark { return Mark{Succeeded: s.Ledger.Succeeded, Round: s.Facts.Round} }
