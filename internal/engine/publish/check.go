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
			if other.Name != step.Name && (slices.Contains(other.Facts.Written, f.Path) || !f.Append && other.Facts.Appends[f.Path] != nil) {
				return problem.Errorf("step %s has written %s too. Give each step a file of its own, or both writers append: true", other.Name, f.Path)
			}
		}
		dir, name, err := place(f)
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

// checkClaims keeps a placeholder out of other tasks' folders. The folder that the job spells out before
// it may be shared, but the result files there are not.
func (p *Publisher) checkClaims(ctx context.Context, path, spelled string) error {
	if spelled == "" {
		return nil
	}
	if strings.HasSuffix(path, "_Activity.log") {
		return problem.Errorf("a placeholder leads to %s, which is a name of the tasks' logs. Give it another value", path)
	}
	shared := false
	for below, dir := path, filepath.Dir(path); dir != below; below, dir = dir, filepath.Dir(dir) {
		claims, err := p.Run.Claims(ctx, dir)
		if err != nil {
			return err
		}
		shared = shared || dir == spelled || dir == p.Output.Dir
		for _, c := range claims {
			name, prefixed := strings.CutPrefix(filepath.Base(path), c.Prefix)
			isResult := prefixed && (below == path && name == SummaryFile ||
				slices.Contains(StepFiles, name) && (below == path || below == filepath.Dir(path) && below != p.Output.Dir))
			if c.TaskID != p.TaskID && (isResult || !shared && c.Prefix == "") {
				return problem.Errorf("a placeholder leads to %s, among the files of task %d. Give it another value, or the task another output folder", path, c.TaskID)
			}
		}
	}
	return nil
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
