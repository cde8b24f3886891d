package drop

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A folder is what one look into a drop folder has shown.
type folder struct {
	dir     string
	watches []Watch
	// arrivals are the files that a watch matches, oldest first.
	arrivals []arrival
	// uploads are the files whose names say that they are not yet whole.
	uploads []fs.FileInfo
	// ready holds the ready files by the name of the file that they stand for.
	ready map[string][]fs.FileInfo
}

type arrival struct {
	fs.FileInfo
	watch Watch
}

// readFolder looks into the folder that the watches share.
func readFolder(watches []Watch) (*folder, error) {
	f := &folder{dir: watches[0].Dir, watches: watches, ready: map[string][]fs.FileInfo{}}
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, unusable(err)
	}
	suffixes := slices.Clone(readySuffixes)
	for _, w := range watches {
		suffixes = append(suffixes, w.readySuffixes()...)
	}
	for _, entry := range entries {
		name := entry.Name()
		suffix := slices.IndexFunc(suffixes, func(s string) bool { return hasSuffixFold(name, s) })
		watch := slices.IndexFunc(watches, func(w Watch) bool { return w.matches(name) })
		if suffix < 0 && watch < 0 && !unfinished(name) {
			continue
		}
		info, err := entry.Info()
		switch {
		case err != nil || !info.Mode().IsRegular(): // an error means that another node has taken it
		case suffix >= 0:
			dataFile := name[:len(name)-len(suffixes[suffix])]
			f.ready[dataFile] = append(f.ready[dataFile], info)
		case unfinished(name):
			f.uploads = append(f.uploads, info)
		default:
			f.arrivals = append(f.arrivals, arrival{info, watches[watch]})
		}
	}
	slices.SortFunc(f.arrivals, func(a, b arrival) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	return f, nil
}

// due reports whether a file's sender seems to be done with it.
func (f *folder) due(a arrival, settled bool) bool {
	for _, ready := range f.ready[a.Name()] {
		asked := slices.ContainsFunc(a.watch.readySuffixes(), func(s string) bool { return hasSuffixFold(ready.Name(), s) })
		// A ready file that is older than its file was sent too early, or is yesterday's.
		if asked && (settled || !ready.ModTime().Before(a.ModTime())) {
			return true
		}
	}
	return settled && a.watch.Ready == ""
}

// removeReady removes the ready files of a name, except one that has been written since it was seen.
func (f *folder) removeReady(name string) error {
	for _, ready := range f.ready[name] {
		if path := filepath.Join(f.dir, ready.Name()); unchanged(path, ready) {
			if err := os.Remove(path); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}

func same(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && same(was, now)
}

// rename moves a file so that the move outlasts a power cut, as what the database says of it will.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	for _, path := range []string{filepath.Dir(to), filepath.Dir(filepath.Dir(to)), filepath.Dir(from)} {
		if dir, err := os.Open(path); err == nil {
			_ = dir.Sync() // not every system can sync a folder
			_ = dir.Close()
		}
	}
	return nil
}
