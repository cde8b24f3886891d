//go:build !linux

package drop

// beingWritten cannot tell on this system.
func beingWritten(string) bool { return false }
