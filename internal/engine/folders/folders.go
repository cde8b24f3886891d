// Package folders keeps the files that a task names inside the folders that an administrator has allowed.
package folders

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/problem"
)

// Roots are the folders in which a task may name files.
type Roots struct {
	Dirs []string
	// Setting is the key that adds to them, which an error names as the way out.
	Setting string
}

// With returns the roots with one more folder, which is tried first.
func (r Roots) With(dir string) Roots {
	return Roots{Dirs: slices.Concat([]string{dir}, r.Dirs), Setting: r.Setting}
}

// Locate follows the links in path and returns the root that holds it, and its path below that root.
// The path need not exist.
func (r Roots) Locate(path string) (root, rel string, err error) {
	target := FollowLinks(path)
	for _, dir := range r.Dirs {
		root = FollowLinks(dir)
		if rel, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(rel) {
			return root, rel, nil
		}
	}
	verb := "lies"
	if filepath.Base(target) != filepath.Base(path) {
		verb = "leads"
	}
	return "", "", problem.Errorf("%s %s outside the folders that tasks may use (%s). Use one of those, or add its folder to %s in Batch.properties",
		path, verb, strings.Join(r.Dirs, ", "), r.Setting)
}

// FollowLinks resolves the links in as much of path as exists.
func FollowLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(FollowLinks(dir), filepath.Base(path))
}

// Open opens a regular file for reading. It goes through os.Root, so that a link that appears after the
// check cannot lead out either.
func (r Roots) Open(path string) (*os.File, error) {
	dir, rel, err := r.Locate(path)
	if err != nil {
		return nil, err
	}
	f, err := openRegular(dir, rel)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.Errorf("the file %s does not exist. Put it there, or correct its name, and restart the task", path)
	}
	if err != nil {
		return nil, problem.Errorf("cannot read %s: %w", path, err)
	}
	return f, nil
}

// CanRead reports whether Open would succeed now.
func (r Roots) CanRead(path string) bool {
	f, err := r.Open(path)
	if err != nil {
		return false
	}
	_ = f.Close()
	return true
}

func openRegular(dir, rel string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// The kind of file is looked at first, since opening a pipe would wait for ever.
	info, err := root.Stat(rel)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, problem.Errorf("it is a folder or a device. Name a file")
	}
	return root.Open(rel)
}

// MakeDir makes a folder if it is missing, and opens it so that no link can lead out of it.
func (r Roots) MakeDir(path string) (*os.Root, error) {
	rootDir, rel, err := r.Locate(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(rootDir, 0o750); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(rootDir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(rel, 0o750); err != nil {
		return nil, err
	}
	return root.OpenRoot(rel)
}
