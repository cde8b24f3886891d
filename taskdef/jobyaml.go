package taskdef

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"mdmbatch/option"
)

const quoteAdvice = "put the whole value in quotes"

// maxExpandedSize bounds a job file with each alias written out, a node counting as one byte.
const maxExpandedSize = 4 * MaxJobSize

// A jobParser keeps the first error and goes on with empty values, so that the code that reads a
// job file follows the file's form.
type jobParser struct {
	file  string
	own   option.Own
	lines []string
	// sizes holds the expanded size of each anchor that has been measured to its end.
	sizes map[*yaml.Node]int
	err   error
}

func (p *jobParser) fail(line int, format string, args ...any) {
	if p.err == nil {
		p.err = At{p.file, max(line, 1)}.Errorf(format, args...)
	}
}

// document returns the top node, or nil after an error. Its aliases are safe to follow.
func (p *jobParser) document(text string) *yaml.Node {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	p.lines = strings.Split(text, "\n")
	for i, line := range p.lines {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			p.fail(i+1, "this line is not UTF-8 text, or holds a control character: save the file as UTF-8")
			return nil
		}
	}
	var doc, second yaml.Node
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err == nil {
		err = loader.Load(&doc)
	}
	if err == nil {
		err = loader.Load(&second)
	}
	switch {
	case err == nil:
		p.fail(second.Line, "a second YAML document starts here: remove the ---, or give each job a file")
	case !errors.Is(err, io.EOF):
		p.syntaxError(err)
	case len(doc.Content) == 0:
		p.fail(1, "the file is empty: a job needs `steps`")
	default:
		p.measure(doc.Content[0])
	}
	if p.err != nil {
		return nil
	}
	return doc.Content[0]
}

// syntaxHints are tried in order on the lines at which YAML breaks.
var syntaxHints = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^[ -]*\t`), "a tab indents this line: indent with spaces"},
	{regexp.MustCompile(`"[^"]*\\[^"\\nt]`), "a backslash in double quotes starts an escape: use single quotes"},
	{regexp.MustCompile(`[{\[][^"']*\$\{`), "within { } or [ ], a value with ${…} needs quotes: " + quoteAdvice},
	{regexp.MustCompile(`^[^"']*<<`), "a value with <<NAME>> or { in it may need quotes: " + quoteAdvice},
	{regexp.MustCompile(`[{\[]`), "close each { and [; if one of them, a comma or a colon is part of a value, " + quoteAdvice},
}

func (p *jobParser) syntaxError(err error) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.fail(1, "this is not valid YAML: %v", err)
		return
	}
	cause := e.Message
	if strings.Contains(cause, "unknown anchor") {
		// The library quotes the name, which may be a password that starts with a star.
		cause = "a * names no anchor"
	}
	at := min(max(e.Mark.Line, 1), len(p.lines))
	lines := []int{at}
	if from := e.ContextMark.Line; from > 0 && from < at && !strings.Contains(e.ContextMsg, "block") {
		// An open bracket or quote is noticed only on a later line.
		lines = []int{from, at}
	}
	for _, hint := range syntaxHints {
		for _, line := range lines {
			if hint.pattern.MatchString(p.lines[line-1]) {
				p.fail(line, "this is not valid YAML (%s): %s", cause, hint.advice)
				return
			}
		}
	}
	p.fail(lines[0], "this is not valid YAML (%s): check the indentation and the quotes; if a value starts with a sign or holds a colon, %s", cause, quoteAdvice)
}

// measure returns the size of n with its aliases written out, and refuses tags on the way.
func (p *jobParser) measure(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		size, closed := p.sizes[n.Alias]
		if !closed {
			p.fail(n.Line, "the alias *%s stands inside its own anchor: move it out", n.Value)
		}
		return size
	}
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" || n.Tag == "!" {
		p.fail(n.Line, "YAML takes a ! at the start of a value for a tag, and drops it: %s", quoteAdvice)
	}
	size := 1 + len(n.Value)
	for _, child := range n.Content {
		size += p.measure(child)
		if size > maxExpandedSize {
			p.fail(child.Line, "with its aliases written out the file is larger than 4 MiB: use fewer of them")
			return 0
		}
	}
	if n.Anchor != "" {
		p.sizes[n] = size
	}
	return size
}
