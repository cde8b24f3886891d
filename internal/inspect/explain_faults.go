package inspect

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"mdmbatch/config"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store/block"
	"mdmbatch/record"
	"mdmbatch/taskdef"
)

// earlierSteps is what the steps so far would have done, had they run.
type earlierSteps struct {
	script, command bool
	// rows says that a database may have changed, and branch that the flow may not come here.
	rows, branch bool
	// context says that job.x was set, and blind that this was by a step that could not be read.
	context, blind bool
	// files holds what they write, unless unread says that one could not be read, and so has not told.
	files  []string
	unread bool
}

func (b *earlierSteps) add(step *plan.Step, e *StepExplanation) {
	spec := step.Spec
	b.script, b.command = b.script || spec.Script != nil, b.command || spec.Command != nil
	b.rows = b.rows || step.Submit != nil || step.Datasource != nil || step.SkipDatasource != nil
	b.branch = b.branch || len(spec.Next) > 0 || spec.Default != ""
	b.context = b.context || spec.SetsJobContext()
	b.blind = b.blind || spec.SetsJobContext() && e.Unknown+e.Fault != ""
	b.files, b.unread = append(b.files, e.files...), b.unread || e.layout == nil && len(spec.Write) > 0
}

// mayMend reports whether those steps could take away the fault that explaining a step has met.
func (b *earlierSteps) mayMend(step *plan.Step, e *StepExplanation) bool {
	switch {
	case b.blind:
		return true
	case e.InputType == "":
		return b.context
	case e.File == "":
		return b.rows || b.command || b.branch
	case slices.Contains(b.files, e.File):
		return true
	}
	if _, err := os.Stat(e.File); err != nil {
		return b.command || b.branch || b.context || b.unread
	}
	return b.command && !step.ReadsNow(true)
}

// checkTables tries the SQL writers of a step that could be read against their databases.
func (e *StepExplanation) checkTables(ctx context.Context, step *plan.Step, values record.Context) error {
	if e.layout == nil || len(e.layout.Fields) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	check := func(ds *config.Datasource, writes []taskdef.Write, layout *block.Layout, unused []string) error {
		if ds == nil {
			return nil
		}
		target, err := sqldb.OpenTarget(*ds, checkTimeout)
		if err != nil {
			return err
		}
		defer target.Close()
		w, err := target.Prepare(ctx, writes, layout, step.Sources(values, layout.Fields, filepath.Base(cmp.Or(e.File, "the input"))))
		if err != nil {
			return err
		}
		return w.CheckSet(unused)
	}
	if err := check(step.Datasource, step.Spec.Write, e.layout, transform.Unused(step.Spec)); err != nil {
		return err
	}
	return check(step.SkipDatasource, step.Spec.OnSkip, &block.Layout{Fields: e.layout.SkipFields()}, nil)
}
