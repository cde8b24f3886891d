package postgres

import (
	"encoding/json"
	"fmt"
	"strings"

	"mdmbatch/internal/sqldb/dialect"
	"mdmbatch/record"
)

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// spellArray turns a JSON array into the text of an array, such as {"a",NULL}.
func (p *param) spellArray(list string) (string, *dialect.Fault) {
	var items []json.RawMessage
	if err := json.Unmarshal([]byte(list), &items); err != nil {
		return "", p.notJSON(err)
	}
	elements := make([]string, len(items))
	for i, item := range items {
		var fault *dialect.Fault
		if elements[i], fault = p.spellElement(item); fault != nil {
			return "", fault
		}
	}
	return "{" + strings.Join(elements, ",") + "}", nil
}

// spellElement gives an element what a column of its type would get. An array within is a further dimension.
func (p *param) spellElement(item json.RawMessage) (string, *dialect.Fault) {
	text, origin := string(item), record.JSON
	switch {
	case text == "null":
		return "NULL", nil
	case p.element == jsonFamily:
	case item[0] == '[':
		return p.spellArray(text)
	case item[0] == '"':
		origin = 0
		if err := json.Unmarshal(item, &text); err != nil {
			return "", p.notJSON(err)
		}
	}
	element := *p
	element.Kind = record.Text
	text, null, fault := element.spellAs(p.element, text, origin)
	if null {
		return "NULL", fault
	}
	return `"` + elementEscapes.Replace(text) + `"`, fault
}

// notJSON returns the fault of a value that a program's own reader has wrongly marked as JSON.
func (p *param) notJSON(err error) *dialect.Fault {
	return &dialect.Fault{Code: "22P02", Reason: fmt.Sprintf("%s: the value is not a JSON array (%v). Correct the reader", p.Name, err)}
}
