package ops

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mdmbatch/internal/daemon/drop"
	"mdmbatch/internal/engine/plan"
)

// An inputFile is a file that an operator has named.
type inputFile struct {
	// path is absolute, and name is what <File> holds.
	path, name string
	// outside is true when tasks may not read it where it is.
	outside bool
}

func (o *Ops) inputDir() string { return plan.InputDir(&o.Config().Settings) }

// findInput looks in the working folder, and then in input/.
func (o *Ops) findInput(name string) (f inputFile, err error) {
	if dated.MatchString(name) {
		return o.futureInput(name)
	}
	if f.path, err = filepath.Abs(name); err != nil {
		return f, err
	}
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		f.path = filepath.Join(o.inputDir(), name)
		if info, err = os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
			return f, WrongCall("the file %s does not exist, in the working folder or in %s", name, o.inputDir())
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, WrongCall("the file %s does not exist", f.path)
	case err != nil:
		return f, WrongCall("cannot read the input: %w", err)
	case info.IsDir():
		return f, WrongCall("%s is a folder. Name a file", f.path)
	}
	_, _, err = plan.InputRoots(&o.Config().Settings).Locate(f.path)
	f.name, f.outside = o.inputName(f.path), err != nil
	return f, nil
}

var dated = regexp.MustCompile(`(?i)<<dueDate(:[^<>]*)?>>`)

// futureInput places a file that is yet to come, and so cannot be copied: in the working folder if
// tasks may read there, and otherwise in input/.
func (o *Ops) futureInput(name string) (f inputFile, err error) {
	if f.path, err = filepath.Abs(name); err != nil {
		return f, err
	}
	if _, _, err := plan.InputRoots(&o.Config().Settings).Locate(f.path); err != nil && !filepath.IsLocal(name) {
		return f, CallError{err}
	} else if err != nil {
		f.path = filepath.Join(o.inputDir(), name)
	}
	f.name = o.inputName(f.path)
	return f, nil
}

// inputName returns what <File> holds for a path. A name that starts at input/ holds when the home is
// moved. One with a colon might be read as a URL.
func (o *Ops) inputName(path string) string {
	if rel, err := filepath.Rel(o.inputDir(), path); err == nil && filepath.IsLocal(rel) && !strings.Contains(dated.ReplaceAllString(rel, ""), ":") {
		return rel
	}
	return path
}

// copyName returns a name for a schedule's copy that no task has had. Looking for a free one would not do: a task that
// waits or has failed may name a file that is not there.
func (o *Ops) copyName(path string) string {
	base := strings.TrimSpace(strings.ReplaceAll(filepath.Base(path), ":", "_"))
	ext := filepath.Ext(base)
	stem := strings.TrimSuffix(base, ext)
	stem = strings.ToValidUTF8(stem[:min(len(stem), 150)], "")
	name := fmt.Sprintf("%s-%s-%s%s", stem, time.Now().Format("20060102-150405"), strings.ToLower(rand.Text()[:8]), ext)
	// Where input/ is itself a drop folder, the copy would get a second task there.
	if slices.ContainsFunc(drop.Watches(&o.Config().Settings), func(w drop.Watch) bool { return w.Dir == o.inputDir() }) {
		return filepath.Join("copies", name)
	}
	return name
}

// copyFile makes the copy appear whole or not at all.
func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return WrongCall("cannot read the input: %w", err)
	}
	defer src.Close()
	return copyOpenFile(src, to)
}

func copyOpenFile(src *os.File, to string) (err error) {
	part := filepath.Join(filepath.Dir(to), "."+filepath.Base(to)+".part")
	defer func() {
		if err != nil {
			_ = os.Remove(part)
			err = fmt.Errorf("cannot copy %s into %s, so no task was submitted: %w", src.Name(), filepath.Dir(to), err)
		}
	}()
	before, err := src.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	dst, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	if err = errors.Join(err, dst.Sync(), dst.Close()); err != nil {
		return err
	}
	if err := checkUnchanged(src, before); err != nil {
		return err
	}
	return os.Rename(part, to)
}

func checkUnchanged(f *os.File, before fs.FileInfo) error {
	after, err := f.Stat()
	if err != nil {
		return err
	}
	if before.Mode().IsRegular() && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return errors.New("it changed while it was being read. Wait until it is complete")
	}
	return nil
}
