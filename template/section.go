package template

import (
	"strings"

	"mdmbatch/record"
)

// MaxDepth is how deep sections may nest.
const MaxDepth = 8

// The marks of the holes that bound a section: <<#NAME>> and <</NAME>>.
const (
	opens  = '#'
	closes = '/'
)

// An openSection is one whose end is still to come.
type openSection struct {
	hole
	first int // its first piece
	owner int // the offset of the element or array that holds it
}

// addMarks adds the marks of a run of plain text as holes. In the probe they are white space.
func (d *draft) addMarks(start, end int) {
	for at := start; ; at++ {
		i := strings.Index(d.text[at:end], "<<")
		if i < 0 {
			return
		}
		at += i
		if at+len("<<") == end {
			return
		}
		mark := d.text[at+2]
		if mark != opens && mark != closes {
			continue
		}
		if name := leadingName(d.text[at+3 : end]); name != "" {
			d.addHole(hole{name: name, mark: mark, start: at, end: at + len(name) + len("<<#>>")}, ' ')
			d.hasSections = true
		}
	}
}

// cutMark adds the text up to the next hole, which is a mark, and opens or closes its section. The
// owner tells the element or the array that holds the mark from all others.
func (d *draft) cutMark(owner int) *fault {
	h := d.holes[0]
	d.cut(literal, h.start)
	d.holes = d.holes[1:]
	d.done = h.end
	if h.mark == opens {
		if len(d.sections) == MaxDepth {
			return faultf(h.start, "%s lies within %d sections, which is the limit. Nest fewer", h, MaxDepth)
		}
		d.sections = append(d.sections, openSection{h, len(d.pieces), owner})
		return nil
	}
	if len(d.sections) == 0 {
		return faultf(h.start, "%s closes no section. Put <<#%s>> before it", h, h.name)
	}
	s := d.sections[len(d.sections)-1]
	d.sections = d.sections[:len(d.sections)-1]
	switch {
	case record.Fold(s.name) != record.Fold(h.name):
		return faultf(h.start, "%s comes while %s is open. Put <</%s>> first", h, s.hole, s.name)
	case s.owner != owner:
		return faultf(h.start, "%s is not in the element or array that holds %s. Enclose whole elements or whole items", h, s.hole)
	}
	d.group(section, s.first)
	d.pieces[s.first].text = s.name
	return nil
}

func (d *draft) unclosed() *fault {
	if len(d.sections) == 0 {
		return nil
	}
	s := d.sections[len(d.sections)-1]
	return faultf(s.start, "%s is never closed. Put <</%s>> after what it repeats", s.hole, s.name)
}
