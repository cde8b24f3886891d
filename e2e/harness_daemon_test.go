package e2e

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// A daemon is one mdmbatch process in the background, as a rule `serve`.
type daemon struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// serve starts a daemon, without waiting for it to be ready.
func (h *home) serve(t testing.TB) *daemon {
	t.Helper()
	return h.start(t, "serve")
}

// start runs a command in the background. It is killed when the test ends, and
// its log is shown if the test failed.
func (h *home) start(t testing.TB, args ...string) *daemon {
	t.Helper()
	log, err := os.CreateTemp(h.dir, "serve-*.log")
	must(t, err)
	defer log.Close()
	d := &daemon{cmd: h.command(context.Background(), t, args...), logPath: log.Name(), exited: make(chan struct{})}
	d.cmd.Stderr = log
	t.Cleanup(func() {
		if t.Failed() && d.cmd.Process != nil {
			text := d.log(t)
			t.Logf("the log of daemon %d ends:\n%s", d.cmd.Process.Pid, text[max(0, len(text)-6000):])
		}
	})
	d.launch(t)
	return d
}

// launch starts the process, and kills it when the test ends.
func (d *daemon) launch(t testing.TB) {
	t.Helper()
	must(t, d.cmd.Start())
	go func() {
		_ = d.cmd.Wait() // wait reads the exit code
		close(d.exited)
	}()
	t.Cleanup(d.kill)
}

// log returns what the daemon has written to stderr so far.
func (d *daemon) log(t testing.TB) string {
	t.Helper()
	return readFile(t, d.logPath)
}

func (d *daemon) signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	must(t, d.cmd.Process.Signal(signal))
}

// wait returns the exit code, which is -1 after a fatal signal.
func (d *daemon) wait(t testing.TB) int {
	t.Helper()
	select {
	case <-d.exited:
	case <-time.After(patience):
		t.Fatalf("the daemon still runs after %v", patience)
	}
	return d.cmd.ProcessState.ExitCode()
}

// drain sends SIGTERM and expects a clean exit.
func (d *daemon) drain(t testing.TB) {
	t.Helper()
	d.signal(t, syscall.SIGTERM)
	if code := d.wait(t); code != 0 {
		t.Fatalf("the daemon exited %d on SIGTERM", code)
	}
}

// kill sends SIGKILL and returns when the process is gone.
func (d *daemon) kill() {
	_ = d.cmd.Process.Kill() // it may have exited already
	<-d.exited
}
