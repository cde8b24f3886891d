package runtimeoverride

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse(" a = 1 ;\r\n b=x=y;;c=\";\" ; d=;e=\" \"\"q\"\"\";f=12\";")
	want := []Pair{{Name: "a", Value: "1"}, {Name: "b", Value: "x=y"}, {Name: "c", Value: ";"}, {Name: "d"}, {Name: "e", Value: ` "q"`}, {Name: "f", Value: `12"`}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"a", "=1", "a=1;b", "a;b=1", `a="1`, `a="1"2`} {
		if got, err := Parse(bad); err == nil {
			t.Errorf("%q gave %q", bad, got)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"", ";", `"`, " a ", "\t", `a="x;""y";b=2`, "a=1;b", "\xff=\u00a0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The text serves both as a list and as a value.
		parsed, _ := Parse(text)
		for _, pairs := range [][]Pair{parsed, {{Name: "a", Value: text}, {Name: "b", Value: text}}} {
			if back, err := Parse(Format(pairs)); err != nil || !slices.Equal(back, pairs) {
				t.Errorf("%q came back as %q, %v", pairs, back, err)
			}
		}
	})
}
