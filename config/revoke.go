package config

import (
	"path/filepath"
	"strings"
)

// Users returns those whose tokens are valid, as Current last found them. While the file has a fault,
// they are the users of the last good file whose lines still stand as they were.
func (f *Follower) Users() map[string]User {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.users
}

// remainingUsers returns the users of f that a later, faulty version of its file still holds.
func (f *File) remainingUsers(read sources) map[string]User {
	// The errors are left to Current, which reports them. A user whose line cannot be read is dropped.
	content, _ := read.text(f.Path)
	entries, _, _ := parseProperties(content, filepath.Base(f.Path))
	c := checker{expander: f.catalog.newExpander(f.Settings.Home, read, entries)}
	var now Settings
	for _, e := range entries {
		if s, member := f.catalog.find(e.key); s != nil && strings.HasPrefix(s.key, UserKey) {
			if a, err := c.assign(s, member, e); err == nil {
				a.Apply(&now)
			}
		}
	}
	remaining := map[string]User{}
	for id, u := range f.Settings.HTTP.Users {
		if now.HTTP.Users[id].Value() == u.Value() {
			remaining[id] = u
		}
	}
	return remaining
}
