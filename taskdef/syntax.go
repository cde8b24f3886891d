package taskdef

import (
	"errors"
	"regexp"
	"strings"

	"mdmbatch/template"
)

// A Syntax says where the strings, quoted names and comments of one SQL engine begin and end, and how
// that engine spells a parameter. Nothing here knows its grammar.
type Syntax struct {
	Quotes []Quote
	// DollarQuotes says that $tag$text$tag$ is a string.
	DollarQuotes bool
	// NestedComments says that one /* comment */ may hold another.
	NestedComments bool
	// Parameter spells parameter n, which counts from 1 in the order of the text.
	Parameter func(n int) string
}

// A Quote is one way to write a string or a name. Inside it, Close twice stands for one Close.
type Quote struct {
	// Open matches in any letter case.
	Open, Close string
	// Name says that it holds the name of a table or a column, and not a value.
	Name bool
	// Backslash says that a backslash escapes the next character.
	Backslash bool
}

// StandardSQL has only the quotes and comments that all engines share.
var StandardSQL = Syntax{
	Quotes:    []Quote{{Open: "'", Close: "'"}, {Open: `"`, Close: `"`, Name: true}},
	Parameter: func(int) string { return "?" },
}

var (
	wordPattern        = regexp.MustCompile(`^[\w$[:^ascii:]]+`)
	dollarQuotePattern = regexp.MustCompile(`^\$([A-Za-z_]\w*)?\$`)
	placeholderPattern = regexp.MustCompile(`^<<[^<>'\n]+>>`)
	comparisonPattern  = regexp.MustCompile(`^(<=|>=|<>|!=)`)
)

func (s Syntax) tokenize(sql string) (tokens, error) {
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
			n := s.commentLength(rest)
			if n < 0 {
				return nil, offsetError{errors.New("a /* in the SQL is never closed. End it with */"), at}
			}
			at += n
		default:
			t, closed := s.firstToken(rest)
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

// commentLength measures the block comment with which sql starts. It returns -1 for an open one.
func (s Syntax) commentLength(sql string) int {
	depth := 1
	for i := len("/*"); i+1 < len(sql); i++ {
		switch pair := sql[i : i+2]; {
		case pair == "/*" && s.NestedComments:
			depth++
			i++
		case pair == "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func (s Syntax) firstToken(sql string) (t token, closed bool) {
	for _, quote := range s.Quotes {
		if strings.EqualFold(sql[:min(len(sql), len(quote.Open))], quote.Open) {
			return quote.read(sql)
		}
	}
	switch sql[0] {
	case '$':
		if quote := dollarQuotePattern.FindString(sql); quote != "" && s.DollarQuotes {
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

// read returns the token with which sql starts.
func (q Quote) read(sql string) (t token, closed bool) {
	kind := stringToken
	if q.Name {
		kind = quotedNameToken
	} else if q.Backslash {
		kind = escapeStringToken
	}
	doubled := q.Close + q.Close
	for i := len(q.Open); i < len(sql); i++ {
		switch rest := sql[i:]; {
		case q.Backslash && rest[0] == '\\':
			i++
		case strings.HasPrefix(rest, doubled):
			i += len(doubled) - 1
		case strings.HasPrefix(rest, q.Close):
			value := strings.ReplaceAll(sql[len(q.Open):i], doubled, q.Close)
			return token{kind: kind, text: sql[:i+len(q.Close)], value: value}, true
		}
	}
	return token{}, false
}
