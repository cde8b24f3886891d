package store

import (
	"encoding/json"
	"reflect"
	"testing"
)

// Two parts of Facts that used one name would both be dropped by encoding/json, without an error.
func TestFactsKeepEveryStoredName(t *testing.T) {
	const stored = `{
		"input": "a.csv", "sha256": "ab", "stamp": "cd", "submits": true, "folder": "load",
		"systems": {"target": "https://mdm"}, "losses": ["token"], "captured": ["PartyId"],
		"unmatched": ["PartyId"], "warned": 2, "settings": [], "command": "started",
		"column_totals": {"N": "3"}, "succeeded_totals": {"N": "2"},
		"done": {"result": 1, "succeeded": 4, "next": "report"}, "round": 1, "seen": {"first": {"succeeded": 3}},
		"published": "1 2", "written": ["out.csv"], "appends": {"all.csv": {"once": true}}
	}`
	var facts Facts
	if err := json.Unmarshal([]byte(stored), &facts); err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(facts)
	if err != nil {
		t.Fatal(err)
	}
	var want, got map[string]any
	if err := json.Unmarshal([]byte(stored), &want); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(again, &got); err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s was stored as %v, and comes back as %v", name, value, got[name])
		}
	}
}
