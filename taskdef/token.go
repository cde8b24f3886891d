package taskdef

import (
	"errors"
	"regexp"
	"strings"

	"mdmbatch/template"
)

type tokenKind uint8

const (
	symbolToken       tokenKind = iota
	wordToken                   // a keyword, a bare name or a number
	quotedNameToken             // "name" or `name`
	stringToken                 // 'text' or $$text$$
	escapeStringToken           // E'text'
	placeholderToken            // <<NAME>>
	codeToken                   // part of a function's definition, in which nothing is bound
)

// A token is a piece of SQL. Space and comments lie between tokens.
type token struct {
	kind tokenKind
	text string
	// value is a string's content or a placeholder's name.
	value  string
	offset int
}

func (t token) end() int { return t.offset + len(t.text) }

// is reports whether the token is one of the given keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

// An offsetError knows its place in the SQL.
type offsetError struct {
	error
	offset int
}

func (e offsetError) Unwrap() error { return e.error }

type tokens []token

// at returns the empty token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

var (
	wordPattern        = regexp.MustCompile(`^[\w$[:^ascii:]]+`)
	dollarQuotePattern = regexp.MustCompile(`^\$([A-Za-z_]\w*)?\$`)
	placeholderPattern = regexp.MustCompile(`^<<[^<>'\n]+>>`)
	comparisonPattern  = regexp.MustCompile(`^(<=|>=|<>|!=)`)
)

// tokenize knows the quotes and comments of both PostgreSQL and SQLite, and no grammar.
func tokenize(sql string) (tokens, error) {
	var ts tokens
	for at := 0; at < len(sql); {
		rest := sql[at:]
		switch {
		case strings.IndexByte(" \t\r\n\f\v", rest[0]) >= 0:
			at++
		case strings.HasPrefix(rest, "--"):
			n := strings.IndexAny(rest, "\r\n")
			if n < 0 {
				return ts, nil
			}
			at += n
		case strings.HasPrefix(rest, "/*"):
			n := commentLength(rest)
			if n < 0 {
				return nil, offsetError{errors.New("a /* in the SQL is never closed. End it with */"), at}
			}
			at += n
		default:
			t, closed := firstToken(rest)
			if !closed {
				return nil, offsetError{errors.New("a quote in the SQL is never closed. Close it; inside quotes, write ' as ''"), at}
			}
			t.offset = at
			ts = append(ts, t)
			at = t.end()
		}
	}
	return ts, nil
}

// commentLength measures a block comment, which nests as in PostgreSQL. It returns -1 for an open one.
func commentLength(sql string) int {
	depth := 0
	for i := 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func firstToken(sql string) (t token, closed bool) {
	switch sql[0] {
	case '\'':
		return quoted(stringToken, sql, 0)
	case '"', '`':
		return quoted(quotedNameToken, sql, 0)
	case 'E', 'e':
		if strings.HasPrefix(sql[1:], "'") {
			return quoted(escapeStringToken, sql, 1)
		}
	case '$':
		if quote := dollarQuotePattern.FindString(sql); quote != "" {
			value, _, closed := strings.Cut(sql[len(quote):], quote)
			return token{kind: stringToken, text: quote + value + quote, value: value}, closed
		}
	case '<', '>', '!':
		text := placeholderPattern.FindString(sql)
		if parts := template.Split(text); len(parts) == 1 && parts[0].Placeholder {
			return token{kind: placeholderToken, text: text, value: parts[0].Text}, true
		}
		if text := comparisonPattern.FindString(sql); text != "" {
			return token{kind: symbolToken, text: text}, true
		}
	}
	if text := wordPattern.FindString(sql); text != "" {
		return token{kind: wordToken, text: text}, true
	}
	return token{kind: symbolToken, text: sql[:1]}, true
}

// quoted reads the token whose opening quote is sql[start].
func quoted(kind tokenKind, sql string, start int) (t token, closed bool) {
	quote := sql[start : start+1]
	for i := start + 1; i < len(sql); i++ {
		switch {
		case kind == escapeStringToken && sql[i] == '\\':
			i++
		case sql[i] != quote[0]:
		case strings.HasPrefix(sql[i+1:], quote):
			i++
		default:
			return token{kind: kind, text: sql[:i+1], value: strings.ReplaceAll(sql[start+1:i], quote+quote, quote)}, true
		}
	}
	return token{}, false
}
