package deliver

import "syscall"

// dieWithParent keeps a dead node's command from running beside that of its successor.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
