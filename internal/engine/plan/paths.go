package plan

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/engine/folders"
	"mdmbatch/problem"
	"mdmbatch/template"
)

// InputDir returns the folder at which the names of input files start.
func InputDir(s *config.Settings) string { return filepath.Join(s.Home, "input") }

// InputRoots returns the folders that tasks may read.
func InputRoots(s *config.Settings) folders.Roots {
	dirs := append([]string{InputDir(s)}, s.InputRoots...)
	for _, w := range s.Watches {
		dir := DropDir(s, w)
		inInputDir := strings.HasPrefix(dir, InputDir(s)+string(filepath.Separator))
		if w.Pattern != "" && !inInputDir && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return folders.Roots{Dirs: dirs, Setting: "input.roots"}
}

// DropDir returns the folder that a watch looks into.
func DropDir(s *config.Settings, w config.Watch) string {
	if filepath.IsAbs(w.Pattern) {
		return filepath.Dir(w.Pattern)
	}
	return filepath.Join(InputDir(s), filepath.Dir(w.Pattern))
}

const outputRootsKey = "output.roots"

// OutputRoots returns the folders in which tasks may have results written.
func OutputRoots(s *config.Settings) folders.Roots {
	dirs := append([]string{filepath.Join(s.Home, "logs")}, s.OutputRoots...)
	if s.SIF.OutputPath != "" {
		dirs = append(dirs, s.SIF.OutputPath)
	}
	return folders.Roots{Dirs: dirs, Setting: outputRootsKey}
}

// jobPath fills the placeholders of a file name that a job gives. It returns the file's path, with a relative
// name taken from the folder base, and the roots through which the file may be opened.
//
// What the job spells out is trusted, but a task's values are not. In out/<<NAME>>.csv, a NAME such as ../x
// is refused: the file must stay in out/, or in one of the given roots.
func jobPath(pattern, base string, roots folders.Roots, src template.Sources) (string, folders.Roots, error) {
	name, err := src.Expand(pattern)
	if err != nil {
		return "", roots, err
	}
	path := absolute(name, base)
	trusted := fixedFolder(pattern, base)
	if trusted == "" {
		trusted = filepath.Dir(folders.FollowLinks(path))
	}
	roots = roots.With(trusted)
	_, rel, err := roots.Locate(path)
	if err == nil && rel == "." {
		err = problem.Errorf("%s gives the folder %s. Name a file", pattern, path)
	}
	return path, roots, err
}

// fixedFolder returns the folder that a file name spells out before its first placeholder, or "" if it has none.
func fixedFolder(pattern, base string) string {
	fixed, _, hasPlaceholder := strings.Cut(pattern, "<<")
	if !hasPlaceholder {
		return ""
	}
	dir, _ := filepath.Split(fixed)
	return absolute(dir, base)
}

func absolute(name, base string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(base, name)
}

// FilePath reads the path or the file: URL of a comment's tag, and makes it absolute from base.
func FilePath(tag, text, base string) (string, error) {
	scheme, rest, hasScheme := strings.Cut(text, ":")
	switch {
	case hasScheme && strings.EqualFold(scheme, "file"):
		path, err := fileURLPath(rest)
		if err != nil {
			return "", problem.Errorf("<%s> is not a valid URL: write %% as %%25, or give a plain path", tag)
		}
		return absolute(path, base), nil
	case hasScheme && strings.HasPrefix(rest, "//"):
		return "", problem.Errorf("<%s> has the scheme %s:, which mdmbatch does not use. Give a path or a file: URL", tag, scheme)
	}
	return absolute(text, base), nil
}

// fileURLPath reads what follows file: in a URL. A host other than this one is taken for the first folder of
// a relative path, as people mean it in file://data/a.csv.
func fileURLPath(text string) (string, error) {
	if rest, hasHost := strings.CutPrefix(text, "//"); hasHost {
		text = rest
		if host, path, found := strings.Cut(rest, "/"); found && (host == "" || host == "localhost") {
			text = strings.TrimPrefix("/"+path, "//")
		}
	}
	path, err := url.PathUnescape(text)
	if err != nil {
		return "", err
	}
	path = filepath.FromSlash(path)
	// On Windows, file:///C:/a.csv has a slash before its drive.
	if trimmed := strings.TrimLeft(path, `\`); filepath.VolumeName(trimmed) != "" {
		return trimmed, nil
	}
	return path, nil
}
