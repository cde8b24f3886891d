package inspect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
)

// CheckTick plans the task of a schedule's tick. Where it can, it also tries the file's titles on the template, or
// returns the file's path if it is missing.
func CheckTick(ctx context.Context, d Draft) (missing string, err error) {
	p, err := d.plan()
	// A step that works from a context cannot be tried before the hooks and steps that set it have run.
	if err != nil || len(p.Context(nil)) > 0 {
		return "", err
	}
	source, err := p.Steps[0].Input(p.Context(nil))
	if err != nil || source.Path == "" {
		return "", err
	}
	if _, _, err := plan.InputRoots(&d.Config.Settings).Locate(source.Path); err != nil {
		return "", err
	}
	if _, err := os.Stat(source.Path); errors.Is(err, fs.ErrNotExist) {
		if strings.Contains(source.Path, "<<") {
			return "", fmt.Errorf("%s has a placeholder that nothing fills. A date is written as in <<dueDate:yyyyMMdd>>", source.Path)
		}
		return source.Path, nil
	}
	in, err := stage.Open(ctx, p.Steps[0], p.Context(nil))
	if err == nil {
		in.Close()
	}
	return "", err
}
