package deliver

import (
	"cmp"
	"context"
	"fmt"

	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/problem"
)

// The settings do not tell all about where a datasource leads: a name, a pooler or a file may come to stand
// for another database, and an account may get another search path. So a step asks the database itself, once
// in each run. Its own markers are the proof that this is the same one, since a standby has them too.

// A siteGuard keeps one of a step's ways of writing SQL at its site.
type siteGuard struct {
	*Assignment
	step   *store.Step
	target *sqldb.Target
	// site lies in the step's facts, and database is the name that today's settings lead to.
	site     *store.Site
	database string
	// markerStep is the step's name in its markers.
	markerStep string
}

// guardSite returns the guard for the step's SQL writers or its script.
func (a *Assignment) guardSite(step *store.Step, target *sqldb.Target) siteGuard {
	return siteGuard{a, step, target, &step.Facts.Site, a.Plan.Systems().Datasource, step.Name}
}

// locate has the target use the table in which the step has its markers.
func (g siteGuard) locate(ctx context.Context) (sqldb.Location, error) {
	return g.target.Locate(ctx, g.site.MarkerTable, g.roundKey(g.step), g.markerStep)
}

// enter must come before the first write of a run. It waits for a datasource that is down, refuses another
// site than the step has written at, and stores the site. hasWritten says that there must be a marker.
func (g siteGuard) enter(ctx, stop context.Context, hasWritten bool) error {
	var found sqldb.Location
	err := g.keepTrying(stop, func() (err error) {
		found, err = g.locate(stop)
		return err
	})
	if err != nil {
		return err
	}
	if change := g.change(found, hasWritten); change != "" {
		g.site.Refuse(g.database)
		refusal := problem.Errorf("%s, so nothing more was written. If that is the same system with the same data, %v. "+
			"Otherwise have the datasource lead where it did and restart the task, or cancel it and submit its input as a new task", change, g.restartOnSameSystem())
		return cmp.Or(g.Run.Save(ctx, g.step), refusal)
	}
	now := store.Site{Database: g.database, SearchPath: found.SearchPath, MarkerTable: found.MarkerTable, Marked: len(found.Markers) > 0}
	if *g.site == now {
		return nil
	}
	*g.site = now
	return g.Run.Save(ctx, g.step)
}

// change says how what was found differs from the step's site. It returns "" if the step may go on.
func (g siteGuard) change(found sqldb.Location, hasWritten bool) string {
	was := g.site
	switch {
	case was.Accepts(g.database):
		return ""
	case was.Database != "" && was.Database != g.database:
		return fmt.Sprintf("it has begun to write to %s, and today's settings name %s", was.Database, g.database)
	case (hasWritten || was.Marked) && len(found.Markers) == 0:
		return fmt.Sprintf("it has written before, but %s in %s has none of its markers. "+
			"Either that is another database now, or they were deleted", found.MarkerTable, g.database)
	case was.MarkerTable != "" && was.SearchPath != found.SearchPath:
		return fmt.Sprintf("it has begun to write to %s with the search path %q, and today that is %q, "+
			"where a name may mean another table", g.database, was.SearchPath, found.SearchPath)
	}
	return ""
}

// leaveIfUnused frees a step that has failed from its site, if the datasource says that nothing was
// committed there. The settings can then be corrected without more ado.
func (g siteGuard) leaveIfUnused(ctx, stop context.Context) {
	if stop.Err() != nil {
		return // a commit that was cut short may yet take effect
	}
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if found, err := g.locate(asking); err == nil && len(found.Markers) == 0 {
		*g.site = store.Site{}
		_ = g.Run.Save(ctx, g.step) // a site that stays only costs the operator a question
	}
}
