package taskdef

import (
	"slices"

	"mdmbatch/record"
)

// Harmless reports whether the step has no effect but to write files anew.
func (s *Step) Harmless() bool {
	hasEffect := func(w Write) bool { return w.File == nil || w.File.Append }
	return s.Script == nil && s.Command == nil && !slices.ContainsFunc(slices.Concat(s.Write, s.OnSkip), hasEffect)
}

// Repeatable reports whether the step may run again without being asked.
func (s *Step) Repeatable() bool { return s.Idempotent || s.Harmless() }

// Sets reports whether the step assigns to a name of the context.
func (s *Step) Sets(name string) bool {
	return slices.ContainsFunc(s.assignments(), func(a Assignment) bool { return record.Fold(a.Name) == record.Fold(name) })
}

func (s *Step) assignments() []Assignment {
	sets := slices.Concat(s.Before.Set, s.After.Set)
	for _, action := range s.Process {
		sets = append(sets, action.Set...)
	}
	return sets
}
