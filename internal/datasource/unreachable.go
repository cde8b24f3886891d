package datasource

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// passingStates are the starts of the SQLSTATEs by which a server says that it cannot serve now: a broken
// connection, too many connections or no memory, a shutdown or start, and a standby's conflict with recovery.
var passingStates = []string{"08", "53", "57", "40"}

// Unreachable reports whether an error of a query may pass by itself, since the database is down, busy or
// slow. A wrong query, login or database name does not.
func Unreachable(err error) bool {
	if refusal, ok := errors.AsType[*pq.Error](err); ok {
		return slices.ContainsFunc(passingStates, func(start string) bool { return strings.HasPrefix(refusal.SQLState(), start) })
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		const primaryCode = 0xff
		return refusal.Code()&primaryCode == sqlite3.SQLITE_BUSY
	}
	if errors.As(err, new(*net.OpError)) || errors.As(err, new(*net.DNSError)) {
		return true
	}
	lost := []error{driver.ErrBadConn, io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded}
	return slices.ContainsFunc(lost, func(cause error) bool { return errors.Is(err, cause) })
}
