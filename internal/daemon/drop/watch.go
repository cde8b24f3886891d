// Package drop makes a task of each file that arrives in a drop folder, and puts the file away when
// its task has ended. A file goes from the folder to taken/KEY/, by a rename that only one node can
// win, and from there to done/ or failed/.
package drop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
)

// The folders below a drop folder.
const (
	takenDir  = "taken"
	doneDir   = "done"
	failedDir = "failed"
)

// dirMode lets a sender that shares the daemon's group write, if the umask does.
const dirMode = 0o770

var (
	readySuffixes = []string{".ready", ".ok", ".done"}
	// unfinishedSuffixes are what upload and download programs call a file until it is whole.
	unfinishedSuffixes = []string{".tmp", ".part", ".filepart", ".crdownload"}
)

// A Watch is one watch.<NAME> of Batch.properties.
type Watch struct {
	config.Watch
	// Dir is the drop folder.
	Dir string
}

// Watches returns the watches by name, which is the order in which they get a file.
func Watches(s *config.Settings) (watches []Watch) {
	for _, name := range slices.Sorted(maps.Keys(s.Watches)) {
		if w := s.Watches[name]; w.Pattern != "" {
			watches = append(watches, Watch{w, plan.DropDir(s, w)})
		}
	}
	return watches
}

// Prepare makes the drop folder if it is missing, and returns what would keep files from being taken.
func (w Watch) Prepare() error {
	info, err := os.Stat(filepath.Join(w.Dir, filepath.Base(w.Pattern)))
	isFolder := err == nil && info.IsDir()
	if isFolder || os.IsPathSeparator(w.Pattern[len(w.Pattern)-1]) {
		return fmt.Errorf("%s is a folder. Name the files in it, as in %s", w.Pattern, filepath.Join(w.Pattern, "*.csv"))
	}
	if err := os.MkdirAll(filepath.Join(w.Dir, takenDir), dirMode); err != nil {
		return unusable(err)
	}
	dir, err := os.Open(w.Dir)
	if err != nil {
		return unusable(err)
	}
	return dir.Close()
}

func unusable(err error) error {
	return fmt.Errorf("cannot use the drop folder: %w. mdmbatch needs the right to read and write there", err)
}

// matches ignores letter case, for the same export comes as a.csv from one system and A.CSV from another.
func (w Watch) matches(name string) bool {
	matched, _ := filepath.Match(strings.ToLower(filepath.Base(w.Pattern)), strings.ToLower(name)) // config has checked the pattern
	return matched
}

// readySuffixes returns what the name of a ready file may add to that of its file.
func (w Watch) readySuffixes() []string {
	if w.Ready != "" {
		return []string{w.Ready}
	}
	return readySuffixes
}

// unfinished reports whether name is that of a hidden file, of an office program's lock, or of an upload under way.
func unfinished(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.Contains(unfinishedSuffixes, strings.ToLower(filepath.Ext(name)))
}

func hasSuffixFold(name, suffix string) bool {
	return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
}
