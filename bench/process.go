//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A launch says how to start a program.
type launch struct {
	dir  string
	argv []string
	env  []string
	// exitCode is the one that the program must end with.
	exitCode int
	// slow, when set, holds up each fsync of the program.
	slow *slowSync
}

// A process is a running contender.
type process struct {
	cmd     *exec.Cmd
	logPath string
	began   time.Time
	cancel  context.CancelFunc
	exited  chan struct{}

	// These are set when exited is closed.
	sample sample
	err    error
}

// start runs a program for at most -timeout. It does not outlive the benchmark.
func (r *rig) start(ctx context.Context, l launch) (*process, error) {
	log, err := os.CreateTemp(l.dir, "output-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("it ran past -timeout %v", r.timeout))
	cmd := exec.CommandContext(ctx, l.argv[0], l.argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, log, log
	cmd.Env = append(cmd.Environ(), l.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p := &process{cmd: cmd, logPath: log.Name(), cancel: cancel, exited: make(chan struct{})}

	started := make(chan error)
	go func() {
		defer cancel()
		defer close(p.exited)
		// Pdeathsig and the fsync filter both belong to the thread that forks. It is
		// never unlocked, so it lasts as long as the child and serves no one after.
		runtime.LockOSThread()
		if l.slow != nil {
			if err := l.slow.install(ctx); err != nil {
				started <- err
				return
			}
		}
		p.began = time.Now()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.watch(ctx, l.exitCode)
		}
	}()
	return p, <-started
}

// execute runs a program to its end.
func (r *rig) execute(ctx context.Context, l launch) (*process, error) {
	p, err := r.start(ctx, l)
	if err != nil {
		return nil, err
	}
	<-p.exited
	return p, p.err
}

func (p *process) watch(ctx context.Context, exitCode int) {
	peak := make(chan float64)
	ended := make(chan struct{})
	go func() { peak <- peakMiB(p.cmd.Process.Pid, ended) }()
	err := p.cmd.Wait()
	elapsed := time.Since(p.began)
	close(ended)
	p.sample = sample{elapsed: elapsed, peakMiB: <-peak}
	if p.cmd.ProcessState.ExitCode() == exitCode {
		p.sample.cpu = p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
		return
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err == nil {
		err = fmt.Errorf("exit status 0, not %d", exitCode)
	}
	output := p.output()
	p.err = fmt.Errorf("%s: %w; its output ends:\n%s", filepath.Base(p.cmd.Path), err, output[max(0, len(output)-1500):])
}

// peakMiB follows the kernel's high-water mark of the process's resident memory, which starts
// anew at exec. The ru_maxrss of wait4 does not: it is never below the parent's size at the fork.
func peakMiB(pid int, ended <-chan struct{}) (peak float64) {
	tick := time.Tick(10 * time.Millisecond)
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // gone once the process ends
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kiB float64
		if _, err := fmt.Sscan(rest, &kiB); err == nil {
			peak = max(peak, kiB/1024)
		}
		select {
		case <-tick:
		case <-ended:
			return peak
		}
	}
}

// cpuSoFar returns the CPU time of a process that still runs.
func (p *process) cpuSoFar() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	// After the name, utime and stime are the 12th and 13th fields, in hundredths of a second.
	afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
	var total time.Duration
	for _, field := range strings.Fields(afterName)[11:13] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, err
		}
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	return total, nil
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.logPath) // a missing text fails the caller's own check
	return string(text)
}

// await returns when the condition holds, and fails if the process ends first.
func (p *process) await(holds func() (bool, error)) error {
	tick := time.Tick(10 * time.Millisecond)
	for {
		if ok, err := holds(); ok || err != nil {
			return err
		}
		select {
		case <-tick:
		case <-p.exited:
			if p.err != nil {
				return p.err
			}
			return fmt.Errorf("%s ended early", filepath.Base(p.cmd.Path))
		}
	}
}

// drain ends a daemon as an operator does.
func (p *process) drain() (sample, error) {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // if it has ended, p.err says how
	<-p.exited
	return p.sample, p.err
}

func (p *process) kill() {
	p.cancel()
	<-p.exited
}
