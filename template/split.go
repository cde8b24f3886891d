package template

import (
	"strings"
	"unicode"
)

// A Part is a run of plain text, or one placeholder.
type Part struct {
	// Text is the plain text, or the placeholder's name without its brackets.
	Text        string
	Placeholder bool
}

// Split cuts text at its <<NAME>> placeholders. A name starts with a letter or _, and goes on with
// letters, digits, _ . - : and inner spaces. All else is plain text, such as a << 2 and the first <
// of <<<NAME>>. The pattern in <<dueDate:dd/MM/yyyy>> may hold more. No part is empty.
func Split(text string) []Part {
	var parts []Part
	done := 0
	for from := 0; ; {
		open := strings.Index(text[from:], "<<")
		if open < 0 {
			break
		}
		open += from
		name := leadingName(text[open+2:])
		if name == "" {
			from = open + 1
			continue
		}
		if open > done {
			parts = append(parts, Part{Text: text[done:open]})
		}
		parts = append(parts, Part{Text: name, Placeholder: true})
		done = open + len(name) + len("<<>>")
		from = done
	}
	if done < len(text) {
		parts = append(parts, Part{Text: text[done:]})
	}
	return parts
}

// Placeholders returns the name of each placeholder in text.
func Placeholders(text string) []string {
	var names []string
	for _, part := range Split(text) {
		if part.Placeholder {
			names = append(names, part.Text)
		}
	}
	return names
}

// leadingName returns NAME if text starts with NAME>>.
func leadingName(text string) string {
	if isDatePattern(text) {
		if end := strings.IndexAny(text, "<>\"\n"); end >= 0 && strings.HasPrefix(text[end:], ">>") {
			return text[:end]
		}
		return ""
	}
	for i, r := range text {
		switch {
		case r == '_' || unicode.IsLetter(r):
		case i == 0:
			return ""
		case unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(".-: ", r):
		case strings.HasPrefix(text[i:], ">>") && text[i-1] != ' ':
			return text[:i]
		default:
			return ""
		}
	}
	return ""
}
