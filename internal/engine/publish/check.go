package publish

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// CheckFiles refuses the files of a step that would spoil what is there: another step's file, another
// task's, or one that the new records do not fit after. It changes nothing.
func (p *Publisher) CheckFiles(ctx context.Context, step *store.Step, w *plan.Writers) error {
	files := slices.Concat(w.Files, w.SkipFiles)
	if len(files) == 0 {
		return nil
	}
	steps, err := p.Run.Steps(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		for _, other := range steps {
			replaced := slices.Contains(other.Facts.Written, f.Path)
			appended := other.Facts.Appends[f.Path] != nil
			if other.Name != step.Name && (replaced || appended && !f.Append) {
				return problem.Errorf("step %s has written %s too. Give each step a file of its own, or both writers append: true", other.Name, f.Path)
			}
		}
		dir, name, err := locate(f)
		if err != nil {
			return err
		}
		for _, path := range slices.Compact([]string{f.Path, filepath.Join(dir, name)}) {
			if err := p.checkClaims(ctx, path, f.FixedFolder); err != nil {
				return err
			}
		}
		if err := checkOldFile(filepath.Join(dir, name), f); err != nil {
			return problem.Errorf("cannot append to %s: %w", f.Path, err)
		}
	}
	return nil
}

// checkClaims keeps a placeholder out of other tasks' folders. In out/<<NAME>>.csv, the fixed folder out/ and
// those above it may belong to another task, since the job's author chose them. But NAME must not lead into a
// task's folder below out/, nor give the name of another task's result file.
func (p *Publisher) checkClaims(ctx context.Context, path, fixedFolder string) error {
	if fixedFolder == "" {
		return nil
	}
	if strings.HasSuffix(path, "_Activity.log") {
		return problem.Errorf("a placeholder leads to %s, which is a name of the tasks' logs. Give it another value", path)
	}
	// The walk goes up from the file. below is the part of the path that lies directly in dir.
	shared := false
	for below, dir := path, filepath.Dir(path); dir != below; below, dir = dir, filepath.Dir(dir) {
		claims, err := p.Run.Claims(ctx, dir)
		if err != nil {
			return err
		}
		shared = shared || dir == fixedFolder || dir == p.Output.Dir
		for _, c := range claims {
			ownsFolder := !shared && c.Prefix == ""
			if c.TaskID != p.TaskID && (ownsFolder || p.isResultFile(path, below, c)) {
				return problem.Errorf("a placeholder leads to %s, among the files of task %d. Give it another value, or the task another output folder", path, c.TaskID)
			}
		}
	}
	return nil
}

// isResultFile reports whether path has the place and the name of a result file of the task that holds the
// claim. below is the part of the path that lies directly in the claimed folder.
func (p *Publisher) isResultFile(path, below string, c store.Claim) bool {
	name, hasPrefix := strings.CutPrefix(filepath.Base(path), c.Prefix)
	if !hasPrefix {
		return false
	}
	if below == path {
		return name == SummaryFile || slices.Contains(StepFiles, name)
	}
	// One folder further down may be that of a step, unless it is this task's own.
	return below == filepath.Dir(path) && below != p.Output.Dir && slices.Contains(StepFiles, name)
}

func checkOldFile(path string, f plan.File) error {
	if !f.Append {
		return nil
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	return checkOld(old, f)
}
