package template

import (
	"encoding/xml"
	"strings"
)

const (
	cdataOpen  = "<![CDATA["
	cdataClose = "]]>"
	xmlAdvice  = "Put it in an element's text, in CDATA or between the quotes of an attribute"
)

type xmlCompiler struct {
	*draft
	open []element
}

// An element is one whose end tag is still to come.
type element struct {
	start    int  // its offset
	first    int  // its first piece
	hasValue bool // its content has a placeholder
	hasOther bool // its content has more than placeholders and white space
}

func compileXML(d *draft) ([]piece, *fault) {
	c := xmlCompiler{draft: d}
	if f := walkXML(string(d.probe), c.visit); f != nil {
		// The parser may quote the letters that stand in for a placeholder.
		if h, ok := d.holeBefore(f.offset + 1); ok {
			f.reason = strings.ReplaceAll(f.reason, string(d.probe[h.start:h.end]), d.text[h.start:h.end])
		}
		return nil, f
	}
	return d.finish(), nil
}

func (c *xmlCompiler) visit(token xml.Token, start, end int) *fault {
	where := "the DOCTYPE"
	switch token := token.(type) {
	case xml.StartElement:
		c.markOther()
		c.cut(literal, start)
		c.open = append(c.open, element{start: start, first: len(c.pieces)})
		return c.startTag(token, start, end)
	case xml.CharData:
		return c.charData(start, end)
	case xml.EndElement:
		where = "the name of an element"
	case xml.Comment:
		where = "a comment"
	case xml.ProcInst:
		where = "a declaration or processing instruction"
	}
	if h, ok := c.holeBefore(end); ok {
		return misplaced(h, where)
	}
	if _, ok := token.(xml.EndElement); ok {
		c.endElement(end)
	}
	return nil
}

func misplaced(h hole, where string) *fault {
	if h.mark != 0 {
		return faultf(h.start, "%s stands in %s. Put a section around whole elements, inside the root element", h, where)
	}
	return faultf(h.start, "<<%s>> stands in %s, where no value is safe. %s", h.name, where, xmlAdvice)
}

// markOther notes that the innermost open element holds more than placeholders, and so is never left out.
func (c *xmlCompiler) markOther() {
	if len(c.open) > 0 {
		c.open[len(c.open)-1].hasOther = true
	}
}

func (c *xmlCompiler) startTag(tag xml.StartElement, start, end int) *fault {
	const inName = "the name of an element or attribute"
	for _, attr := range tag.Attr {
		from, to := quoted(string(c.probe[start:end]))
		from, to = start+from, start+to
		for h, ok := c.holeBefore(to); ok; h, ok = c.holeBefore(to) {
			switch {
			case h.mark != 0:
				return misplaced(h, "a tag")
			case h.start < from:
				return misplaced(h, inName)
			case attr.Name.Space == "xmlns" || attr.Name == xml.Name{Local: "xmlns"}:
				return misplaced(h, "a namespace declaration")
			case endsInReference(c.text[max(from, c.done):h.start]):
				return misplaced(h, "an &…; reference")
			}
			c.cutHole(xmlAttribute)
		}
		start = to + 1
	}
	if h, ok := c.holeBefore(end); ok {
		return misplaced(h, inName)
	}
	return nil
}

func (c *xmlCompiler) charData(start, end int) *fault {
	if len(c.open) == 0 {
		if h, ok := c.holeBefore(end); ok {
			return misplaced(h, "the space around the root element")
		}
		return nil
	}
	e := &c.open[len(c.open)-1]
	where := xmlText
	if strings.HasPrefix(c.text[start:], cdataOpen) {
		where = xmlCDATA
		start += len(cdataOpen)
		end -= len(cdataClose)
	} else {
		c.guardClose(where, start, end)
	}
	for {
		h, ok := c.holeBefore(end)
		if !ok {
			h.start = end
		}
		plain := c.text[start:h.start]
		e.hasOther = e.hasOther || strings.Trim(plain, space) != ""
		if !ok {
			return nil
		}
		switch {
		case where == xmlText && endsInReference(plain):
			return misplaced(h, "an &…; reference")
		case h.mark == 0:
			c.cutHole(where)
			e.hasValue = true
		case where == xmlCDATA:
			return misplaced(h, "CDATA")
		default:
			if f := c.cutMark(e.start); f != nil {
				return f
			}
			e.hasOther = true
		}
		start = h.end
		c.guardClose(where, start, end)
	}
}

// guardClose escapes a > so near to start that a value before it, or an element that is left out,
// could make it the end of a ]]>.
func (c *xmlCompiler) guardClose(where place, start, end int) {
	rest := strings.TrimPrefix(c.text[start:end], "]")
	if strings.HasPrefix(rest, ">") {
		c.cut(literal, end-len(rest))
		c.pieces = append(c.pieces, piece{text: escapers[where].with['>']})
		c.done++
	}
}

func (c *xmlCompiler) endElement(end int) {
	e := c.open[len(c.open)-1]
	c.open = c.open[:len(c.open)-1]
	if e.hasValue && !e.hasOther && len(c.open) > 0 {
		c.cut(literal, end)
		c.group(optional, e.first)
	}
}

// endsInReference reports whether text stops inside a reference such as &amp;.
func endsInReference(text string) bool {
	return strings.LastIndexByte(text, '&') > strings.LastIndexByte(text, ';')
}
