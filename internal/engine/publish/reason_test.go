package publish

import (
	"testing"

	"mdmbatch/internal/store/task"
)

func TestAReasonGivesItsCodeOnce(t *testing.T) {
	for reason, want := range map[string]string{
		"77: no":       "77: no",
		"77 FVERR: no": "77: FVERR: no",
		"771: no":      "77: 771: no",
		"no":           "77: no",
	} {
		if got := codeAndReason(&task.Failure{Code: "77", Reason: reason}); got != want {
			t.Errorf("%q gives %q, want %q", reason, got, want)
		}
	}
}
