package store

import (
	"maps"
	"path/filepath"
)

// stored returns a path as the database holds it. One inside the home starts there, so that it holds
// when the home is moved or restored elsewhere.
func (s *Store) stored(path string) string {
	if rel, err := filepath.Rel(s.Home, path); path != "" && err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// local undoes stored. An empty path stays empty.
func (s *Store) local(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Home, path)
}

// withPaths returns the facts with each path converted, and leaves f as it is.
func (f Facts) withPaths(convert func(string) string) Facts {
	written := f.Written
	f.Written = nil
	for _, path := range written {
		f.Written = append(f.Written, convert(path))
	}
	f.Appends = convertKeys(f.Appends, convert)
	f.Files = convertKeys(f.Files, convert)
	return f
}

func convertKeys[V any](byPath map[string]V, convert func(string) string) map[string]V {
	converted := maps.Clone(byPath)
	clear(converted)
	for path, value := range byPath {
		converted[convert(path)] = value
	}
	return converted
}
