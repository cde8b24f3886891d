package copybook

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A token is a word, a literal, or the period that ends an entry.
type token struct {
	text string
	line int
}

var (
	// earlyEntry is a level number where fixed form has its sequence numbers.
	earlyEntry = regexp.MustCompile(`^ {0,4}\d\d? +(\d*[A-Za-z-]|$)`)
	directive  = regexp.MustCompile(`(?i)^\s*(EJECT\.?|SKIP[123]\.?|>>\s*SOURCE.*|\$SET\s+SOURCEFORMAT.*)\s*$`)
)

// sourceLines splits text into lines of columns, with tab stops at every eighth.
func sourceLines(text string) [][]rune {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\uFEFF", "", "\x1a", "", "\u00a0", " ").Replace(text)
	var lines [][]rune
	for line := range strings.SplitSeq(text, "\n") {
		var columns []rune
		if start := strings.TrimSpace(line); !strings.HasPrefix(start, "*") && !directive.MatchString(line) {
			for _, r := range strings.TrimRightFunc(line, unicode.IsSpace) {
				if r != '\t' {
					columns = append(columns, r)
					continue
				}
				for range 8 - len(columns)%8 {
					columns = append(columns, ' ')
				}
			}
		}
		lines = append(lines, columns)
	}
	return lines
}

// freeForm reports whether a line has code before column 8.
func freeForm(line []rune) bool {
	if len(line) > 6 && (line[6] == '*' || line[6] == '/') {
		return false
	}
	return len(line) > 6 && (!strings.ContainsRune(" -Dd", line[6]) || earlyEntry.MatchString(string(line)))
}

// fixedCode returns columns 8 to 72. An entry that plainly runs on past them is kept whole, because
// a clause that is dropped there would shift every field after it.
func fixedCode(line []rune) (code string, continues bool) {
	if len(line) < 8 || strings.ContainsRune("*/Dd", line[6]) {
		return "", false
	}
	if len(line) > 72 && !strings.HasSuffix(strings.TrimSpace(string(line[7:72])), ".") {
		words := strings.Fields(strings.ToUpper(string(line[7:])))
		if _, isUsage := usages[words[len(words)-1]]; isUsage || len(line) > 80 || line[len(line)-1] == '.' {
			return string(line[7:]), line[6] == '-'
		}
	}
	return string(line[7:min(len(line), 72)]), line[6] == '-'
}

// tokens cuts the source into words. One line in free form makes all of it count as free form.
func (l *Layout) tokens(text string) ([]token, error) {
	lines := sourceLines(text)
	free := slices.ContainsFunc(lines, freeForm)
	var tokens []token
	open := false // the last token is a literal that must be continued
	for i, line := range lines {
		code, continues := string(line), false
		if !free {
			code, continues = fixedCode(line)
		}
		if directive.MatchString(code) {
			continue
		}
		for code = strings.TrimSpace(code); code != "" && !strings.HasPrefix(code, "*>"); code = strings.TrimSpace(code) {
			if open && !continues {
				break
			}
			var word string
			word, code, open = cutWord(code)
			ends := !open && strings.HasSuffix(word, ".")
			word = strings.TrimRight(strings.TrimSuffix(word, "."), ",;")
			if continues && len(tokens) > 0 {
				if last := &tokens[len(tokens)-1]; len(last.text) < maxWord {
					last.text += word
				}
			} else if word != "" {
				tokens = append(tokens, token{word, i + 1})
			}
			continues = false
			if ends {
				tokens = append(tokens, token{".", i + 1})
			}
		}
		if open && code != "" {
			break
		}
	}
	if open && len(tokens) > 0 {
		return nil, l.errorf(tokens[len(tokens)-1].line, "a quote is not closed. Close it, or continue the literal with - in column 7")
	}
	return tokens, nil
}

// maxWord is longer than any name or picture.
const maxWord = 256

// cutWord cuts at the first space outside quotes.
func cutWord(code string) (word, rest string, open bool) {
	var quote rune
	for i, r := range code {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case unicode.IsSpace(r):
			return code[:i], code[i:], false
		}
	}
	return code, "", quote != 0
}
