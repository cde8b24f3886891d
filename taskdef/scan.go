package taskdef

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"mdmbatch/usertext"
)

const cdataOpen, cdataClose = "<![CDATA[", "]]>"

// An element is a tag with its value, and where it starts in the comment.
type element struct {
	tag    *tag
	value  string
	offset int
}

// A mark is something that starts as a tag does: <Name or </Name.
type mark struct {
	name       string
	start, end int
	closing    bool
	// whole says that > follows the name.
	whole bool
	// tag is nil when the name is unknown.
	tag *tag
}

var (
	markPattern = regexp.MustCompile(`<+\s*(/?)\s*(\pL[\pL\pN_.:-]*)\s*(/?>{0,2})`)
	// escapedTag matches a tag that some tool has escaped as XML text.
	escapedTag = regexp.MustCompile(`(?i)&lt;/\pL+(&gt;|>)`)
)

// nextMark finds the first mark at or after from. It passes over <<NAME>>.
func nextMark(text string, from int) (mark, bool) {
	for {
		m := markPattern.FindStringSubmatchIndex(text[from:])
		if m == nil {
			return mark{}, false
		}
		rest := text[from:]
		all := rest[m[0]:m[1]]
		name := rest[m[4]:m[5]]
		ending := rest[m[6]:m[7]]
		found := mark{name: name, closing: m[3] > m[2], whole: strings.HasPrefix(ending, ">"), tag: findTag(name)}
		found.start = from + m[0] + strings.LastIndexByte(all, '<')
		found.end = from + m[6] + min(len(ending), 1)
		isPlaceholder := !found.closing && ending == ">>" && strings.HasPrefix(all, "<<")
		if !isPlaceholder {
			return found, true
		}
		from += m[1]
	}
}

func findTag(name string) *tag {
	for i := range tags {
		if strings.EqualFold(tags[i].name, name) {
			return &tags[i]
		}
	}
	return nil
}

// scanComment returns the tags of a comment with their values, in order.
func scanComment(text string) ([]element, error) {
	var elements []element
	at := 0
	for {
		m, found := nextOpening(text, at)
		free := text[at:]
		if found {
			free = text[at:m.start]
		}
		if loc := escapedTag.FindStringIndex(free); loc != nil {
			return nil, atLine(text, at+loc[0], errors.New("a tag is written with &lt;. The comment is not XML: write < and > as they are"))
		}
		if !found {
			return elements, nil
		}
		if err := m.checkOpening(text, free); err != nil {
			return nil, atLine(text, m.start, err)
		}
		value, end, err := scanValue(text, m)
		if err != nil {
			return nil, atLine(text, m.start, err)
		}
		elements = append(elements, element{m.tag, strings.TrimSpace(value), m.start})
		at = end
	}
}

// nextOpening passes over prose such as "a < b" or <ann@example.com>, and stops at what was meant as a tag.
func nextOpening(text string, from int) (mark, bool) {
	for {
		m, found := nextMark(text, from)
		if !found || m.whole || strings.HasPrefix(text[m.end-1:], "/>") {
			return m, found
		}
		if (m.tag != nil || m.closing) && !unicode.IsSpace(rune(text[m.start+1])) {
			return m, true
		}
		from = m.end
	}
}

// checkOpening says what keeps m from opening a tag. free is the text since the last tag.
func (m mark) checkOpening(text, free string) error {
	switch {
	case m.tag == nil:
		return unknownTag(m.name)
	case m.closing:
		return fmt.Errorf("</%s> closes a tag that is not open. Put <%[1]s> before its value", m.tag.name)
	case !m.whole && strings.HasPrefix(text[m.end-1:], "/>"):
		return fmt.Errorf("<%s/> has no value. Write <%[1]s>value</%[1]s>, or remove the tag", m.tag.name)
	case !m.whole:
		return fmt.Errorf("<%s lacks its >. Write <%[1]s>value</%[1]s>, with no attributes", m.tag.name)
	case strings.LastIndex(free, "<!--") > strings.LastIndex(free, "-->"):
		return fmt.Errorf("<%s> stands inside <!-- -->, which does not switch a tag off. Remove the tag, or the <!-- -->", m.tag.name)
	}
	return nil
}

// scanValue returns the value of the tag that open opens, and where its closing tag ends.
func scanValue(text string, open mark) (value string, end int, err error) {
	name := open.tag.name
	if body, ok := strings.CutPrefix(strings.TrimLeftFunc(text[open.end:], unicode.IsSpace), cdataOpen); ok {
		value, _, closed := strings.Cut(body, cdataClose)
		after := open.end + strings.Index(text[open.end:], cdataOpen) + len(cdataOpen) + len(value) + len(cdataClose)
		if closed {
			m, found := nextMark(text, after)
			if found && m.tag == open.tag && m.closing && m.whole && strings.TrimSpace(text[after:m.start]) == "" {
				return value, m.end, nil
			}
		}
		return "", 0, fmt.Errorf("the CDATA section in <%s> must wrap the whole value. End it with ]]></%[1]s>", name)
	}
	at := open.end
	for {
		m, found := nextMark(text, at)
		switch {
		case !found:
			return "", 0, fmt.Errorf("<%s> is never closed. Put </%[1]s> after its value", name)
		case m.tag == nil || !m.whole:
			at = m.end
		case m.tag == open.tag && m.closing:
			return text[open.end:m.start], m.end, nil
		default:
			return "", 0, fmt.Errorf("<%s> is still open at %s. Put </%[1]s> before that, or wrap the value in <![CDATA[ ]]> if it is meant as text",
				name, excerpt(text[m.start:m.end]))
		}
	}
}

func unknownTag(name string) error {
	name = excerpt(name)
	names := make([]string, len(tags))
	for i, t := range tags {
		names[i] = t.name
	}
	if i := usertext.Nearest(name, names, len(name)/2); i >= 0 {
		return fmt.Errorf("<%s> is not a known tag. Did you mean <%s>?", name, names[i])
	}
	return fmt.Errorf("<%s> is not a known tag. The tags are %s", name, strings.Join(names, ", "))
}

func atLine(text string, offset int, err error) error {
	return fmt.Errorf("line %d of the comment: %w", 1+strings.Count(text[:offset], "\n"), err)
}
