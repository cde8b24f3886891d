package problem

import (
	"fmt"
	"runtime"
	"strings"
)

// PanicPlace returns the function and line that panicked or called runtime.Goexit, for a deferred function
// to report. If the panic was recovered and raised again, that is the place of the first.
func PanicPlace() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	place := "an unknown place"
	isNext := false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case frame.Function == "runtime.gopanic" || frame.Function == "runtime.Goexit":
			isNext = true
		case isNext && !strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime"):
			place = fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
			isNext = false
		}
	}
	return place
}
