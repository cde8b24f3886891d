//go:build linux

package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A slowSync stands in for a slow disk. A seccomp filter makes the kernel hold each fsync and
// fdatasync of a child until told to carry it out. Unlike ptrace, it stops no other call and no signal.
type slowSync struct {
	delay time.Duration
	// calls counts the syncs, and held sums how long they waited.
	calls, held atomic.Int64
}

// notification and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id uint64
	_  [72]byte
}

type verdict struct {
	id    uint64
	_     [12]byte
	flags uint32
}

// install filters the calling thread, which must be locked, and so the children that it starts.
func (s *slowSync) install(ctx context.Context) error {
	const equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the call
		{Code: equals, K: unix.SYS_FSYNC, Jt: 2},
		{Code: equals, K: unix.SYS_FDATASYNC, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// SPEC_ALLOW keeps the kernel from slowing the child with mitigations meant for sandboxes.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("delaying fsync needs seccomp notifications, from Linux 5.5 on: %w", errno)
	}
	go s.serve(ctx, listener)
	return nil
}

func (s *slowSync) serve(ctx context.Context, listener uintptr) {
	defer unix.Close(int(listener)) //nolint:errcheck // nothing is buffered
	for ctx.Err() == nil {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, 100); err != nil || ready[0].Revents&unix.POLLIN == 0 {
			continue
		}
		var n notification
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue // a signal interrupted the call, which comes again
		}
		began := time.Now()
		// Go's timers fire up to a millisecond late, which is half of this delay.
		left := unix.NsecToTimespec(int64(s.delay))
		for unix.Nanosleep(&left, &left) == unix.EINTR {
			continue
		}
		s.calls.Add(1)
		s.held.Add(int64(time.Since(began)))
		v := verdict{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&v))) // as above
	}
}
