package drop

import (
	"errors"
	"slices"
	"syscall"
)

// localFileSystems are ext2 to ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. NFS and SMB also
// refuse a lease when their server has not delegated the file, so there a refusal says nothing.
var localFileSystems = []uint32{0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630}

// beingWritten reports whether a process is known to have the file open for writing: then Linux
// refuses a read lease. It answers only the file's owner, or a process with CAP_LEASE.
func beingWritten(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		return errors.Is(err, syscall.EWOULDBLOCK) // someone holds a write lease, as Samba does for a client
	}
	defer syscall.Close(fd)
	var system syscall.Statfs_t
	if syscall.Fstatfs(fd, &system) != nil || !slices.Contains(localFileSystems, uint32(system.Type)) {
		return false
	}
	// A writer that comes during the lease causes a SIGIO, which the Go runtime catches and discards.
	refusal := setLease(fd, syscall.F_RDLCK)
	if refusal == 0 {
		_ = setLease(fd, syscall.F_UNLCK) // a child that is being started may share fd, and would keep the lease
	}
	return refusal == syscall.EAGAIN
}

func setLease(fd int, kind uintptr) syscall.Errno {
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_SETLEASE, kind)
	return errno
}
