// Package slowtests keeps what is slow, or needs an idle machine, out of a plain `go test ./...`.
// MDMBATCH_SLOW_TESTS=1 brings it in, as .ci/run does.
package slowtests

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"
)

const variable = "MDMBATCH_SLOW_TESTS"

// Wanted reports whether the slow tests are to run. It panics on a value that means neither yes nor no.
func Wanted() bool {
	wanted, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "0"))
	if err != nil {
		panic(fmt.Sprintf("%s must be 1 or 0: %v", variable, err))
	}
	return wanted
}

// SkipUnlessWanted skips a slow test, and says why it is one.
func SkipUnlessWanted(t testing.TB, reason string) {
	t.Helper()
	if !Wanted() {
		t.Skipf("%s; set %s=1 to run it", reason, variable)
	}
}

// Size returns how many rounds or kills a test makes: full among the slow tests, and otherwise quick.
func Size(quick, full int) int {
	if Wanted() {
		return full
	}
	return quick
}
