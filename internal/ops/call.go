package ops

import (
	"fmt"

	"mdmbatch/internal/engine/plan"
)

// A CallError says that an operator asked for something that makes no sense. Nothing was changed.
type CallError struct{ error }

func (e CallError) Unwrap() error { return e.error }

// WrongCall returns a CallError, formatted as by fmt.Errorf.
func WrongCall(format string, args ...any) error { return CallError{fmt.Errorf(format, args...)} }

// readText reads a small file that an operator names, as UTF-8 or as its byte-order mark says.
func readText(role, path string, limit int) (string, error) {
	text, err := plan.ReadText(path, int64(limit))
	if err != nil {
		return "", WrongCall("cannot read the %s: %w", role, err)
	}
	return text, nil
}
