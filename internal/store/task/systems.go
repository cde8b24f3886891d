package task

import "strings"

// Systems says where a step has its effects, without any secret. Each is empty where it has none.
type Systems struct {
	// Target is the scheme, host and port that its requests go to.
	Target string `json:"target,omitempty"`
	// Datasource is the database of its writers or its script, and Skips that of its onSkip writers.
	Datasource string `json:"datasource,omitempty"`
	Skips      string `json:"skips,omitempty"`
}

func (s Systems) String() string {
	return strings.TrimSpace(s.Target + " " + s.Datasource + " " + s.Skips)
}

// Sandbox is the Target of a rehearsal.
const Sandbox = "sandbox:"

// IsRehearsal reports whether the step's requests go to the built-in sandbox, which keeps nothing.
func (s Systems) IsRehearsal() bool { return s.Target == Sandbox }

// Moved returns the first system that is another one now, or empty texts. One that the step has gained
// or lost has not moved.
func (s Systems) Moved(now Systems) (from, to string) {
	for _, pair := range [][2]string{{s.Target, now.Target}, {s.Datasource, now.Datasource}, {s.Skips, now.Skips}} {
		if pair[0] != "" && pair[1] != "" && pair[0] != pair[1] {
			return pair[0], pair[1]
		}
	}
	return "", ""
}
