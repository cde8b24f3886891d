package home

// ActAsOwner has nothing to do: a new file takes its rights from its folder.
func ActAsOwner(string) error { return nil }
