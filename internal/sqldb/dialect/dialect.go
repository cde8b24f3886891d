// Package dialect says what sqldb needs of a SQL engine. Each engine implements it in a folder of its
// own, behind a database/sql connector, whose other end may be a library, a server or another process.
package dialect

import (
	"time"

	"mdmbatch/config"
	"mdmbatch/taskdef"
)

// A Dialect is one SQL engine.
type Dialect interface {
	// Serves reports whether a datasource's URL is one of this engine's.
	Serves(url string) bool
	// Syntax says how the engine's SQL is cut into tokens, and how it spells a parameter.
	Syntax() taskdef.Syntax
	// DatabaseName returns the server and the database that a URL leads to, without its login and options. It
	// is stored, to tell later whether a step still writes to the same database. It does not connect.
	DatabaseName(ds config.Datasource, home string) string
	// Addresses returns a name for each way by which a URL may reach its database. Two URLs that have one
	// in common count as the same database. It does not connect.
	Addresses(ds config.Datasource, home string) []string
	// MissingFile returns the path of a database that is not there, and that writing would create.
	// Otherwise it returns "".
	MissingFile(url string) string
	// SingleWriter reports whether a database takes only one writing transaction at a time.
	SingleWriter() bool

	// Reader checks the settings of a datasource. It does not connect.
	Reader(ds config.Datasource) (Reader, error)
	// Writer does the same for writing. A server should end a transaction that is idle for idleLimit, so
	// that a frozen node cannot block its successor.
	Writer(ds config.Datasource, idleLimit time.Duration) (Writer, error)
}

// A Failure is what an engine makes of an error for which no single record is to blame.
type Failure struct {
	// Err quotes no record, so it is safe to log.
	Err error
	// Advice is a sentence that names the way out, if the engine knows one.
	Advice string
	// Transient says that the same call may succeed later.
	Transient bool
}
