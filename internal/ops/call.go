package ops

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A CallError says that an operator asked for something that makes no sense. Nothing was changed.
type CallError struct{ error }

func (e CallError) Unwrap() error { return e.error }

// WrongCall returns a CallError, formatted as by fmt.Errorf.
func WrongCall(format string, args ...any) error { return CallError{fmt.Errorf(format, args...)} }

// readText reads a small file that an operator names, as UTF-8 or as its byte-order mark says.
func readText(role, path string, limit int) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", WrongCall("cannot read the %s: %w", role, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return "", WrongCall("cannot read the %s: %w", role, err)
	}
	if len(text) > limit {
		return "", WrongCall("%s is larger than %d KiB, the limit for a %s", path, limit>>10, role)
	}
	return string(text), nil
}
