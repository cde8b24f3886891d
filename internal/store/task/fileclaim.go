package task

// A FileClaim says that a task is about to take its own file to some targets.
type FileClaim struct {
	DefinitionID int64
	SHA256       string
	// Variables is a digest of the task's variables.
	Variables string
	// AnyVariables makes an earlier task count whatever its variables were.
	AnyVariables bool
	// SameVariables judges the comment of a task that was stored in format 4, which kept no digest.
	SameVariables func(comment string) bool
	Steps         []FileStep
}

// A FileStep is a step whose effect must not be repeated for the same file.
type FileStep struct {
	Name string
	// Target is a digest of where the step has its effect.
	Target string
	// Recordless marks a script or a command, which counts as soon as it has begun.
	Recordless bool
	// Allowed lets the step go on although another task has the file. Later tasks are still told of it.
	Allowed bool
}
