package connect

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// A connectError holds the failures of all attempts to connect, and tells them in one line.
type connectError []error

func (e connectError) Unwrap() []error { return e }

func (e connectError) Error() string {
	var lines []string
	for _, failure := range e {
		// pgx begins with the user's name, which messages do not show.
		if wrapper, ok := errors.AsType[*pgconn.ConnectError](failure); ok {
			failure = wrapper.Unwrap()
		}
		lines = append(lines, strings.Split(failure.Error(), "\n")...)
	}
	// A host that is down fails alike with TLS and without.
	return strings.Join(slices.Compact(lines), "; ")
}
