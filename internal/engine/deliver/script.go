package deliver

import (
	"cmp"
	"context"

	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
)

// RunScript runs the step's SQL script in one transaction with a marker, so a repeat changes nothing.
func (a *Assignment) RunScript(ctx, stop context.Context, step *store.Step) error {
	// A script that a lost task may have run has no marker of this one, and is settled as a command is.
	switch step.Facts.Command {
	case store.CommandSucceeded:
		return nil
	case store.CommandStarted:
		return errInDoubt("script", step)
	}
	// The step is stored before it has an effect, so that a later run knows that it has begun.
	if err := a.Run.Save(ctx, step); err != nil {
		return err
	}
	target, err := a.openDatasource(a.Plan.Datasource)
	if err != nil {
		return err
	}
	defer target.Close()
	name := cmp.Or(a.Plan.Spec.Script.File.Value, "sql")
	marker := sqldb.Marker{Run: a.roundKey(step), Step: step.Name}
	sources := a.Plan.Sources(step.Facts.Context, nil, "")
	guard := a.guardSite(step, target)
	if err := guard.enter(ctx, stop, false); err != nil {
		return err
	}
	err = a.keepTrying(stop, func() error {
		return target.Script(stop, marker, name, a.Plan.Script, sources, a.checkOwned)
	})
	if err != nil {
		guard.leaveIfUnused(ctx, stop)
	}
	return err
}
