package mdmbatch

import (
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/option"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

func TestContradictionsAreRefusedAtTheStart(t *testing.T) {
	text := func(spec option.Spec) option.Declared { return option.New(option.Text(), spec) }
	reader := func(options ...option.Declared) Option { return WithInput("mine", input.Flat, options...) }
	two := record.Function{Arguments: record.TextSchema("a", "b"), Call: func(a []record.Value) (record.Value, error) { return a[0], nil }}
	ofList := two
	ofList.Result = record.List
	for want, options := range map[string][]Option{
		"the function Round is built in":         {WithFunction("Round", two)},
		"the function PICK is added twice":       {WithFunction("pick", two), WithFunction("PICK", two)},
		`"contains" cannot name a function`:      {WithFunction("contains", two)},
		`"find" cannot name a function`:          {WithFunction("find", two)},
		`"my.pick" cannot name a function`:       {WithFunction("my.pick", two)},
		"has no Call":                            {WithFunction("pick", record.Function{})},
		"its result is a list":                   {WithFunction("pick", ofList)},
		"input.sheet is declared twice":          {reader(text(option.Spec{Name: "sheet"}))},
		"input.roots is declared twice":          {reader(text(option.Spec{Name: "roots"}))},
		"input.mark is declared twice":           {reader(text(option.Spec{Name: "mark"})), WithInput("other", input.Flat, text(option.Spec{Name: "mark"}))},
		"Submitter.timeout is declared twice":    {WithSubmitter("mine", submitter.HTTP, text(option.Spec{Name: "timeout"}))},
		"mine would have the key file twice":     {reader(text(option.Spec{Name: "file"}))},
		"submit would have the key key twice":    {WithSubmitter("mine", submitter.HTTP, text(option.Spec{Name: "key"}))},
		"Use output.AppendOption":                {WithOutput("mine", output.CSV, text(option.Spec{Name: "append"}))},
		"Remove JobOnly":                         {WithSubmitter("mine", submitter.HTTP, text(option.Spec{Name: "mark", JobOnly: true}))},
		`"a.b" cannot name an option`:            {reader(text(option.Spec{Name: "a.b"}))},
		"Remove ForTasks":                        {reader(text(option.Spec{Name: "pin", Secret: true, ForTasks: true}))},
		"the default of the option n is not val": {reader(option.New(option.Number(1, 9), option.Spec{Name: "n", Default: "0"}))},
	} {
		if _, err := newParts(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	shared := text(option.Spec{Name: "mark"})
	if _, err := newParts([]Option{reader(shared, input.SheetOption), WithInput("other", input.Flat, shared), WithFunction("pick", two)}); err != nil {
		t.Errorf("parts that share their declarations are refused: %v", err)
	}
}
