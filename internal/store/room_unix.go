//go:build linux || darwin

package store

import (
	"math"
	"os"
	"syscall"
)

// diskRoom returns how many more bytes a file may take once it has grown to size. Both its file
// system and this process's limit on files have a say.
func diskRoom(path string, size int64) int64 {
	room := int64(math.MaxInt64)
	var disk syscall.Statfs_t
	// Some network file systems report no size at all.
	if file, err := os.Stat(path); err == nil && syscall.Statfs(path, &disk) == nil && disk.Blocks > 0 {
		room = int64(disk.Bavail*uint64(disk.Bsize)) - max(0, size-file.Size())
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) == nil && limit.Cur < math.MaxInt64 {
		room = min(room, int64(limit.Cur)-size)
	}
	return room
}
