package plan

// ReadsTaskFile reports whether the step's input is the task's own file, or a ticket's record.
func (s *Step) ReadsTaskFile() bool { return s.readsTaskFile() }
