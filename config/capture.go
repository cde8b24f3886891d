package config

import "strings"

// A capture is an item of Submitter.capture: an element of the reply, and its column in succeeded.csv.
type capture struct{ column, element string }

var captureItem = kind[capture]{"an element's name or COLUMN=name, without spaces", func(t, home string) (capture, bool) {
	column, element, named := strings.Cut(t, "=")
	if !named {
		element = column
	}
	c := capture{strings.TrimSpace(column), strings.TrimSpace(element)}
	_, noSpaces := name.parse(c.column+c.element, home)
	return c, noSpaces && c.column != "" && c.element != ""
}}

func setCaptures(s *Settings, _ string, captures []capture) {
	s.Submitter.Capture, s.Submitter.CaptureColumns = nil, nil
	for _, c := range captures {
		s.Submitter.Capture = append(s.Submitter.Capture, c.element)
		s.Submitter.CaptureColumns = append(s.Submitter.CaptureColumns, c.column)
	}
}
