package sqldb

import (
	"context"
	"slices"
)

// A Location is what a Target has found out about where a step works.
type Location struct {
	// SearchPath lists the schemas in which names are looked for.
	SearchPath string
	// MarkerTable is the table that the Target uses from now on.
	MarkerTable string
	// Markers are those that the step has there, by pass and block.
	Markers []Marker
}

// Locate finds the markers of a step, wherever in the database they lie, and has the Target use their
// table. known is the MarkerTable that an earlier call returned for the step, or empty. Locate creates
// nothing, and must not be called while the Target writes.
func (t *Target) Locate(ctx context.Context, known, run, step string) (Location, error) {
	at, err := t.writer.Locate(ctx, t.db)
	if err != nil {
		return Location{}, t.explain(ctx, err)
	}
	lookIn := func(table string) (Location, error) {
		t.markerTable = table
		t.hasMarkerTable.Store(false)
		markers, err := t.Committed(ctx, run, step)
		return Location{SearchPath: at.SearchPath, MarkerTable: table, Markers: markers}, err
	}
	// The known table is kept even if it shows no marker, since one may be about to commit there.
	if slices.Contains(at.AllMarkerTables, known) {
		return lookIn(known)
	}
	// The step may not have noted its table, or the table may have been moved to another schema.
	for _, table := range at.AllMarkerTables {
		if table == at.MarkerTable {
			continue
		}
		// Any lasting error means that the table is some other account's.
		if found, err := lookIn(table); len(found.Markers) > 0 || Transient(err) {
			return found, err
		}
	}
	return lookIn(at.MarkerTable)
}
