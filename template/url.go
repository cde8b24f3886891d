package template

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ParseURL compiles a URL with placeholders in its path and query. Which schemes are of use is for
// the submitter to say. The errors quote nothing of the text, because in a broken URL any part may
// be the password.
func ParseURL(text string) (*Template, error) {
	if len(text) > MaxURLSize {
		return nil, fmt.Errorf("the URL has %d bytes, and the limit is %d KiB. Make it shorter", len(text), MaxURLSize>>10)
	}
	d := newDraft(strings.Trim(text, space))
	if d.misspelled() != nil {
		return nil, errors.New("the URL has a <<…>> that is not a placeholder: " + nameRule)
	}
	if d.hasSections {
		return nil, errors.New("the URL has a <<#…>> or <</…>>, and nothing in a URL can be repeated. Remove it")
	}
	probe := string(d.probe)
	sent, _, _ := strings.Cut(probe, "#")
	beforeQuery, query, _ := strings.Cut(sent, "?")
	_, afterScheme, _ := strings.Cut(beforeQuery, "://")
	_, path, _ := strings.Cut(afterScheme, "/")
	pathStart := len(beforeQuery) - len(path)
	for _, h := range d.holes {
		if h.start < pathStart || h.start >= len(sent) {
			return nil, errors.New("the URL has a placeholder outside its path and query. A record cannot choose the server: write that part out")
		}
	}
	if strings.ContainsFunc(path+query, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' }) {
		return nil, errors.New("the URL has a space, a stray < or >, or a character outside ASCII. Close the placeholder, or percent-encode the character (%20 for a space)")
	}
	_, queryErr := url.QueryUnescape(query)
	u, err := url.Parse(probe)
	needsHost := afterScheme != "" || len(d.holes) > 0 // only a bare scheme, such as sandbox:, has none
	if err != nil || queryErr != nil || u.Scheme == "" || needsHost && u.Hostname() == "" {
		return nil, errors.New("the URL is not valid. Write it as https://host:port/path?query, with two hex digits after each %")
	}
	t := &Template{label: "the URL", limit: MaxURLSize, names: d.names(false)}
	for _, h := range d.holes {
		if h.start < len(beforeQuery) {
			d.cutHole(urlPath)
		} else {
			d.cutHole(urlQuery)
		}
	}
	t.pieces = d.finish()
	return t, nil
}

// pathFlaw refuses a value that would make the URL name another resource. It looks between slashes
// too, since some servers decode %2F before they resolve dots.
func pathFlaw(text string) *flaw {
	if text == "" {
		return &flaw{codeURLPath, "is empty, and the URL's path needs it. Fill it in"}
	}
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != '/' && text[i] != '\\' {
			continue
		}
		if segment := text[start:i]; segment == "." || segment == ".." {
			return &flaw{codeURLPath, "has a dot segment, which would lead the URL's path elsewhere. Correct the value"}
		}
		start = i + 1
	}
	return nil
}
