//go:build unix && !linux

package deliver

import "syscall"

// dieWithParent is not to be had here: a command outlives a node that is killed.
func dieWithParent(*syscall.SysProcAttr) {}
