//go:build unix

package deliver

import (
	"os/exec"
	"syscall"
)

// confine gives a command a process group of its own. Ctrl-C then leaves it to finish, and a timeout
// also ends what it has started.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
