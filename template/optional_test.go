package template

import (
	"testing"

	"mdmbatch/record"
)

func TestOptionalPlaceholderTakesItsElementAlong(t *testing.T) {
	const inXML, inJSON = `<r><a><<A>></a><m><<Mode?>></m></r>`, `{"m":<<Mode?>>,"a":"<<A>>"}`
	for _, c := range []struct {
		text, variable, column, want string
	}{
		{inXML, "", "OTHER", `<r><a></a></r>`},
		{inXML, "MODE", "OTHER", `<r><a></a><m>2</m></r>`},
		{inXML, "", "MODE", `<r><a></a><m>7</m></r>`},
		{`<r><m><<A?>></m></r>`, "", "OTHER", `<r></r>`},
		{`<r m="<<Mode?>>"/>`, "", "OTHER", `<r m=""/>`},
		{inJSON, "", "OTHER", `{"a":""}`},
		{inJSON, "MODE", "OTHER", `{"m":2,"a":""}`},
	} {
		parsed, err := Parse("t", c.text)
		if err != nil {
			t.Fatal(err)
		}
		src := Sources{Schema: record.TextSchema("A", c.column)}
		if c.variable != "" {
			src.Variables = []Variable{{c.variable, "2"}}
		}
		bound, err := parsed.Bind(src, false)
		if err != nil {
			t.Fatal(err)
		}
		got, err := bound.Append(nil, &record.Record{Values: []record.Value{{}, {Text: "7"}}})
		if err != nil || string(got) != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestOptionalPlaceholderWithTwoSourcesIsRefused(t *testing.T) {
	parsed, err := Parse("t", `<r><m><<Mode?>></m></r>`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parsed.Bind(Sources{Schema: record.TextSchema("MODE"), Variables: []Variable{{"Mode", "2"}}}, false); err == nil {
		t.Error("one of the two was taken")
	}
}
