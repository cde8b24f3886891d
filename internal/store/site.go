package store

import (
	"cmp"

	"mdmbatch/internal/store/task"
)

// A Site is the place in a user's database where a step has begun to write. It is stored before the first
// write, so it also tells of a commit that the ledger has missed. It is zero if nothing was written.
type Site struct {
	// Database is the name that the settings led to, and SearchPath what the connection reported.
	Database   string `json:"database,omitempty"`
	SearchPath string `json:"search_path,omitempty"`
	// MarkerTable is named with its schema, so no other login or search path hides it.
	MarkerTable string `json:"marker_table,omitempty"`
	// Marked says that a marker of the step is known to be there.
	Marked bool `json:"marked,omitempty"`
	// Refused is the name of the database at which the last run stopped, since it was not sure of it.
	Refused string `json:"refused,omitempty"`
	// Accepted says that an operator has vouched for Database and for Refused. These may differ, because
	// the operator's command need not have the node's service file and environment.
	Accepted bool `json:"accepted,omitempty"`
}

// Refuse notes that a run has stopped at a database, so that an operator can accept it.
func (s *Site) Refuse(database string) {
	s.Refused = database
	s.Accepted = false
}

// Accepts reports whether an operator lets the step go on in a database, whatever it finds there.
func (s *Site) Accepts(database string) bool {
	return s.Accepted && (database == s.Database || database == s.Refused)
}

// AcceptSites lets the step go on at each site at which it was refused, or whose database has another name
// now. It reports whether there is such a site. The systems of then stand in for a site that was not noted.
func (d *Delivered) AcceptSites(then, now task.Systems) bool {
	acceptedMain := d.Site.accept(then.Datasource, now.Datasource)
	acceptedSkips := d.SkipSite.accept(then.Skips, now.Skips)
	return acceptedMain || acceptedSkips
}

func (s *Site) accept(then, now string) bool {
	then = cmp.Or(s.Database, then)
	awaitsAnswer := s.Refused != "" && !s.Accepted
	renamed := then != "" && now != "" && then != now
	if !awaitsAnswer && !renamed {
		return false
	}
	s.Database = now
	s.Accepted = true
	return true
}
