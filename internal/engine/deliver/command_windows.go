package deliver

import (
	"os/exec"
	"syscall"
)

// A watchdog does nothing on Windows, which has no sh: a command outlives a node that is killed.
type watchdog struct{}

// confine gives a command a process group of its own, so that Ctrl-C leaves it to finish.
func confine(cmd *exec.Cmd) (*watchdog, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return &watchdog{}, nil
}

func (*watchdog) watch(int) {}
func (*watchdog) spare()    {}
func (*watchdog) close()    {}
