// Package sqlwriter forwards to sqldb, which new code uses directly.
package sqlwriter

import (
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/sqldb/dialect"
)

// These have moved.
type (
	Writer = sqldb.Writer
	Target = sqldb.Target
	Marker = sqldb.Marker
	Reject = sqldb.Reject
	Guard  = sqldb.Guard
)

// MarkerDDL has moved.
const MarkerDDL = dialect.MarkerDDL

// These have moved.
var (
	Open         = sqldb.OpenTarget
	Transient    = sqldb.Transient
	ErrSkipLimit = sqldb.ErrSkipLimit
)
