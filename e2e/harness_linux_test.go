package e2e

import "syscall"

// childAttributes ends a daemon with the tests, also when they time out and no cleanup runs.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
