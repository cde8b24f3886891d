package deliver

import (
	"os/exec"
	"syscall"
)

// confine gives a command a process group of its own, so that Ctrl-C leaves it to finish.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
