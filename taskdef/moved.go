package taskdef

import (
	"strconv"

	"mdmbatch/config"
	"mdmbatch/template"
)

// eitherEngine serves the callers that do not yet pass the syntax of their datasource.
var eitherEngine = Syntax{
	Quotes: []Quote{
		{Open: "'", Close: "'"}, {Open: "E'", Close: "'", Backslash: true},
		{Open: `"`, Close: `"`, Name: true}, {Open: "`", Close: "`", Name: true},
	},
	DollarQuotes:   true,
	NestedComments: true,
	Parameter:      func(n int) string { return "$" + strconv.Itoa(n) },
}

// BindQuery has moved to Syntax.
func BindQuery(sql string, src template.Sources) (Query, error) {
	return eitherEngine.BindQuery(sql, src)
}

// Query has moved to Syntax.BindComment.
func (c Comment) Query(key []string, search config.Search, builtins template.Builtins) (Query, error) {
	return eitherEngine.BindComment(c, key, search, builtins)
}
