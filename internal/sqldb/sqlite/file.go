package sqlite

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	modernc "modernc.org/sqlite"
)

// A process loses its POSIX locks on a file when it closes any descriptor of it, as after a database is
// named as an input by mistake. Another process may then delete the WAL under it. Linux has locks that
// stay; they are chosen for the whole process, before its first connection.
func init() { _, _ = modernc.OFDLocking(true) }

// URI returns the file: URI of a path, whatever characters it holds. Options may follow a "?".
func URI(path string) string {
	escaped := (&url.URL{Path: filepath.ToSlash(filepath.Clean(path))}).EscapedPath()
	return "file:" + escaped
}

// creating keeps a second connection from locking a new file while the first still has to close it.
var creating sync.Mutex

// CreatePrivate makes an empty database that other accounts cannot read, unless the file is there.
// SQLite itself would make it readable by all. It gives the -wal, -shm and -journal files the
// permissions of the database.
func CreatePrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	// An existing file is not opened, since closing it may drop the locks of other connections.
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o660)
	if err != nil {
		return err
	}
	return file.Close()
}

// makePrivateIfEmpty closes a file that ATTACH has just made to other accounts, before it holds anything.
func makePrivateIfEmpty(path string) error {
	const others = 0o007
	info, err := os.Stat(path)
	if err != nil || info.Size() > 0 || info.Mode()&others == 0 {
		return err
	}
	return os.Chmod(path, info.Mode()&^others)
}
