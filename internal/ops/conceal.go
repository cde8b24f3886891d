package ops

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
)

const (
	concealed = "•••"
	// replyMark is how a submitter's reason starts to quote a body, in which all text may be in quotes.
	replyMark = ". The reply: "
)

var (
	// A target may pass on the detail of its own PostgreSQL, which quotes other rows too.
	detailForm = regexp.MustCompile(`(?is)[.:\s]*(\bDetail: |\bFailing row contains \(|\bKey \([^=]*\)=\().*`)
	quotedForm = regexp.MustCompile(`(?i)(\b(?:constraint|relation|table|column|index|view|field) )?(?:"[^"]*(?:"|$)|\B'[^']*(?:'|$))`)
	// Scripts that leave no space between words count by the character.
	wordForm   = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+…?|\pN+…?`)
	escapeForm = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\[nrt]`)
	runForm    = regexp.MustCompile(concealed + `(?:[^\pL\pN]{0,2}` + concealed + `)+`)
)

// conceal returns a reason without the contents of its record. It goes word by word, since a target
// may quote a value in part, in another case or escaped.
func conceal(reason, record string) string {
	message, reply, hasReply := strings.Cut(detailForm.ReplaceAllString(reason, ""), replyMark)
	// What is in quotes may be a computed value, which the record lacks.
	message = quotedForm.ReplaceAllStringFunc(message, func(quoted string) string {
		if mark := quoted[:1]; (mark == `"` || mark == "'") && wordForm.MatchString(quoted) {
			return mark + concealed + mark
		}
		return quoted
	})
	private := map[string]bool{}
	for _, word := range wordForm.FindAllString(valuesOf(record), -1) {
		private[plainWord(word)] = true
	}
	byWord := func(text string) string {
		text = escapeForm.ReplaceAllStringFunc(html.UnescapeString(text), func(escape string) (char string) {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &char) // escapeForm matches only valid ones
			return char
		})
		return runForm.ReplaceAllString(wordForm.ReplaceAllStringFunc(text, func(word string) string {
			if private[plainWord(word)] || strings.HasSuffix(word, "…") { // a word that is cut short cannot be looked up
				return concealed
			}
			return word
		}), concealed)
	}
	if hasReply {
		return byWord(message) + replyMark + byWord(reply)
	}
	return byWord(message)
}

func plainWord(word string) string {
	return strings.TrimLeft(strings.ToLower(strings.ToUpper(word)), "0")
}

// valuesOf returns a record's values without the names of its fields, or all of a record that is not JSON.
func valuesOf(record string) string {
	var tree any
	dec := json.NewDecoder(strings.NewReader(record))
	if dec.UseNumber(); !json.Valid([]byte(record)) || dec.Decode(&tree) != nil {
		return record
	}
	var values []string
	for open := []any{tree}; len(open) > 0; open = open[1:] {
		switch node := open[0].(type) {
		case map[string]any:
			for _, member := range node {
				open = append(open, member)
			}
		case []any:
			open = append(open, node...)
		case string:
			values = append(values, node)
		case json.Number:
			values = append(values, node.String())
		}
	}
	return strings.Join(values, " ")
}

// inputForm finds where a task's reason starts to quote its input. A title may hold anything, so the rest goes too.
var inputForm = regexp.MustCompile(`(?is)\b(has the columns?|the (?:columns|fields) are|none of the fields|(?:columns|fields) are named|` +
	`could be the column|not that of the columns,|the trailer of .*? does not match:) .*`)

// ConcealInput returns a task's reason without the totals of its input, and without the titles, which
// in a file that has no title line are the first record.
func ConcealInput(reason string) string { return inputForm.ReplaceAllString(reason, "$1 "+concealed) }
