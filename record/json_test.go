package record

import "testing"

func TestJSON(t *testing.T) {
	for _, c := range []struct {
		kind  Kind
		value Value
		want  string
	}{
		{Text, Value{Text: "<a> & \"b\"\n\x00"}, `"<a> & \"b\"\n\u0000"`},
		{Text, Value{Text: "12"}, `"12"`},
		{Text, Value{}, `""`},
		{Integer, Value{Null: true}, `null`},
		{Integer, Value{Text: "12345678901234567890123"}, `12345678901234567890123`},
		{Integer, Value{Text: "007"}, `"007"`},
		{Decimal, Value{Text: "-12.50"}, `-12.50`},
		{Decimal, Value{Text: "NaN"}, `"NaN"`},
		{Integer, Value{Text: "null"}, `"null"`},
		{Integer, Value{Text: "[1]"}, `"[1]"`},
		{Integer, Value{Text: "1\n"}, `"1\n"`},
		{Boolean, Value{Text: "1"}, `"1"`},
		{Boolean, Value{Text: "true"}, `true`},
		{Date, Value{Text: "2030-01-31"}, `"2030-01-31"`},
	} {
		schema := Schema{{Name: `Z"`}, {Name: "A", Kind: c.kind}}
		if got, want := schema.JSON([]Value{{Text: "z"}, c.value}), `{"Z\"":"z","A":`+c.want+`}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
