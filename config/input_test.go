package config

import (
	"testing"

	"mdmbatch/copybook"
	"mdmbatch/input"
	"mdmbatch/record"
)

func TestReaderSettings(t *testing.T) {
	f := mustLoad(t, write(t, t.TempDir(), fileName, ""))
	var s Settings
	for _, p := range []Pair{{"input.columns", "Party ID: 1-10, NAME=11 - 30"}, {"input.segments", "A-1: .{2,4}C , B=(?i:x,y)"}, {"input.encoding", "cp273"}} {
		a, err := f.FromTaskRow(p, "test")
		if err != nil {
			t.Fatal(err)
		}
		a.Apply(&s)
	}
	src := input.NewSource(s.Input.Values, &copybook.Layout{})
	equal(t, src.Columns, []record.Column{{Name: "Party ID", From: 1, To: 10}, {Name: "NAME", From: 11, To: 30}})
	equal(t, src.Copybook.Segments, []copybook.Segment{{Group: "A-1", Pattern: ".{2,4}C"}, {Group: "B", Pattern: "(?i:x,y)"}})

	for key, values := range map[string][]string{
		"input.columns":  {"A,a", "A,,B", "A:1-3,B", "A,B:1-3", "A:3", "A:0-3", "A:5-3"},
		"input.segments": {"^H", "^H,D:^D", "H:", "H:("},
	} {
		for _, value := range values {
			if _, err := f.FromTaskRow(Pair{key, value}, "test"); err == nil {
				t.Errorf("%s=%s is accepted", key, value)
			}
		}
	}
}
