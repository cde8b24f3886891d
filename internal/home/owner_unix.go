//go:build unix

package home

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// ActAsOwner turns a process of root's into one of the account that owns the home, for good. The
// daemon runs as that account, and could not write a database, lock or folder that root had made.
func ActAsOwner(home string) error {
	info, err := os.Stat(home)
	if err != nil || os.Geteuid() != 0 {
		return nil //nolint:nilerr // a home that is not there has no owner
	}
	stat := info.Sys().(*syscall.Stat_t)
	uid, gid := int(stat.Uid), int(stat.Gid)
	if uid == 0 {
		return nil
	}
	var groups []int
	// In a container, the owner of a volume may have no account.
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		gid, _ = strconv.Atoi(account.Gid)
		ids, _ := account.GroupIds()
		for _, id := range ids {
			if n, err := strconv.Atoi(id); err == nil {
				groups = append(groups, n)
			}
		}
		_ = os.Setenv("HOME", account.HomeDir) // where .pgpass is looked for
	}
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return fmt.Errorf("the home %s belongs to the user %d, and root cannot become that user: %w. Run mdmbatch as that user", home, uid, err)
	}
	return nil
}
