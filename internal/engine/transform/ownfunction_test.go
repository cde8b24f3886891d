package transform

import (
	"testing"

	"mdmbatch/record"
	"mdmbatch/taskdef"
)

func TestOwnFunctionsGetAndGiveTypedValues(t *testing.T) {
	own := Functions{}
	for name, kinds := range map[string][2]record.Kind{
		"dateAsText": {record.Date, record.Text}, "asDecimal": {record.Text, record.Decimal}, "asDate": {record.Text, record.Date},
	} {
		err := own.Add(name, record.Function{Arguments: record.Schema{{Name: "x", Kind: kinds[0]}}, Result: kinds[1],
			Call: func(arguments []record.Value) (record.Value, error) {
				if arguments[0].Null {
					t.Errorf("%s is called with NULL", name)
				}
				return arguments[0], nil
			}})
		if err != nil {
			t.Fatal(err)
		}
	}
	result := func(source string) (record.Scalar, error) {
		ctx := record.Context{"DAY": {Text: "31.01.2024"}, "BLANK": {}}
		_, _, err := RunHook(taskdef.Hook{Set: set("job.x", source).Set}, ctx, own)
		return ctx["JOB.X"], err
	}
	for source, want := range map[string]record.Scalar{
		`dateAsText(DAY)`:                     {Text: "2024-01-31"},
		`dateAsText(BLANK)`:                   {Null: true},
		`asDecimal("1.234") + asDecimal("1")`: {Kind: record.Decimal, Text: "2.234"},
		`addDays(asDate(dateAsText(DAY)), 1)`: {Kind: record.Date, Text: "2024-02-01"},
	} {
		if got, err := result(source); got != want || err != nil {
			t.Errorf("%s gives %+v and %v, want %+v", source, got, err, want)
		}
	}
	_, err := result(`asDecimal("many")`)
	wantError(t, err, "the result of asDecimal is not a number")
	_, err = result(`asDate("2024-02-30")`)
	wantError(t, err, "the result of asDate is not a date")
	_, err = result(`dateAsText(1)`)
	wantError(t, err, "where a date is needed")
}
