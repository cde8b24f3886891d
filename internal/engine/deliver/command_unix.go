//go:build unix

package deliver

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// commandIDVariable marks a command's processes, which inherit it also when they leave its session.
const commandIDVariable = "MDMBATCH_COMMAND_ID"

// watchdogScript reads a command's process id, and then waits for a second line. If its input ends without
// one, as when the node dies, it kills the command's process group. Where there is a /proc, it also kills
// the other groups of the command's session, such as those that `timeout` makes, and then every process whose
// environment has the script's argument. That is repeated, since such a process may start another meanwhile.
const watchdogScript = `
trap '' HUP INT QUIT TERM
mark=$1
read -r command || exit
read -r _ && exit
kill -s KILL -- "-$command"
for file in /proc/[0-9]*/stat; do
	read -r stat <"$file" || continue
	set -- ${stat##*) }
	[ "$4" = "$command" ] && kill -s KILL -- "-$3"
done
for _ in 1 2 3 4 5; do
	marked=$(grep -lsF -e "$mark" /proc/[0-9]*/environ)
	[ -n "$marked" ] || exit
	for file in $marked; do
		file=${file%/environ}
		kill -s KILL "${file#/proc/}"
	done
done`

// A watchdog is a shell that ends all that a command has started, unless it is told to spare it. It is a
// process of its own, since a node that gets SIGKILL can do nothing more.
type watchdog struct {
	shell *exec.Cmd
	input io.WriteCloser
}

// confine gives a command a session of its own, so that Ctrl-C leaves it to finish, and starts its watchdog.
func confine(cmd *exec.Cmd) (w *watchdog, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	mark := commandIDVariable + "=" + rand.Text()
	cmd.Env = append(cmd.Environ(), mark)

	w = &watchdog{shell: exec.Command("/bin/sh", "-c", watchdogScript, "mdmbatch-watchdog", mark)}
	w.shell.Env = []string{}
	// A signal to the node's whole process group must not reach it.
	w.shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.input, err = w.shell.StdinPipe(); err != nil {
		return nil, err
	}
	return w, w.shell.Start()
}

// watch names the command. If the shell is gone, there is nobody to tell.
func (w *watchdog) watch(pid int) { _, _ = fmt.Fprintln(w.input, pid) }

// spare lets live what the command has left in the background.
func (w *watchdog) spare() { _, _ = fmt.Fprintln(w.input) }

// close returns when the watchdog has done its work.
func (w *watchdog) close() {
	_ = w.input.Close()
	_ = w.shell.Wait()
}
