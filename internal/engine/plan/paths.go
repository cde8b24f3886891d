package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/template"
)

// Roots are the folders in which a task row may name files.
type Roots struct {
	dirs []string
	// key is the setting that adds to them.
	key string
}

// InputDir returns the folder at which the names of input files start.
func InputDir(s *config.Settings) string { return filepath.Join(s.Home, "input") }

// InputRoots returns the folders that tasks may read.
func InputRoots(s *config.Settings) Roots {
	dirs := append([]string{InputDir(s)}, s.InputRoots...)
	for _, w := range s.Watches {
		if dir := DropDir(s, w); w.Pattern != "" && !strings.HasPrefix(dir, InputDir(s)+string(filepath.Separator)) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return Roots{dirs, "input.roots"}
}

// DropDir returns the folder that a watch looks into.
func DropDir(s *config.Settings, w config.Watch) string {
	if filepath.IsAbs(w.Pattern) {
		return filepath.Dir(w.Pattern)
	}
	return filepath.Join(InputDir(s), filepath.Dir(w.Pattern))
}

// OutputRoots returns the folders in which tasks may have results written.
func OutputRoots(s *config.Settings) Roots {
	dirs := append([]string{filepath.Join(s.Home, "logs")}, s.OutputRoots...)
	if s.SIF.OutputPath != "" {
		dirs = append(dirs, s.SIF.OutputPath)
	}
	return Roots{dirs, "output.roots"}
}

// with adds a folder.
func (r Roots) with(dir string) Roots { return Roots{append([]string{dir}, r.dirs...), r.key} }

// jobPath returns the file that a job names, from the folder base, and the roots that hold it. What
// the job spells out is trusted. A placeholder cannot lead out of the folder before it, except into roots.
func (s *Step) jobPath(pattern, base string, roots Roots, src template.Sources) (string, Roots, error) {
	from := func(name string) string {
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(base, name)
	}
	name, err := src.Expand(pattern)
	if err != nil {
		return "", roots, err
	}
	path := from(name)
	if spelled, _, open := strings.Cut(pattern, "<<"); open {
		roots = roots.with(from(filepath.Dir(spelled + "x")))
	} else {
		roots = roots.with(filepath.Dir(followLinks(path)))
	}
	_, rel, err := roots.Locate(path)
	if err == nil && rel == "." {
		err = fmt.Errorf("%s gives the folder %s. Name a file", pattern, path)
	}
	return path, roots, err
}

// Locate follows the links in path and returns the root that holds it, and its path below that root.
// The path need not exist.
func (r Roots) Locate(path string) (root, rel string, err error) {
	target := followLinks(path)
	for _, dir := range r.dirs {
		root = followLinks(dir)
		if rel, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(rel) {
			return root, rel, nil
		}
	}
	verb := "lies"
	if target != path && filepath.Base(target) != filepath.Base(path) {
		verb = "leads"
	}
	return "", "", fmt.Errorf("%s %s outside the folders that tasks may use (%s). Use one of those, or add its folder to %s in Batch.properties",
		path, verb, strings.Join(r.dirs, ", "), r.key)
}

// followLinks resolves as much of path as exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(followLinks(dir), filepath.Base(path))
}

// open opens a regular file. It goes through os.Root, so that a link that appears after the check
// cannot lead out either.
func (r Roots) open(path string) (*os.File, error) {
	dir, rel, err := r.Locate(path)
	if err != nil {
		return nil, err
	}
	f, err := openRegular(dir, rel)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the file %s does not exist. Put it there, or correct its name, and restart the task", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return f, nil
}

func openRegular(dir, rel string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a pipe would wait for ever.
	if info, err := root.Stat(rel); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder or a device. Name a file")
	}
	return root.Open(rel)
}

// FilePath reads a path or a file: URL, and makes it absolute from base.
func FilePath(tag, text, base string) (string, error) {
	if scheme, rest, ok := strings.Cut(text, ":"); ok && strings.EqualFold(scheme, "file") {
		if host, path, ok := strings.Cut(strings.TrimPrefix(rest, "//"), "/"); ok && strings.HasPrefix(rest, "//") && (host == "" || host == "localhost") {
			rest = "/" + path
		}
		path, err := url.PathUnescape(strings.TrimPrefix(rest, "//"))
		if err != nil {
			return "", fmt.Errorf("<%s> is not a valid URL: write %% as %%25, or give a plain path", tag)
		}
		if text = filepath.FromSlash(path); filepath.VolumeName(strings.TrimLeft(text, `\`)) != "" {
			text = strings.TrimLeft(text, `\`)
		}
	} else if ok && strings.HasPrefix(rest, "//") {
		return "", fmt.Errorf("<%s> has the scheme %s:, which mdmbatch does not use. Give a path or a file: URL", tag, scheme)
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text), nil
	}
	return filepath.Join(base, text), nil
}
