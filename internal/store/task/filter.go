package task

// A Filter selects tasks.
type Filter struct {
	// Status is empty for any.
	Status Status
	// Group is a process group, or empty for any.
	Group string
	// Name is that of a definition, or empty for any. Definitions, if not nil, are the only ones.
	Name        string
	Definitions []int64
	WebUser     string
	// Search finds a task by its id, or by part of its chain, its definition's name, its creator or its reason.
	Search string
	// NoReasons keeps Search out of the reasons, for someone who may not read all of them.
	NoReasons bool
	// Before, if not 0, leaves out the tasks from that id on.
	Before int64
	Limit  int
}
