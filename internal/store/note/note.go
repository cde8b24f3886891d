// Package note keeps, in files of the home, how far the task database has come. An entry is written
// after the commit that it describes, and before that commit has any effect. So the note is never ahead
// of a sound database, and a database that is behind it has gone back in time.
//
// No file is synced, for that would double the cost of a commit.
package note

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Each delivery has a file of its own, until a later delivery has begun. Those few files say how far
	// the database has come.
	latestSuffix = ".latest"
	// seenFile holds the latest deliveries of nodes that have other homes.
	seenFile = "seen"
	// historyFile holds all earlier deliveries. It is read only to tell what a database has lost.
	//
	// Neither it nor the table delivery is pruned. A backup may be of any age, and a lost task that the
	// history had dropped would be sent again. A row that the table had dropped would look like a loss to
	// any home that still has its entry. Each takes under a kilobyte for a run of a step, whatever its records.
	historyFile = "history"
)

// A Note is the folder that holds the files.
type Note struct{ Dir string }

// In returns the note of a home.
func In(home string) Note { return Note{filepath.Join(home, ".progress")} }

func (n Note) path(name string) string { return filepath.Join(n.Dir, name) }

// Write stores the present state of a delivery. It overwrites in place, since replacing a file makes
// some file systems sync it.
func (n Note) Write(e Entry) error {
	e.Boot = boot()
	return n.put(e.Token+latestSuffix, 0, nil, e)
}

// put writes entries after a prefix, to a file that is opened with the given further flag.
func (n Note) put(name string, flag int, prefix []byte, entries ...Entry) error {
	data := prefix
	for _, e := range entries {
		line, err := encode(e)
		if err != nil {
			return err
		}
		data = append(data, line...)
	}
	flag |= os.O_WRONLY | os.O_CREATE
	f, err := os.OpenFile(n.path(name), flag, 0o660)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(n.Dir, 0o770); err != nil {
			return err
		}
		f, err = os.OpenFile(n.path(name), flag, 0o660)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// Latest returns the entries that a database must have reached. If it has, it has all earlier ones too.
func (n Note) Latest() (entries []Entry, err error) {
	files, err := os.ReadDir(n.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, file := range files {
		var found []Entry
		if file.Name() == seenFile {
			found, err = n.Seen()
		} else if strings.HasSuffix(file.Name(), latestSuffix) {
			found, err = n.readLatest(file.Name())
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return entries, nil
}

// readLatest returns the entry of a delivery's own file, or none if the file is gone or holds none.
func (n Note) readLatest(name string) ([]Entry, error) {
	// The delivery may be overwriting the file just now.
	for range 3 {
		data, err := os.ReadFile(n.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		// After the first line there may be the end of an earlier, longer one.
		line, _, _ := bytes.Cut(data, []byte("\n"))
		if e, whole := decode(line); whole {
			return []Entry{e}, nil
		}
	}
	return nil, nil
}

// Archive moves a delivery that has ended to the history. The caller has written a later one.
func (n Note) Archive(token string) error {
	entries, err := n.readLatest(token + latestSuffix)
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := n.addToHistory(entries); err != nil {
		return err
	}
	if err := os.Remove(n.path(token + latestSuffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (n Note) addToHistory(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	// The leading line end keeps a line that a full disk has cut short from spoiling the next one.
	return n.put(historyFile, os.O_APPEND, []byte("\n"), entries...)
}

// Seen returns the latest deliveries of other homes.
func (n Note) Seen() (entries []Entry, err error) {
	err = n.readLines(seenFile, func(e Entry) error {
		entries = append(entries, e)
		return nil
	})
	return entries, err
}

// SetSeen replaces the latest deliveries of other homes, and adds earlier ones to the history.
func (n Note) SetSeen(latest, earlier []Entry) error {
	if err := n.addToHistory(earlier); err != nil {
		return err
	}
	draft := seenFile + "." + rand.Text()
	if err := n.put(draft, os.O_EXCL, nil, latest...); err != nil {
		_ = os.Remove(n.path(draft))
		return err
	}
	return os.Rename(n.path(draft), n.path(seenFile))
}

// Each calls visit for every entry, the history included. A delivery may come more than once.
func (n Note) Each(visit func(Entry) error) error {
	// The history comes last, so that an entry which is moved there meanwhile is not missed.
	latest, err := n.Latest()
	if err != nil {
		return err
	}
	for _, e := range latest {
		if err := visit(e); err != nil {
			return err
		}
	}
	return n.readLines(historyFile, visit)
}

func (n Note) readLines(name string, visit func(Entry) error) error {
	f, err := os.Open(n.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewReader(f)
	for {
		line, err := lines.ReadBytes('\n')
		if e, whole := decode(line); whole {
			if err := visit(e); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Exact reports whether the entry is sure to say how far its step has come. It may lag if the machine
// has started anew, which loses what was not synced, or if nodes with other homes share the work.
func (n Note) Exact(e Entry) bool {
	_, err := os.Stat(n.path(seenFile))
	return e.Boot != "" && e.Boot == boot() && errors.Is(err, fs.ErrNotExist)
}
