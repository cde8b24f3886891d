package record

import (
	"slices"
	"strings"
	"testing"
)

var nestedSchema = Schema{
	{Name: "ID", Kind: Integer},
	{Name: "HOME", Kind: Group, Fields: TextSchema("CITY", "ZIP")},
	{Name: "WORK", Kind: Group, Fields: TextSchema("CITY")},
	ListOf("CARDS", Schema{{Name: "NO"}, {Name: "TAGS", Kind: List, Fields: Schema{{}}}}),
}

var nestedValues = []Value{
	{Text: "1"},
	{Items: []Value{{Text: "Oslo"}, {Text: "0150"}}},
	{Null: true},
	{Items: []Value{{Items: []Value{{Text: "a"}, {}}}, {Items: []Value{{Text: "b"}, {Items: []Value{{Text: "x"}, {Null: true}}}}}}},
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"id": "1", "PARTY.ID": "1", "home.city": "Oslo", "ZIP": "0150", "WORK.CITY": "NULL", "WORK": "NULL",
		"HOME": `{"CITY":"Oslo","ZIP":"0150"}`, "CARDS.2.NO": "b", "CARDS.3.NO": "NULL", "CARDS.2.TAGS.1": "x",
		"CARDS.1.TAGS": "[]", "NO": "none", "CARDS.0.NO": "none", "CARDS.1.ID": "none", "WORK.ZIP": "none",
		"CITY": "CITY could be the column HOME.CITY or the column WORK.CITY", "HOME.ID": "HOME.ID is not a member of HOME",
	} {
		got := "none"
		m, err := nestedSchema.Lookup(name)
		if v := m.Path.Get(nestedValues); err != nil {
			got, _, _ = strings.Cut(err.Error(), ". ")
		} else if m.Field != nil && v.Null {
			got = "NULL"
		} else if m.Field != nil {
			got = m.Field.Cell(v)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestLeaves(t *testing.T) {
	var names []string
	for _, m := range nestedSchema.Leaves() {
		names = append(names, m.Name)
	}
	if want := []string{"ID", "HOME.CITY", "ZIP", "WORK.CITY", "CARDS"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestNestedJSON(t *testing.T) {
	const want = `{"ID":1,"HOME":{"CITY":"Oslo","ZIP":"0150"},"WORK":null,"CARDS":[{"NO":"a","TAGS":[]},{"NO":"b","TAGS":["x",null]}]}`
	if got := nestedSchema.JSON(nestedValues); got != want {
		t.Errorf("got %s", got)
	}
}
