package template

import (
	"bytes"
	"strings"
)

const jsonAdvice = "Put it inside a string, or let it be a whole value"

func compileJSON(d *draft) ([]piece, *fault) {
	if f := probeJSON(d); f != nil {
		return nil, f
	}
	if f := checkJSON(d.probe); f != nil {
		for _, h := range d.holes {
			if h.mark == 0 && h.start <= f.offset && f.offset <= h.end {
				return nil, faultf(h.start, "the JSON is not well formed at <<%s>>. %s", h.name, jsonAdvice)
			}
		}
		if d.hasSections {
			f.reason += ". Write the commas as if each section stood for one item"
		}
		return nil, f
	}
	c := jsonCompiler{draft: d}
	if _, f := c.value(); f != nil {
		return nil, f
	}
	if f := c.strayMark(len(d.text)); f != nil {
		return nil, f
	}
	return d.finish(), nil
}

// strayMark refuses a mark before end that no array has taken.
func (c *jsonCompiler) strayMark(end int) *fault {
	for _, h := range c.holes {
		if h.start >= end {
			break
		}
		if h.mark != 0 {
			return faultf(h.start, "%s does not stand between the items of an array. Put a section around whole items, inside [ ]", h)
		}
	}
	return nil
}

// probeJSON writes a string over each placeholder that stands outside one.
func probeJSON(d *draft) *fault {
	inString := false
	escapeEnd := 0
	at := 0
	for _, h := range d.holes {
		for ; at < h.start; at++ {
			switch {
			case at < escapeEnd:
			case d.text[at] == '"':
				inString = !inString
			case strings.HasPrefix(d.text[at:], `\u`):
				escapeEnd = at + len(`\u0000`)
			case d.text[at] == '\\':
				escapeEnd = at + len(`\n`)
			}
		}
		if h.start < escapeEnd {
			return faultf(h.start, `<<%s>> stands in a \ escape, where no value is safe. Write a backslash as \\`, h.name)
		}
		if !inString && h.mark == 0 {
			d.probe[h.start], d.probe[h.end-1] = '"', '"'
		}
		at = h.end
	}
	return nil
}

// A jsonCompiler walks a probe that is known to be well formed, and so of bounded depth.
type jsonCompiler struct {
	*draft
	at int
}

func (c *jsonCompiler) skipSpace() {
	for strings.IndexByte(space, c.probe[c.at]) >= 0 {
		c.at++
	}
}

func (c *jsonCompiler) skipString() {
	for c.at++; c.probe[c.at] != '"'; c.at++ {
		if c.probe[c.at] == '\\' {
			c.at++
		}
	}
	c.at++
}

// value moves past one value, and reports whether it consists of placeholders alone.
func (c *jsonCompiler) value() (onlyHoles bool, f *fault) {
	c.skipSpace()
	if f := c.strayMark(c.at); f != nil {
		return false, f
	}
	switch c.probe[c.at] {
	case '{':
		return false, c.items('}', c.member)
	case '[':
		if c.hasSections {
			return false, c.varyingItems()
		}
		return false, c.items(']', func(int) *fault {
			_, f := c.value()
			return f
		})
	case '"':
		return c.stringValue()
	}
	c.at += bytes.IndexAny(c.probe[c.at:], space+",]}")
	return false, nil
}

// items walks an object or an array. It gives item the offset at which the one before it ends.
func (c *jsonCompiler) items(closer byte, item func(start int) *fault) *fault {
	c.at++ // the opening bracket
	for {
		start := c.at
		c.skipSpace()
		switch c.probe[c.at] {
		case closer:
			c.at++
			return nil
		case ',':
			c.at++
		default:
			c.at = start
		}
		if f := item(start); f != nil {
			return f
		}
	}
}

// varyingItems walks an array whose items may come any number of times. What the template has between
// them gives way to a comma before each.
func (c *jsonCompiler) varyingItems() *fault {
	owner := c.at
	c.at++ // the opening bracket
	for {
		if f := c.strayMark(c.at); f != nil {
			return f
		}
		c.cut(literal, c.at)
		for strings.IndexByte(space+",", c.probe[c.at]) >= 0 {
			c.at++
		}
		for h, ok := c.holeBefore(c.at); ok; h, ok = c.holeBefore(c.at) {
			c.done = h.start
			if f := c.cutMark(owner); f != nil {
				return f
			}
		}
		c.done = c.at
		if c.probe[c.at] == ']' {
			c.at++
			return nil
		}
		c.pieces = append(c.pieces, piece{kind: itemComma, text: ","})
		if _, f := c.value(); f != nil {
			return f
		}
	}
}

// member compiles one member of an object. The comma before it counts as part of it, so that both are
// left out together.
func (c *jsonCompiler) member(start int) *fault {
	c.cut(literal, start)
	first := len(c.pieces)
	c.cut(comma, c.at)
	c.skipSpace()
	c.skipString()
	if f := c.strayMark(c.at); f != nil {
		return f
	}
	if h, ok := c.holeBefore(c.at); ok {
		return faultf(h.start, "<<%s>> stands in the name of a member, where no value is safe. Put it after the colon", h.name)
	}
	c.skipSpace()
	c.at++ // the colon
	onlyHoles, f := c.value()
	if onlyHoles {
		c.cut(literal, c.at)
		c.group(optional, first)
	}
	return f
}

// stringValue moves past a string of the probe. That is a string of the template, or a placeholder that
// stands for a whole value.
func (c *jsonCompiler) stringValue() (onlyHoles bool, f *fault) {
	start := c.at
	c.skipString()
	if f := c.strayMark(c.at); f != nil {
		return false, f
	}
	if c.text[start] != '"' {
		c.cutHole(jsonValue)
		return true, nil
	}
	covered := 0
	for h, ok := c.holeBefore(c.at); ok; h, ok = c.holeBefore(c.at) {
		c.cutHole(jsonString)
		covered += h.end - h.start
	}
	return covered > 0 && covered == c.at-start-len(`""`), nil
}
