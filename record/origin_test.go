package record

import (
	"reflect"
	"testing"
)

func TestEditedValueKeepsAnOriginThatStillFits(t *testing.T) {
	for _, c := range []struct{ before, want Value }{
		{Value{Text: "00", Origin: Binary}, Value{Text: "ff01", Origin: Binary}},
		{Value{Text: "00", Origin: Binary}, Value{Text: "none"}},
		{Value{Text: "1.234", Origin: Number}, Value{Text: "1.235", Origin: Number}},
		{Value{Text: "1.234", Origin: JSON}, Value{Text: "1.235", Origin: Number}},
		{Value{Text: "1.234", Origin: Number}, Value{Text: "1,235"}},
		{Value{Null: true, Origin: Absent}, Value{Text: "Ann"}},
	} {
		if got := c.before.Edited(c.want.Text); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %+v, want %+v", c.before, got, c.want)
		}
	}
}

func TestRounded(t *testing.T) {
	for text, want := range map[string]bool{
		"1.00234E+17": true, "-1,00234e17": true, "1E+11": true, "1E+10": false, "1.23456789012E+11": false, "1.5E-20": false, "E17": false, "100234": false,
	} {
		if Rounded(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
