package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mdmbatch/internal/daemon/drop"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/problem"
)

// An InputFile is a file that an operator has named.
type InputFile struct {
	// Path is absolute, and Name is what <File> holds.
	Path, Name string
	// Outside is true when tasks may not read it where it is.
	Outside bool
}

// InputDir returns the path of input/.
func (h *Home) InputDir() string { return plan.InputDir(h.Settings()) }

// FindInput looks for a file in the working folder, and then in input/.
func (h *Home) FindInput(name string) (f InputFile, err error) {
	if dated.MatchString(name) {
		return h.FutureInput(name)
	}
	f.Path, err = filepath.Abs(name)
	if err != nil {
		return f, err
	}
	info, err := os.Stat(f.Path)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		f.Path = filepath.Join(h.InputDir(), name)
		info, err = os.Stat(f.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return f, problem.WrongCall.Errorf("the file %s does not exist, in the working folder or in %s", name, h.InputDir())
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, problem.WrongCall.Errorf("the file %s does not exist", f.Path)
	case err != nil:
		return f, problem.WrongCall.Errorf("cannot read the input: %w", err)
	case info.IsDir():
		return f, problem.WrongCall.Errorf("%s is a folder. Name a file", f.Path)
	}
	_, _, err = plan.InputRoots(h.Settings()).Locate(f.Path)
	f.Name, f.Outside = h.inputName(f.Path), err != nil
	return f, nil
}

var dated = regexp.MustCompile(`(?i)<<dueDate(:[^<>]*)?>>`)

// FutureInput places a file that is yet to come, and so cannot be copied: in the working folder if
// tasks may read there, and otherwise in input/.
func (h *Home) FutureInput(name string) (f InputFile, err error) {
	f.Path, err = filepath.Abs(name)
	if err != nil {
		return f, err
	}
	if _, _, err := plan.InputRoots(h.Settings()).Locate(f.Path); err != nil && !filepath.IsLocal(name) {
		return f, problem.WrongCall.Wrap(err)
	} else if err != nil {
		f.Path = filepath.Join(h.InputDir(), name)
	}
	f.Name = h.inputName(f.Path)
	return f, nil
}

// inputName returns what <File> holds for a path. A name that starts at input/ holds when the home is
// moved. One with a colon might be read as a URL.
func (h *Home) inputName(path string) string {
	if rel, err := filepath.Rel(h.InputDir(), path); err == nil && filepath.IsLocal(rel) && !strings.Contains(dated.ReplaceAllString(rel, ""), ":") {
		return rel
	}
	return path
}

// CopyName returns a name for a schedule's copy that no task has had. Looking for a free one would not do: a task that
// waits or has failed may name a file that is not there.
func (h *Home) CopyName(path string) string {
	base := strings.TrimSpace(strings.ReplaceAll(filepath.Base(path), ":", "_"))
	ext := filepath.Ext(base)
	stem := strings.TrimSuffix(base, ext)
	stem = strings.ToValidUTF8(stem[:min(len(stem), 150)], "")
	name := fmt.Sprintf("%s-%s-%s%s", stem, time.Now().Format("20060102-150405"), strings.ToLower(rand.Text()[:8]), ext)
	// Where input/ is itself a drop folder, the copy would get a second task there.
	if slices.ContainsFunc(drop.Watches(h.Settings()), func(w drop.Watch) bool { return w.Dir == h.InputDir() }) {
		return filepath.Join("copies", name)
	}
	return name
}
