package store

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"mdmbatch/internal/testdb"
)

// A process that finds no other's lock on the file deletes the WAL when it closes the database.
func TestReadingTheDatabaseAsAFileLeavesItLocked(t *testing.T) {
	f := newFixture(t, testdb.SQLite(t))
	path := strings.TrimPrefix(f.url, "sqlite:")
	_, err := os.ReadFile(path)
	f.must(err)

	file, err := os.Open(path)
	f.must(err)
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	f.must(unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock))
	f.equal("the lock", lock.Type, unix.F_RDLCK)
}
