package record

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestFold(t *testing.T) {
	for want, name := range map[string]string{
		"CONT_ID": "cont_id", "LAST_NAME": " Last \t Name ", "CUST_NO": "CUST-NO", "PRÉNOM_2": "prénom\u00a02", "A.B": "a.b", "": "",
	} {
		if got := Fold(name); got != want {
			t.Errorf("Fold(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	s := TextSchema("CONTACT.CONT_ID", "Last Name", "ADDRESS.ID", "ID")
	for name, want := range map[string]int{
		"contact.cont_id":  0,
		"CONT_ID":          0,
		"LAST_NAME":        1,
		"PERSON.last-name": 1,
		"ADDRESS.ID":       2,
		"ID":               3,
		"PERSON.CONT_ID":   -1,
		"NAME":             -1,
		"":                 -1,
	} {
		if got, err := s.Find(name); got != want || err != nil {
			t.Errorf("Find(%q) = %d, %v, want %d", name, got, err, want)
		}
	}
}

func TestFindNamesBothCandidates(t *testing.T) {
	for _, columns := range [][]string{{"A.ID", "B.ID"}, {"id", "Id"}} {
		got, err := TextSchema(columns...).Find("ID")
		if got != -1 || err == nil || !strings.Contains(err.Error(), columns[0]+" or the column "+columns[1]) {
			t.Errorf("in %v, Find(ID) = %d, %v", columns, got, err)
		}
	}
}

func TestTextSchemaKeepsNames(t *testing.T) {
	s := TextSchema("b", " A")
	if !reflect.DeepEqual(s, Schema{{Name: "b"}, {Name: " A"}}) || !slices.Equal(s.Names(), []string{"b", " A"}) {
		t.Errorf("got %v with the names %q", s, s.Names())
	}
}

func TestKindsKeepTheirStoredNumbers(t *testing.T) {
	for want, kind := range []Kind{Text, Integer, Decimal, Boolean, Date, Timestamp} {
		if int(kind) != want {
			t.Errorf("the kind stored as %d is now %d", want, kind)
		}
	}
}
