package ops

// actAsOwner has nothing to do: a new file takes its rights from its folder.
func actAsOwner(string) error { return nil }
