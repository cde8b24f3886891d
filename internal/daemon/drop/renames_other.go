//go:build !linux

package drop

// renames hears of none on this system.
type renames struct{}

func (*renames) watch(string) {}

func (*renames) news() map[string]bool { return nil }

func (*renames) close() {}
